#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/kernels/operator_run.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

OperatorCase batch_norm_of(Array x, int64_t channels, bool is_training, Dice& dice) {
  OperatorCase test{"BatchNorm", {{"x", std::move(x)}}, {{"is_training", is_training}}};
  test.inputs["scale"] = dice.array(DType::Float32, {channels}, 0.5, 2);
  test.inputs["offset"] = dice.array(DType::Float32, {channels}, -1, 1);
  if (!is_training) {
    test.inputs["mean"] = dice.array(DType::Float32, {channels}, -1, 1);
    test.inputs["variance"] = dice.array(DType::Float32, {channels}, 0.5, 2);
  }
  return test;
}

TEST(BatchNorm, MatchesAHandCalculation) {
  // Channel 0 holds 1 and 3, and channel 1 holds 10 and 18.
  const Arrays out = check_operator({"BatchNorm",
                                     {{"x", {DType::Float32, {2, 2}, {1, 10, 3, 18}}},
                                      {"scale", {DType::Float32, {2}, {2, 1}}},
                                      {"offset", {DType::Float32, {2}, {0, 5}}}},
                                     {{"epsilon", 0.0}}});
  EXPECT_THAT(out.at("y").values, ElementsAre(-2, 4, 2, 6));
  EXPECT_THAT(out.at("batch_mean").values, ElementsAre(2, 14));
  EXPECT_THAT(out.at("batch_variance").values, ElementsAre(2, 32));
  EXPECT_THAT(out.at("reserve_space_1").values, ElementsAre(2, 14));
  EXPECT_THAT(out.at("reserve_space_2").values, ElementsAre(1, 16));
  EXPECT_THAT(out.at("reserve_space_3").values, ElementsAre(0));
  EXPECT_TRUE(out.at("reserve_space_3").shape.empty());
}

// Each element holds the number of its channel, by the layout's own definition.
TEST(BatchNorm, FindsTheChannelsOfEveryLayout) {
  struct Layout {
    Shape shape;
    std::optional<Format> format;
    std::string data_format;
    int64_t channels;
    int64_t (*channel_of)(int64_t);
  };
  const std::vector<Layout> layouts{
      {{2, 4, 5, 3}, {}, "", 3, [](int64_t i) { return i % 3; }},
      {{2, 3, 4, 5}, {}, "NCHW", 3, [](int64_t i) { return i / 20 % 3; }},
      {{2, 3, 4, 5}, Format::NCHW, "", 3, [](int64_t i) { return i / 20 % 3; }},
      {{4, 3}, {}, "NHWC", 3, [](int64_t i) { return i % 3; }},
      {{2, 3, 5}, {}, "NHWC", 3, [](int64_t i) { return i / 5 % 3; }},
      {{2, 3, 2, 2, 5}, Format::ND, "NHWC", 3, [](int64_t i) { return i / 20 % 3; }},
      {{2, 2, 3, 5, 16},
       Format::NC1HWC0,
       "",
       32,
       [](int64_t i) { return i / 240 % 2 * 16 + i % 16; }},
      {{2, 3, 2, 1, 5, 16},
       Format::NDC1HWC0,
       "",
       32,
       [](int64_t i) { return i / 80 % 2 * 16 + i % 16; }},
  };
  Dice dice(1);
  for (const Layout& layout : layouts) {
    Array x{DType::Float16, layout.shape};
    for (int64_t i = 0; i < element_count(layout.shape); ++i) {
      x.values.push_back(static_cast<double>(layout.channel_of(i)));
    }
    OperatorCase test = batch_norm_of(x, layout.channels, true, dice);
    test.format = layout.format;
    if (!layout.data_format.empty()) test.attrs["data_format"] = layout.data_format;
    const Arrays out = check_operator(test);
    for (int64_t c = 0; c < layout.channels; ++c) EXPECT_EQ(out.at("batch_mean").values[c], c);
    EXPECT_THAT(out.at("batch_variance").values, Each(0));
  }
}

TEST(BatchNorm, RandomShapesLayoutsAndTilingsMatchTheReference) {
  for (uint64_t seed = 0; seed < 250 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const auto format = dice.pick<Format>(
        {Format::NCHW, Format::NHWC, Format::ND, Format::NC1HWC0, Format::NDC1HWC0});
    Shape shape = dice.shape(format == Format::ND ? dice.between(2, 6) : 4, 20000);
    int64_t channels = format == Format::NHWC ? shape.back() : shape[1];
    if (format == Format::NC1HWC0 || format == Format::NDC1HWC0) {
      shape = dice.shape(format == Format::NC1HWC0 ? 4 : 5, 1500);
      channels = shape[shape.size() - 3] * 16;
      shape.push_back(16);
    }
    const auto dtype = dice.pick<DType>({DType::Float16, DType::Float32, DType::BFloat16});
    OperatorCase test =
        batch_norm_of(dice.array(dtype, shape, -2, 5), channels, !dice.one_in(3), dice);
    test.format = format;
    test.tiling = dice.tiling();
    check_operator(test);
  }
}

TEST(BatchNorm, StaysRightWhenTheMeanDwarfsTheSpread) {
  Dice dice(2);
  for (const std::string data_format : {"NCHW", "NHWC"}) {
    for (const Tiling& tiling : {Tiling{}, Tiling{{"cores", 1}, {"tile", 64}}}) {
      for (const double mean : {1e3, -1e5}) {
        OperatorCase test = batch_norm_of(
            dice.array(DType::Float32, {50, 4, 200, 4}, mean - 1, mean + 1), 4, true, dice);
        test.attrs["data_format"] = data_format;
        test.tiling = tiling;
        check_operator(test);
      }
    }
  }
  OperatorCase inference =
      batch_norm_of(dice.array(DType::Float32, {99, 4}, 9999, 10001), 4, false, dice);
  inference.inputs["mean"] = dice.array(DType::Float32, {4}, 9999.9, 10000.1);
  check_operator(inference);
}

TEST(BatchNorm, StaysRightWhenFloat16SquaresWouldOverflow) {
  Dice dice(3);
  const Arrays out = check_operator(
      batch_norm_of(dice.array(DType::Float16, {9000, 3}, -6e4, 6e4), 3, true, dice));
  EXPECT_THAT(out.at("batch_variance").values, Each(DoubleNear(1.2e9, 1e8)));
}

TEST(BatchNorm, EqualSamplesHaveNoVariance) {
  Dice dice(4);
  for (const int64_t samples : {1, 30011}) {
    const OperatorCase test =
        batch_norm_of(dice.array(DType::Float32, {samples, 5}, 1000.1, 1000.1), 5, true, dice);
    Arrays out = check_operator(test);
    EXPECT_THAT(out.at("batch_variance").values, Each(0));
    out.at("y").values.resize(5);
    EXPECT_THAT(out.at("y").values, Pointwise(DoubleNear(1e-6), test.inputs.at("offset").values));
  }
}

TEST(BatchNorm, RefusesWhatItCannotMean) {
  const auto refusal = [](const std::function<void(OperatorCase&)>& spoil) -> std::string {
    Dice dice(5);
    OperatorCase test =
        batch_norm_of(dice.array(DType::Float32, {2, 4, 4, 3}, 0, 1), 3, true, dice);
    spoil(test);
    try {
      check_operator(test);
    } catch (const KeyError& error) {
      return error.key() + ": " + error.cause();
    }
    return "accepted";
  };
  using Case = OperatorCase&;
  EXPECT_THAT(refusal([](Case t) { t.inputs["mean"] = t.inputs["scale"]; }),
              HasSubstr("inputs.mean: training"));
  EXPECT_THAT(refusal([](Case t) { t.attrs["is_training"] = false; }),
              HasSubstr("needs the input 'mean'"));
  EXPECT_THAT(refusal([](Case t) { t.inputs.erase("offset"); }),
              HasSubstr("needs the input 'offset'"));
  EXPECT_THAT(refusal([](Case t) { t.attrs["data_format"] = "nchw"; }),
              HasSubstr("read as NCHW, has 4 channels"));
  EXPECT_THAT(refusal([](Case t) { t.attrs["data_format"] = "HWCN"; }),
              HasSubstr("it takes NHWC, NCHW"));
  EXPECT_THAT(refusal([](Case t) { t.attrs["epsilon"] = -1.0; }), HasSubstr("attrs.epsilon"));
  EXPECT_THAT(refusal([](Case t) { t.attrs["epsilom"] = 1.0; }),
              HasSubstr("did you mean 'epsilon'?"));
  EXPECT_THAT(refusal([](Case t) { t.format = Format::NC1HWC0; }), HasSubstr("[N, C1, H, W, C0]"));
  EXPECT_THAT(refusal([](Case t) { t.format = Format::FractalZ; }), HasSubstr("inputs.x.format"));
  EXPECT_THAT(refusal([](Case t) { t.inputs["x"].dtype = DType::Int32; }),
              HasSubstr("inputs.x.dtype"));
  EXPECT_THAT(refusal([](Case t) { t.inputs["x"].shape = {3}; }), HasSubstr("a batch axis"));
  EXPECT_THAT(refusal([](Case t) { t.tiling["core"] = 1; }), HasSubstr("did you mean 'cores'?"));
  EXPECT_THAT(refusal([](Case t) { t.tiling["cores"] = 49; }), HasSubstr("from 1 to 48"));
  EXPECT_THAT(refusal([](Case t) {
                t.format = Format::NCHW;
                t.attrs["data_format"] = "NHWC";
              }),
              HasSubstr("x's format is NCHW"));
}

}  // namespace
}  // namespace aicsim::kernels::testing
