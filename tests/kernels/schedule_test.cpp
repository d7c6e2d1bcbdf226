#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "kernels/schedule/auto_schedule.h"
#include "tests/kernels/naive.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

double total_of(const Elements& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

Compiled compile_one(const dsl::Tensor& y, const Tiling& tiling = {},
                     const IrObserver& observer = {}) {
  return schedule::build(schedule::auto_schedule({{"y", y}}), "k", default_chip(), tiling,
                         observer);
}

// How many loops the scheduled IR has around its one operation of that name.
size_t loop_depth_of(const std::string& op, const dsl::Tensor& y, const Tiling& tiling) {
  std::string text;
  compile_one(y, tiling, [&](const std::string&, std::string_view pass, const std::string& ir) {
    if (pass == "schedule") text = ir;
  });
  const size_t at = text.find("= " + op + "(");
  EXPECT_EQ(at, text.rfind("= " + op + "(")) << text;
  const size_t line = text.rfind('\n', at) + 1;
  return (text.find_first_not_of(' ', line) - line) / 2;
}

TEST(Schedule, WorkOnBroadcastValuesLeavesTheLoops) {
  const Shape whole{64, 8, 512};
  const dsl::Tensor x = dsl::placeholder(whole, DType::Float32, "x");
  const dsl::Tensor channel = broadcast(dsl::placeholder({8, 1}, DType::Float32, "c"), whole);
  const dsl::Tensor scalar = broadcast(dsl::placeholder({}, DType::Float32, "s"), whole);
  const dsl::Tensor y = vdiv(x, vadd(vsqrt(channel), vexp(scalar)));
  const Tiling tiling{{"cores", 1}, {"tile", 1024}, {"outer_tile", 1}};
  EXPECT_EQ(loop_depth_of("exp", y, tiling), 0);
  EXPECT_EQ(loop_depth_of("sqrt", y, tiling), 1);
  EXPECT_EQ(loop_depth_of("div", y, tiling), 2);
}

TEST(Schedule, LongComputationsWorkInTheirOutputBuffer) {
  const auto buffers_for = [](int steps) {
    dsl::Tensor y = dsl::placeholder({1 << 20}, DType::Float32, "x");
    while (steps-- > 0) y = vadds(y, steps + 1);
    int buffers = 0;
    compile_one(y, {}, [&](const std::string&, std::string_view pass, const std::string& ir) {
      for (size_t at = 0; pass == "schedule" && (at = ir.find("\nUB ", at + 1)) < ir.size();)
        ++buffers;
    });
    return buffers;
  };
  EXPECT_EQ(buffers_for(2), 3);  // the store would hold the vector unit up
  EXPECT_EQ(buffers_for(20), 2);
}

TEST(Schedule, FewChannelsSplitTheirReductionAcrossCores) {
  Computation computation;
  const Twin drawn = computation.input(Dice(1).array(DType::Int8, {7, 2, 30011}, -5, 5));
  const Twin x = mapped(cast_to(drawn.tensor, DType::Float32), {drawn}, total_of);
  const Twin y = reduced(sum(x.tensor, {0, 2}), x, {0, 2}, total_of);
  const Compiled chosen = computation.check({y});
  EXPECT_GT(chosen.tiling.at("split"), 1);
  EXPECT_GT(chosen.launches.at(0).blocks, 2);
  // Cores beyond those that the split needs still have to meet the others.
  EXPECT_EQ(
      computation.check({y}, {{"cores", 7}, {"split", 3}, {"outer_tile", 1}}).launches.at(0).blocks,
      7);
}

TEST(Schedule, ReductionsOverDifferentAxesTakeSeveralLaunches) {
  Computation computation;
  const Twin x = computation.input(Dice(2).array(DType::Int32, {40, 40}, -9, 9));
  const Twin rows = reduced(sum(x.tensor, {1}), x, {1}, total_of);
  // Without keepdims, the sums of the rows line up with the columns.
  const Twin y = mapped(vadd(x.tensor, rows.tensor), {x, rows}, total_of);
  EXPECT_EQ(computation.check({y}).launches.size(), 2);
  const Twin kept = reduced(sum(x.tensor, {1}, true), x, {1}, total_of);
  EXPECT_EQ(computation.check({mapped(vadd(x.tensor, kept.tensor), {x, kept}, total_of), rows})
                .launches.size(),
            1);
}

TEST(Schedule, TheProgramDoesNotGrowWithTheTensor) {
  const auto length = [](int64_t elements) {
    const dsl::Tensor y = vrelu(dsl::placeholder({elements}, DType::Float16, "x"));
    return compile_one(y, {{"tile", 4096}, {"cores", 48}}).launches.at(0).program.statements.size();
  };
  EXPECT_EQ(length(1'000'003), length(5'000'000'003));
}

TEST(Schedule, TheReportedTilingGivesTheSameProgram) {
  Dice dice(5);
  for (int round = 0; round < 20; ++round) {
    const dsl::Tensor x = dsl::placeholder(dice.shape(3, 4'000'000), DType::Float32, "x");
    const dsl::Tensor y = vsub(x, reduce_max(x, {dice.between(0, 2)}, true));
    const Compiled first = compile_one(y);
    const Compiled again = compile_one(y, first.tiling);
    EXPECT_EQ(again.tiling, first.tiling);
    EXPECT_TRUE(again.launches.at(0).program == first.launches.at(0).program)
        << to_string(x.shape());
  }
}

TEST(Schedule, EveryInstructionHasItsSourceLine) {
  const dsl::Tensor x = dsl::placeholder({100000}, DType::Float32, "x");
  const int line = __LINE__ + 1;
  const Compiled compiled = compile_one(vexp(x));
  for (const isa::Statement& statement : compiled.launches.at(0).program.statements) {
    EXPECT_THAT(statement.source.file, HasSubstr("schedule_test.cpp"));
    EXPECT_TRUE(statement.opcode->family != "vexp" || statement.source.line == line);
  }
}

TEST(Schedule, RefusesATilingThatCannotBeMet) {
  const dsl::Tensor y = vrelu(dsl::placeholder({1 << 20}, DType::Float32, "x"));
  EXPECT_THAT(
      [&] {
        compile_one(y, {{"tile", 16384}, {"buffers", 2}, {"cores", 1}});
      },
      ThrowsMessage<KeyError>(
          AllOf(HasSubstr("tile 16384"), ContainsRegex("262144 bytes.*196608"))));
  EXPECT_THAT(
      [&] {
        compile_one(y, {{"split", 2}});
      },
      ThrowsMessage<KeyError>(HasSubstr("no reduction")));
  EXPECT_THAT(
      [&] {
        compile_one(sum(y, {0}), {{"split", 4}, {"cores", 2}});
      },
      ThrowsMessage<KeyError>(HasSubstr("needs 4 cores")));
}

}  // namespace
}  // namespace aicsim::kernels::testing
