// The movement schedule on boxes that no operator would ask for.
#include "kernels/schedule/movement/movement.h"

#include <fmt/format.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "isa/element.h"
#include "kernels/ops/operator.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

using movement::Axis;
using movement::Move;

struct RandomMove {
  Move move{"x", "y"};
  int64_t from_elements = 1;
  int64_t to_elements = 1;
  int64_t indices = 1;
};

std::vector<size_t> shuffled_axes(Dice& dice, size_t rank) {
  std::vector<size_t> order;
  for (size_t axis = 0; axis < rank; ++axis) {
    order.insert(order.begin() + dice.between(0, std::ssize(order)), axis);
  }
  return order;
}

// Any order of axes on each side, with gaps, padding and a lookup now and then.
RandomMove random_move(Dice& dice, int64_t most_elements) {
  RandomMove result;
  Move& move = result.move;
  const bool has_gaps = dice.one_in(2);
  const bool pads = dice.one_in(3);
  const auto some = [&](bool allowed) {
    return allowed && dice.one_in(3) ? dice.pick<int64_t>({1, 2, 3, 8}) : 0;
  };
  for (const int64_t extent : dice.shape(dice.between(1, 5), most_elements)) {
    move.axes.push_back({.extent = extent, .pad_before = some(pads), .pad_after = some(pads)});
  }
  std::vector<size_t> order = shuffled_axes(dice, move.axes.size());
  const size_t indexed = dice.one_in(4) ? dice.pick(order) : order.size();
  for (const size_t i : order) {
    result.from_elements += some(has_gaps);
    if (i == indexed) {
      move.lookup = {"indices", dice.pick<DType>({DType::Int32, DType::Int64}), dice.between(1, 9),
                     result.from_elements};
      move.axes[i].index_stride = 1;
      result.indices = move.axes[i].extent;
      result.from_elements *= move.lookup->entries;
    } else {
      move.axes[i].from_stride = result.from_elements;
      result.from_elements *= move.axes[i].extent;
    }
  }
  if (!dice.one_in(3)) order = shuffled_axes(dice, order.size());
  for (const size_t i : order) {
    result.to_elements += some(has_gaps && dice.one_in(2));
    move.axes[i].to_stride = result.to_elements;
    result.to_elements *= move.axes[i].padded();
  }
  result.from_elements += move.from_offset = some(has_gaps);
  result.to_elements += move.to_offset = some(has_gaps);
  return result;
}

void move_naively(const Move& move, const Arrays& inputs, double padding, std::vector<double>& y) {
  int64_t count = 1;
  for (const Axis& axis : move.axes) count *= axis.padded();
  for (int64_t element = 0; element < count; ++element) {
    int64_t from = move.from_offset;
    int64_t to = move.to_offset;
    int64_t index = 0;
    bool is_padding = false;
    int64_t rest = element;
    for (const Axis& axis : move.axes) {
      const int64_t step = rest % axis.padded() - axis.pad_before;
      rest /= axis.padded();
      is_padding = is_padding || step < 0 || step >= axis.extent;
      from += step * axis.from_stride;
      index += step * axis.index_stride;
      to += (step + axis.pad_before) * axis.to_stride;
    }
    if (move.lookup && !is_padding) {
      const auto entry = static_cast<int64_t>(inputs.at("indices").values.at(index));
      from += (entry + move.lookup->entries) % move.lookup->entries * move.lookup->stride;
    }
    y.at(to) = is_padding ? padding : inputs.at("x").values.at(from);
  }
}

std::string describe_move(const Move& move) {
  std::string text = fmt::format("from {} to {}:", move.from_offset, move.to_offset);
  for (const Axis& axis : move.axes) {
    text += fmt::format(" [{}+{}+{} by {}, {}, {}]", axis.pad_before, axis.extent, axis.pad_after,
                        axis.from_stride, axis.to_stride, axis.index_stride);
  }
  return text;
}

void check_random_move(uint64_t seed, const configs::Chip& chip, int64_t most_elements) {
  Dice dice(seed);
  const auto dtype = dice.pick<DType>({DType::UInt8, DType::UInt16, DType::UInt32, DType::Int64});
  const double highest = std::ldexp(1, std::min(bits_of(dtype), 52)) - 1;
  const auto [move, from_elements, to_elements, indices] = random_move(dice, most_elements);
  Arrays inputs{{"x", dice.array(dtype, {from_elements}, 0, highest)}};
  if (move.lookup) {
    const auto entries = static_cast<double>(move.lookup->entries);
    inputs["indices"] = dice.array(move.lookup->dtype, {indices}, -entries - 0.9, entries);
  }
  const double padding = dice.one_in(2) ? 0 : dice.array(dtype, {}, 0, highest).values[0];
  Tiling tiling{{"cores", dice.between(1, std::min(3, chip.vector_cores().count))},
                {"buffers", dice.between(1, 3)}};
  if (dice.one_in(2)) tiling["tile"] = dice.pick<int64_t>({40, 100, 500, 2000});
  if (dice.one_in(3)) tiling.clear();
  SCOPED_TRACE(fmt::format("seed {}, {} {} {}", seed, name_of(dtype), describe_move(move),
                           ::testing::PrintToString(tiling)));

  Arrays outputs{{"y", {dtype, {to_elements}}}};
  execute(
      movement::build({"move", dtype, {move}, isa::encode_element(dtype, padding)}, chip, tiling),
      inputs, outputs, chip);
  // What the move does not name must keep the junk that it started with.
  std::vector<double> want(
      to_elements, isa::decode_element(dtype, 0x7E7E7E7E7E7E7E7E & isa::element_mask(dtype)));
  move_naively(move, inputs, padding, want);
  const auto [wanted, got] = std::mismatch(want.begin(), want.end(), outputs["y"].values.begin());
  if (wanted != want.end()) {
    ADD_FAILURE() << fmt::format("element {} is {}, not {}", wanted - want.begin(), *got, *wanted);
  }
}

class RandomMoves : public ::testing::TestWithParam<std::string> {};

TEST_P(RandomMoves, WriteTheirOwnElementsAndNoOthers) {
  const configs::Chip chip = configs::load_chip(GetParam());
  for (uint64_t seed = 0; seed < 30; ++seed) {
    check_random_move(seed, chip, seed % 4 == 0 ? 40'000 : 4'000);
  }
}

INSTANTIATE_TEST_SUITE_P(Movement, RandomMoves,
                         ::testing::Values("ascend910b1", "ascend310p", "ascend910a"),
                         [](const auto& chip) { return chip.param; });

TEST(Movement, AdaptsToTheUnifiedBuffer) {
  for (uint64_t seed = 100; seed < 120; ++seed) {
    configs::Chip chip = configs::load_chip(seed % 2 == 0 ? "ascend910b1" : "ascend310");
    for (configs::CoreKind& kind : chip.core_kinds) {
      int64_t& bytes = kind.buffers[index_of(Space::UB)].bytes;
      bytes = seed % 3 == 0 ? bytes * 4 : bytes / 8;
    }
    check_random_move(seed, chip, 20'000);
  }
}

Compiled compile_transpose(const Shape& shape, const Tiling& tiling = {}) {
  return movement::build({"move", DType::Float16, {movement::permute("x", "y", shape, {2, 0, 1})}},
                         default_chip(), tiling);
}

TEST(Movement, AProgramDoesNotGrowWithItsTensor) {
  for (const Shape& shape : {Shape{31, 67, 129}, Shape{1021, 2053, 4099}}) {
    EXPECT_LT(compile_transpose(shape).launches.at(0).program.statements.size(), 300U);
  }
}

TEST(Movement, TheKnobsThatItReportsCompileTheSameKernel) {
  for (const Shape& shape : {Shape{1, 5, 3}, Shape{31, 67, 129}, Shape{64, 512, 1024}}) {
    const Compiled chosen = compile_transpose(shape);
    const Compiled again = compile_transpose(shape, chosen.tiling);
    EXPECT_EQ(again.tiling, chosen.tiling);
    EXPECT_TRUE(again.launches.at(0).program == chosen.launches.at(0).program);
  }
}

// The host checks the indices that it supplies, but an earlier kernel may have computed them.
TEST(Movement, ABadIndexIsAFindingEvenIfItLandsInTheTensor) {
  const Move move{.from = "x",
                  .to = "y",
                  .axes = {{.extent = 1, .to_stride = 64, .index_stride = 1}, {64, 1, 1}},
                  .from_offset = 256,
                  .lookup = movement::Lookup{"indices", DType::Int32, 2, 64}};
  const Compiled compiled = movement::build({"move", DType::Float32, {move}}, default_chip());
  for (const double index : {2, -3}) {
    const Arrays inputs{{"x", Dice(0).array(DType::Float32, {384}, 0, 1)},
                        {"indices", {DType::Int32, {1}, {index}}}};
    Arrays outputs{{"y", {DType::Float32, {64}}}};
    EXPECT_NONFATAL_FAILURE(execute(compiled, inputs, outputs), "past the end of 'x'");
  }
}

TEST(Movement, ABadIndexIsAFindingForVgatherToo) {
  const Operator& gather = *find_operator("Gather");
  OpCall call{.inputs = {{"x", {DType::Float32, {5}}}, {"indices", {DType::Int64, {1}}}}};
  prepare_call(gather, call);
  const Compiled compiled = compile_call(
      choose_algorithm(gather, call, default_chip(), "vector_gather"), call, default_chip(), {});
  for (const double index : {5.0, -6.0, 0x1p32}) {
    const Arrays inputs{{"x", {DType::Float32, {5}, {1, 2, 3, 4, 5}}},
                        {"indices", {DType::Int64, {1}, {index}}}};
    Arrays outputs{{"y", {DType::Float32, {1}}}};
    EXPECT_NONFATAL_FAILURE(execute(compiled, inputs, outputs), "what an offset points to");
  }
}

}  // namespace
}  // namespace aicsim::kernels::testing
