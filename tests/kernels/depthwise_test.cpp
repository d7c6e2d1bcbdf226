#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "isa/support/arithmetic.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

TEST(Depthwise, EachChannelGivesItsOwnOutputs) {
  Checker checker = vector_checker("Conv2D");
  checker.set_algorithm("depthwise").set_attr("groups", int64_t{2}).set_attr("pads", {0, 0, 0, 1});
  // Two pixels of two channels, and two filters for each channel.
  EXPECT_TRUE(checker.expect({{"x", {1, 1, 2, 2}, {1, 2, 3, 4}},
                              {"filter", {4, 1, 2, 1}, {1, 10, 100, 1000, -1, 0, 0, 2}},
                              {"bias", {4}, {0, 1, 0, 0.5}}},
                             {{"y", {1, 1, 2, 4}, {31, 3101, -2, 8.5, 3, 301, -4, 0.5}}}));
  EXPECT_THAT(checker.refusal({{"x", {1, 1, 2, 4}}, {"filter", {4, 1, 2, 2}}}),
              ::testing::HasSubstr("each group has 2 input channels"));
}

TEST(Depthwise, RandomFiltersLayoutsAndTilingsMatchTheReference) {
  const std::vector<configs::Chip> chips{default_chip(), configs::load_chip("ascend910a"),
                                         configs::load_chip("ascend310p")};
  for (uint64_t seed = 0; seed < seeds_to_try(90) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const configs::Chip& chip = chips[seed % chips.size()];
    const DType dtype = dice.float_type(chip);
    const int64_t block = kBlockBytes / bytes_of(dtype);
    const Shape size = dice.shape(4, 3000);  // as NCHW
    const auto copies = dice.pick<int64_t>({1, 1, 1, 2, 3});
    const int64_t outputs = size[1] * copies;
    const Shape kernel{dice.between(1, 4), dice.between(1, 5)};
    const Shape dilations{dice.pick<int64_t>({1, 1, 2, 19}), dice.pick<int64_t>({1, 1, 3, 17})};
    Shape pads;
    for (size_t axis = 0; axis < 2; ++axis) {
      pads.push_back(dice.pick<int64_t>({0, 0, 1, 2, 6}));
      pads.push_back(std::max(dice.pick<int64_t>({0, 1, 5}), (kernel[axis] - 1) * dilations[axis] +
                                                                 1 - size[2 + axis] - pads.back()));
    }
    const auto c0 = dice.pick<int64_t>({block, 16});
    const auto [format, x] = dice.pick<std::pair<Format, Shape>>(
        {{Format::NCHW, size},
         {Format::NHWC, {size[0], size[2], size[3], size[1]}},
         {Format::NC1HWC0, {size[0], ceil_div(size[1], c0), size[2], size[3], c0}}});
    const Shape logical{outputs, 1, kernel[0], kernel[1]};
    const auto [filter_format, filter] = dice.pick<std::pair<Format, Shape>>(
        {{Format::NCHW, logical},
         {Format::NHWC, {outputs, kernel[0], kernel[1], 1}},
         {Format::HWCN, {kernel[0], kernel[1], 1, outputs}},
         {Format::FractalZ, {size[1] * kernel[0] * kernel[1], 1, 16, block}}});

    // There, a single group is a whole block of channels.
    if (size[1] == 1 && format == Format::NC1HWC0 && filter_format == Format::FractalZ) continue;
    Checker checker = vector_checker("Conv2D");
    checker.set_chip(chip).set_dtype(dtype).set_seed(seed).set_algorithm("depthwise");
    checker.set_format("x", format)
        .set_format("filter", filter_format)
        .set_tiling(dice.window_tiling(chip));
    checker.set_attr("groups", size[1]).set_attr("filter_shape", logical).set_attr("pads", pads);
    checker.set_attr("strides", {dice.between(1, 3), dice.between(1, 3)})
        .set_attr("dilations", dilations);
    Checker::Tensors inputs{{"x", x}, {"filter", filter}};
    if (!dice.one_in(3)) inputs.push_back({"bias", {outputs}});
    if (dice.one_in(2)) checker.set_dtype("bias", DType::Float32);
    EXPECT_TRUE(checker.run(inputs));
  }
}

}  // namespace
}  // namespace aicsim::kernels::testing
