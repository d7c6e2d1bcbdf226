// `matmul` and `conv` within larger computations: what is fused, and that it is right.
#include "kernels/schedule/cube/cube_schedule.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/dsl/cube.h"
#include "kernels/schedule/auto_schedule.h"
#include "tests/kernels/naive.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

int64_t count_calls(const isa::Program& program, std::string_view prefix) {
  return std::count_if(program.statements.begin(), program.statements.end(),
                       [&](const isa::Statement& s) { return s.opcode->name.starts_with(prefix); });
}

// Inputs are small whole numbers, so that every sum is exact.
class CubeFusion : public ::testing::TestWithParam<const char*> {
 protected:
  Twin whole(const Shape& shape, DType dtype = DType::Float16) {
    Array array = dice.array(dtype, shape, -3, 3);
    for (double& value : array.values) value = std::round(value);
    return computation.input(array);
  }

  static Twin product(const Twin& a, const Twin& b) {
    const int64_t k = b.expected.shape[0];
    const int64_t n = b.expected.shape[1];
    const DType sums = is_float(a.expected.dtype) ? DType::Float32 : DType::Int32;
    Twin c{matmul(a.tensor, b.tensor, {.dst_dtype = sums}), {sums, a.expected.shape}};
    c.expected.shape.back() = n;
    for (int64_t at = 0; at < element_count(c.expected.shape); ++at) {
      double& total = c.expected.values.emplace_back();
      for (int64_t p = 0; p < k; ++p) {
        total += a.expected.values[at / n * k + p] * b.expected.values[p * n + at % n];
      }
    }
    return c;
  }

  static Twin cast(const Twin& x, DType dtype) {
    return mapped(cast_to(x.tensor, dtype), {x}, [](const Elements& e) { return e[0]; });
  }
  static Twin relu(const Twin& x) {
    return mapped(vrelu(x.tensor), {x}, [](const Elements& e) { return std::max(e[0], 0.0); });
  }
  static Twin add(const Twin& a, const Twin& b) {
    return mapped(vadd(a.tensor, b.tensor), {a, b}, [](const Elements& e) { return e[0] + e[1]; });
  }
  static Twin times(const Twin& x, double factor) {
    return mapped(vmuls(x.tensor, factor), {x}, [=](const Elements& e) { return e[0] * factor; });
  }

  Compiled check(const std::vector<Twin>& outputs) const {
    return computation.check(outputs, tiling);
  }
  // Whether it is one launch, in which the vector unit works only if `uses_vector`.
  void expect_fused(const Compiled& compiled, bool uses_vector) const {
    ASSERT_EQ(compiled.launches.size(), 1U);
    EXPECT_EQ(compiled.launches[0].partner.has_value(), uses_vector && !chip.is_coupled());
  }

  configs::Chip chip = configs::load_chip(GetParam());
  Tiling tiling{{"cores", 2}, {"tile_m", 32}, {"tile_n", 32},
                {"l1_k", 32}, {"split_k", 1}, {"repack", 0}};
  Computation computation{chip};
  Dice dice{11};
};

TEST_P(CubeFusion, CastAndReluHappenOnTheWayOutOfL0C) {
  const Twin c = product(whole({70, 50}), whole({50, 45}));
  for (const Twin& y : {relu(cast(c, DType::Float16)), cast(relu(c), DType::Float16)}) {
    const Compiled compiled = check({y});
    expect_fused(compiled, false);
    EXPECT_EQ(count_calls(compiled.launches[0].program, "vconv"), 0);
    EXPECT_EQ(count_calls(compiled.launches[0].program, "vrelu"), 0);
  }
}

TEST_P(CubeFusion, FixPipeLeaksAndDequantises) {
  const Twin c = product(whole({33, 40}), whole({40, 48}));
  expect_fused(check({mapped(vlrelu(c.tensor, 0.25), {c},
                             [](const Elements& e) { return e[0] < 0 ? e[0] / 4 : e[0]; })}),
               false);
  if (chip.is_coupled()) return;
  expect_fused(check({relu(cast(c, DType::BFloat16))}), false);
  const Twin sums =
      cast(product(whole({33, 40}, DType::Int8), whole({40, 48}, DType::Int8)), DType::Float32);
  expect_fused(check({relu(cast(times(sums, 0.375), DType::Float16))}), false);
  // FixPipe's scale has too few bits for this one.
  expect_fused(check({cast(times(sums, 1 + 0x1p-12), DType::Float16)}), true);
}

TEST_P(CubeFusion, TheVectorUnitTakesTensorsThatBroadcast) {
  for (const Shape& size : std::vector<Shape>{{97, 70}, {1, 33}, {65, 1}, {1, 1}}) {
    const Twin c = product(whole({3, size[0], 40}), whole({40, size[1]}));
    const Twin shifted =
        add(add(c, whole({size[0], 1}, DType::Float32)), whole({}, DType::Float32));
    const Twin y = add(add(cast(shifted, DType::Float16), whole({3, size[0], size[1]})),
                       whole({3, 1, size[1]}));
    expect_fused(check({y, relu(shifted)}), true);
  }
}

TEST_P(CubeFusion, WhatCannotBeFusedGetsLaunchesOfItsOwn) {
  const Twin hidden =
      relu(cast(product(times(whole({40, 20}), 2), whole({20, 35})), DType::Float16));
  const Twin c = product(hidden, whole({35, 18}));
  const Twin total = reduced(sum(c.tensor, {1}), c, {1}, [](const Elements& e) {
    return std::accumulate(e.begin(), e.end(), 0.0);
  });
  // The scaling, the two products and the sum.
  EXPECT_EQ(check({hidden, total}).launches.size(), 4U);
}

TEST_P(CubeFusion, TheTailOfASplitKJoinsTheSecondLaunch) {
  tiling["split_k"] = 3;
  const Twin c = product(whole({40, 130}), whole({130, 35}));
  const Compiled compiled = check({relu(add(c, whole({35}, DType::Float32)))});
  EXPECT_EQ(compiled.launches.size(), 2U);
  EXPECT_EQ(compiled.tiling.at("split_k"), 3);
}

TEST_P(CubeFusion, AConvolutionTakesATailInItsOwnLayout) {
  // Each output channel is twice its input channel, one pixel to the right.
  const Twin x = whole({2, 1, 9, 7, 16});
  Array weights{DType::Float16, {3, 1, 16, 16}, Elements(3 * 256)};
  for (size_t c = 0; c < 16; ++c) weights.values[2 * 256 + c * 17] = 2;
  Twin y{
      conv(x.tensor, computation.input(weights).tensor, {.kernel = {1, 3}, .pads = {0, 0, 1, 1}}),
      x.expected};
  for (size_t at = 0; at < y.expected.values.size(); ++at) {
    y.expected.values[at] = at / 16 % 7 == 6 ? 0 : 2 * x.expected.values[at + 16];
  }
  expect_fused(check({relu(add(add(y, x), whole({1, 1, 1, 16})))}), true);
  // A tile's rows run on from one row of pixels into the next, which this tensor would tell apart.
  EXPECT_EQ(check({add(y, whole({9, 1, 1}))}).launches.size(), 2U);
}

TEST_P(CubeFusion, AConvolutionReadsNhwcWithGroupsOfAnySize) {
  // Two groups of three channels, each of which passes through unchanged.
  const Twin x = whole({2, 5, 7, 6});
  Array weights{DType::Float16, {2, 1, 16, 16}, Elements(2 * 256)};
  for (size_t c = 0; c < 6; ++c) weights.values[c / 3 * 256 + c % 3 * 17] = 1;
  const dsl::ConvOptions options{
      .groups = 2, .format = Format::NHWC, .format_out = Format::NHWC, .out_channels = 6};
  const Twin y{conv(x.tensor, computation.input(weights).tensor, options), x.expected};
  // A coupled core needs the channels padded first.
  EXPECT_EQ(check({add(y, whole({6}))}).launches.size(), chip.is_coupled() ? 2U : 1U);
}

INSTANTIATE_TEST_SUITE_P(Chips, CubeFusion,
                         ::testing::Values("ascend910b1", "ascend310p", "ascend910a"),
                         [](const auto& chip) { return std::string(chip.param); });

Compiled build_square(int64_t size, const Tiling& tiling, const IrObserver& observer = {}) {
  const auto matrix = [&](const char* name) {
    return dsl::placeholder({size, size}, DType::Float16, name);
  };
  return schedule::build(schedule::auto_schedule({{"c", matmul(matrix("a"), matrix("b"))}}),
                         "square", default_chip(), tiling, observer);
}

TEST(CubeTiling, GivesEachSlotABufferOfItsOwn) {
  std::string text;
  build_square(
      1024,
      {{"tile_m", 64}, {"tile_n", 128}, {"l1_k", 96}, {"l0_k", 32}, {"buffers", 3}, {"keep", 0}},
      [&](const std::string&, std::string_view pass, const std::string& ir) {
        if (pass == "schedule") text = ir;
      });
  for (const char* buffer : {"L1 a.l1.3 f16[6144]", "L1 b.l1.3 f16[12288]", "L0A a.l0.2 f16[2048]",
                             "L0B b.l0.2 f16[4096]", "L0C c.l0 f32[8192]"}) {
    EXPECT_THAT(text, HasSubstr(buffer));
  }
}

TEST(CubeTiling, TheProgramDoesNotGrowWithTheMatrices) {
  const Tiling tiling{{"cores", 16},  {"tile_m", 128}, {"tile_n", 256}, {"l1_k", 256},
                      {"buffers", 2}, {"keep", 0},     {"l2_tile", 4}};
  EXPECT_EQ(build_square(2048, tiling).launches[0].program.statements.size(),
            build_square(16384, tiling).launches[0].program.statements.size());
}

TEST(CubeDsl, RefusesOperandsThatDoNotFit) {
  const auto tensor = [](const Shape& shape, DType dtype = DType::Float16) {
    return dsl::placeholder(shape, dtype, "t");
  };
  const auto refused = [](const char* cause) {
    return ThrowsMessage<InputError>(HasSubstr(cause));
  };
  EXPECT_THAT([&] { matmul(tensor({4, 5}), tensor({6, 7})); }, refused("cannot be multiplied"));
  EXPECT_THAT([&] { matmul(tensor({5}), tensor({5, 7})); }, refused("is not a matrix"));
  EXPECT_THAT(
      [&] {
        matmul(tensor({4, 4}, DType::Int32), tensor({4, 4}, DType::Int32));
      },
      refused("floats and int8"));
  EXPECT_THAT(
      [&] {
        matmul(tensor({4, 4}), tensor({4, 4}), {.bias = tensor({5})});
      },
      refused("must have 4 elements"));
  EXPECT_THAT(
      [&] {
        conv(tensor({1, 2, 8, 8, 16}), tensor({1, 1, 16, 16}));
      },
      refused("is not a filter"));
  EXPECT_THAT(
      [&] {
        conv(tensor({1, 1, 2, 2, 16}), tensor({9, 1, 16, 16}), {.kernel = {3, 3}});
      },
      refused("the filter spans 3 pixels"));
}

}  // namespace
}  // namespace aicsim::kernels::testing
