#include <gmock/gmock.h>

#include "isa/support/arithmetic.h"
#include "tests/kernels/cube_cases.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;

struct ConvCase {
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t channels = 1;  // of a group, as is the next
  int64_t out_channels = 1;
  Shape size{1, 1};
  Shape kernel{1, 1};
  Shape strides{1, 1};
  Shape dilations{1, 1};
  Shape pads{0, 0, 0, 0};
  Format format = Format::NCHW;
  Format filter_format = Format::NCHW;
  bool has_bias = false;
  int64_t c0 = 0;  // a block, unless it is given

  // Sets the attributes and formats, and gives the inputs.
  Checker::Tensors apply_to(Checker& checker, DType dtype) const {
    const int64_t k0 = kBlockBytes / bytes_of(dtype);
    const int64_t block = c0 != 0 ? c0 : k0;
    const int64_t in = groups * channels;
    const int64_t out = groups * out_channels;
    const std::map<Format, Shape> x{
        {Format::NCHW, {batch, in, size[0], size[1]}},
        {Format::NHWC, {batch, size[0], size[1], in}},
        {Format::NC1HWC0, {batch, ceil_div(in, block), size[0], size[1], block}}};
    const std::map<Format, Shape> filter{{Format::NCHW, {out, channels, kernel[0], kernel[1]}},
                                         {Format::NHWC, {out, kernel[0], kernel[1], channels}},
                                         {Format::HWCN, {kernel[0], kernel[1], channels, out}},
                                         {Format::FractalZ,
                                          {groups * ceil_div(channels, k0) * kernel[0] * kernel[1],
                                           ceil_div(out_channels, 16), 16, k0}}};
    checker.set_format("x", format).set_format("filter", filter_format);
    checker.set_attr("strides", strides).set_attr("dilations", dilations).set_attr("pads", pads);
    checker.set_attr("groups", groups).set_attr("filter_shape", filter.at(Format::NCHW));
    Checker::Tensors inputs{{"x", x.at(format)}, {"filter", filter.at(filter_format)}};
    if (has_bias) inputs.push_back({"bias", {out}});
    return inputs;
  }
};

ConvCase random_conv(Dice& dice, uint64_t round) {
  const std::vector<Format> formats{Format::NCHW, Format::NHWC, Format::NC1HWC0};
  const std::vector<int64_t> channels{1, 3, 8, 16, 17, 32, 33};
  ConvCase conv{.batch = dice.between(1, 2),
                .groups = dice.pick<int64_t>({1, 1, 2, 3}),
                .channels = dice.pick(channels),
                .out_channels = dice.pick(channels),
                .format = formats[round % 3],
                .filter_format =
                    dice.pick<Format>({Format::NCHW, Format::NHWC, Format::HWCN, Format::FractalZ}),
                .has_bias = dice.one_in(2)};
  const bool is_pointwise = round % 4 == 3;
  for (size_t axis = 0; axis < 2; ++axis) {
    conv.size[axis] = dice.pick<int64_t>({1, 2, 5, 7, 13, axis == 0 ? 9 : 17, axis == 0 ? 4 : 35});
    if (is_pointwise) continue;
    conv.kernel[axis] = dice.between(1, 4);
    conv.strides[axis] = dice.pick<int64_t>({1, 1, 2, 3});
    conv.dilations[axis] = dice.pick<int64_t>({1, 1, 2});
    conv.pads[2 * axis] = dice.pick<int64_t>({0, 0, 1, 2, 5});
    const int64_t reach = (conv.kernel[axis] - 1) * conv.dilations[axis] + 1;
    conv.pads[2 * axis + 1] = std::max(dice.pick<int64_t>({0, 0, 1, 2, 5}),
                                       reach - conv.size[axis] - conv.pads[2 * axis]);
  }
  return conv;
}

class Conv2DOn : public ::testing::TestWithParam<CubeTarget> {
 protected:
  static ::testing::AssertionResult check(const ConvCase& conv, const Checker::Knobs& tiling = {}) {
    Checker checker = cube_checker("Conv2D", GetParam());
    return checker.set_tiling(tiling).run(conv.apply_to(checker, GetParam().dtype));
  }
};

TEST_P(Conv2DOn, RandomShapesAndTilingsMatchTheReference) {
  Dice dice(seed_of(GetParam()));
  for (uint64_t round = 0; round < seeds_to_try(8); ++round) {
    const ConvCase conv = random_conv(dice, round);
    ASSERT_TRUE(check(conv, random_cube_tiling(dice)));
  }
}

TEST_P(Conv2DOn, DepthwiseMatchesTheReference) {
  EXPECT_TRUE(check({.groups = 17,
                     .size = {9, 11},
                     .kernel = {3, 3},
                     .strides = {2, 1},
                     .pads = {1, 1, 1, 1},
                     .has_bias = true}));
}

INSTANTIATE_TEST_SUITE_P(Chips, Conv2DOn, ::testing::ValuesIn(cube_targets()),
                         ::testing::PrintToStringParamName());

TEST(Conv2D, GivesWhatAHandCalculationDoes) {
  const Checker::Tensor x{"x", {1, 1, 3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}};
  const Checker::Tensor filter{"filter", {1, 1, 2, 2}, {1, 10, 100, 1000}};
  Checker checker("Conv2D");
  checker.set_attr("data_format", std::string("NCHW"));
  EXPECT_TRUE(checker.expect({x, filter, {"bias", {1}, {1}}},
                             {{"y", {1, 1, 2, 2}, {5422, 6533, 8755, 9866}}}));
  checker.set_attr("strides", {1, 1, 2, 2}).set_attr("pads", {1, 0, 0, 1});
  EXPECT_TRUE(checker.expect({x, filter}, {{"y", {1, 1, 2, 2}, {2100, 300, 8754, 906}}}));
  checker.set_attr("strides", {1, 1}).set_attr("pads", {0}).set_attr("dilations", {2, 1});
  EXPECT_TRUE(checker.expect({x, filter}, {{"y", {1, 1, 1, 2}, {8721, 9832}}}));

  // Two pixels of two channels, in the default NHWC, each channel a group.
  EXPECT_TRUE(
      Checker("Conv2D")
          .set_attr("groups", int64_t{2})
          .expect({{"x", {1, 1, 2, 2}, {1, 2, 3, 4}}, {"filter", {2, 1, 2, 1}, {1, 10, 100, 1000}}},
                  {{"y", {1, 1, 1, 2}, {31, 4200}}}));
}

TEST(Conv2D, TakesWhatL1CannotHoldWhole) {
  const std::vector<ConvCase> cases{
      {.channels = 2, .size = {3, 9001}, .kernel = {3, 3}, .pads = {1, 1, 1, 1}},
      {.channels = 3,
       .out_channels = 20,
       .size = {64, 64},
       .kernel = {32, 32},
       .strides = {32, 32}},
      {.size = {260, 260}, .kernel = {2, 2}, .dilations = {255, 2}, .format = Format::NHWC}};
  for (const ConvCase& conv : cases) {
    Checker checker("Conv2D");
    checker.set_dtype(DType::Float16).set_algorithm("img2col");
    EXPECT_TRUE(checker.run(conv.apply_to(checker, DType::Float16)));
  }
}

TEST(Conv2D, TakesStridesAndFiltersThatNoLoadDoes) {
  const std::vector<ConvCase> cases{
      {.channels = 2,
       .size = {140, 20},
       .kernel = {3, 3},
       .strides = {64, 1},
       .pads = {1, 1, 1, 1}},
      {.channels = 2, .size = {5, 200}, .kernel = {2, 3}, .strides = {1, 70}, .pads = {0, 1, 2, 0}},
      {.size = {6, 90}, .kernel = {2, 2}, .strides = {1, 100}},
      // A short-time Fourier transform.
      {.out_channels = 3,
       .size = {1, 900},
       .kernel = {1, 400},
       .strides = {1, 160},
       .pads = {0, 0, 200, 200}},
      {.size = {3, 262}, .kernel = {2, 257}, .pads = {1, 0, 3, 9}, .format = Format::NHWC},
      {.size = {303, 2}, .kernel = {300, 1}}};
  for (const auto& [chip, dtype] :
       {std::pair("ascend910b1", DType::Float32), std::pair("ascend910a", DType::Float16)}) {
    for (const ConvCase& conv : cases) {
      Checker checker("Conv2D");
      checker.set_chip(chip).set_dtype(dtype).set_algorithm("img2col");
      EXPECT_TRUE(checker.run(conv.apply_to(checker, dtype))) << chip << to_string(conv.size);
    }
  }
}

TEST(Conv2D, TakesFloat32InBlocksOfSixteen) {
  for (const int64_t l1_k : {24, 144}) {
    const ConvCase conv{.channels = 37,
                        .out_channels = 21,
                        .size = {6, 7},
                        .kernel = {3, 3},
                        .format = Format::NC1HWC0,
                        .has_bias = true,
                        .c0 = 16};
    Checker checker("Conv2D");
    EXPECT_TRUE(checker.set_tiling({{"l1_k", l1_k}}).run(conv.apply_to(checker, DType::Float32)));
  }
}

TEST(Conv2D, ChoosesItsAlgorithmFromTheFilter) {
  const auto chosen = [](const ConvCase& conv) {
    Checker checker("Conv2D");
    checker.set_dtype(DType::Float16).set_algorithm("auto");
    EXPECT_TRUE(checker.run(conv.apply_to(checker, DType::Float16)));
    return std::pair(checker.results().at(0).algorithm, checker.results().at(0).launches);
  };
  ConvCase conv{.channels = 32, .out_channels = 32, .size = {8, 8}, .has_bias = true};
  EXPECT_EQ(chosen(conv), std::pair(std::string("matmul_1x1"), size_t{1}));
  conv.size = {7, 7};
  EXPECT_EQ(chosen(conv), std::pair(std::string("matmul_1x1"), size_t{1}));
  conv.size = {8, 8};
  conv.kernel = {3, 3};
  EXPECT_EQ(chosen(conv), std::pair(std::string("img2col"), size_t{3}));
  conv.format = Format::NC1HWC0;
  conv.filter_format = Format::FractalZ;
  EXPECT_EQ(chosen(conv), std::pair(std::string("img2col"), size_t{1}));
}

TEST(Conv2D, RefusesWhatItCannotDo) {
  const auto refusal = [](const std::string& attr, const Checker::Attr& value,
                          const Shape& filter = {4, 3, 3, 6}) {
    return Checker("Conv2D")
        .set_attr(attr, value)
        .refusal({{"x", {1, 70, 8, 6}}, {"filter", filter}});
  };
  EXPECT_EQ(refusal("strides", Shape{1, 2, 2, 1}), "");
  EXPECT_THAT(refusal("strides", Shape{1, 1, 2, 2}), HasSubstr("it must be [1, h, w, 1]"));
  EXPECT_THAT(refusal("strides", Shape{0, 1}), HasSubstr("attrs.strides"));
  EXPECT_THAT(refusal("pads", Shape{256, 1}), HasSubstr("a pad of at most 255"));
  EXPECT_THAT(refusal("pads", Shape{1, 2, 3}), HasSubstr("[top, bottom, left, right]"));
  EXPECT_THAT(refusal("dilations", Shape{1, 4}), HasSubstr("spans 9 columns"));
  EXPECT_THAT(refusal("groups", int64_t{3}), HasSubstr("must divide"));
  EXPECT_THAT(refusal("groups", int64_t{2}), HasSubstr("takes 2 x 6 channels"));
  EXPECT_THAT(refusal("groups", int64_t{1}, {0, 3, 3, 6}), HasSubstr("empty"));
}

}  // namespace
}  // namespace aicsim::kernels::testing
