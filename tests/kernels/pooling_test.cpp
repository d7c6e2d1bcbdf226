#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;

// 1 to 20, in four rows.
Checker::Tensor counting_map() {
  Checker::Tensor x{"x", {1, 4, 5, 1}};
  while (x.values.size() < 20) x.values.push_back(static_cast<double>(x.values.size() + 1));
  return x;
}

TEST(Pooling, AWindowFarLargerThanTheMapCostsNoMoreThanTheMap) {
  Checker checker = vector_checker("MaxPool");
  checker.set_attr("ksize", {3000, 3000}).set_attr("padding", "SAME");
  ASSERT_LT(checker.cycles({{"x", {1, 2, 2, 1}}}), 10'000);
  EXPECT_TRUE(
      checker.expect({{"x", {1, 2, 2, 1}, {1, 4, 3, 2}}}, {{"y", {1, 2, 2, 1}, {4, 4, 4, 4}}}));
}

TEST(Pooling, MaxMatchesAHandCalculation) {
  Checker checker = vector_checker("MaxPool");
  checker.set_attr("ksize", {1, 2, 2, 1}).set_attr("strides", {1, 2, 2, 1});
  EXPECT_TRUE(checker.expect({counting_map()}, {{"y", {1, 2, 2, 1}, {7, 9, 17, 19}}}));
  const Checker::Tensor over_the_edge{"y", {1, 2, 3, 1}, {7, 9, 10, 17, 19, 20}};
  EXPECT_TRUE(checker.set_attr("ceil_mode", true).expect({counting_map()}, {over_the_edge}));
  checker.set_attr("ceil_mode", false).set_attr("padding", "SAME");
  EXPECT_TRUE(checker.expect({counting_map()}, {over_the_edge}));
  // Padding is not a value.
  EXPECT_TRUE(checker.expect({{"x", {1, 1, 3, 1}, {-3, -2, -7}}}, {{"y", {1, 1, 2, 1}, {-2, -7}}}));
  checker.set_attr("global_pooling", true);
  EXPECT_TRUE(checker.expect({counting_map()}, {{"y", {1, 1, 1, 1}, {20}}}));
  EXPECT_EQ(checker.results().size(), 2);
}

TEST(Pooling, AMeanCountsPaddingOnlyIfAskedAndNeverWhatCeilModeAdds) {
  Checker checker = vector_checker("AvgPool");
  checker.set_attr("ksize", {3, 3}).set_attr("strides", {2, 2}).set_attr("pads", {1, 1, 1, 1});
  checker.set_attr("ceil_mode", true);
  EXPECT_TRUE(checker.expect({counting_map()},
                             {{"y", {1, 3, 3, 1}, {4, 5.5, 7, 11.5, 13, 14.5, 16.5, 18, 19.5}}}));
  EXPECT_TRUE(checker.set_attr("exclusive", false)
                  .expect({counting_map()}, {{"y",
                                              {1, 3, 3, 1},
                                              {16.0 / 9, 33.0 / 9, 28.0 / 9, 69.0 / 9, 13, 87.0 / 9,
                                               33.0 / 6, 9, 39.0 / 6}}}));
}

TEST(Pooling, CeilModeAddsNoWindowThatStartsInThePadding) {
  Checker checker = vector_checker("MaxPool");
  checker.set_attr("ksize", {1, 2})
      .set_attr("strides", {1, 2})
      .set_attr("pads", {0, 1})
      .set_attr("ceil_mode", true);
  EXPECT_TRUE(checker.expect({{"x", {1, 1, 3, 1}, {1, 2, 3}}}, {{"y", {1, 1, 2, 1}, {1, 3}}}));
}

TEST(Pooling, RandomWindowsLayoutsAndTilingsMatchTheReference) {
  const std::vector<configs::Chip> chips{default_chip(), configs::load_chip("ascend910a"),
                                         configs::load_chip("ascend310p")};
  for (uint64_t seed = 0; seed < seeds_to_try(120) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const configs::Chip& chip = chips[seed % chips.size()];
    const bool averages = dice.one_in(2);
    Checker checker = vector_checker(averages ? "AvgPool" : "MaxPool");
    checker.set_chip(chip).set_dtype(dice.float_type(chip)).set_seed(seed);
    const auto format = dice.pick<Format>({Format::NCHW, Format::NHWC, Format::NC1HWC0});
    Shape shape = dice.shape(4, format == Format::NC1HWC0 ? 1500 : 15000);
    const size_t rows = format == Format::NHWC ? 1 : 2;
    Shape kernel;
    Shape pads;
    for (const int64_t size : {shape[rows], shape[rows + 1]}) {
      kernel.push_back(dice.between(1, std::min<int64_t>(2 * size, 5)));
      pads.push_back(dice.between(0, kernel.back() - 1));
      pads.push_back(
          std::max(dice.between(0, kernel.back() - 1), kernel.back() - size - pads.back()));
    }
    if (format == Format::NC1HWC0) shape.push_back(16);
    checker.set_format("x", format).set_attr("ksize", kernel);
    checker.set_attr("strides", {dice.between(1, 3), dice.between(1, 4)})
        .set_attr("ceil_mode", dice.one_in(3));
    if (averages) checker.set_attr("exclusive", dice.one_in(2));
    if (dice.one_in(8)) {
      checker.set_attr("global_pooling", true);
    } else {
      dice.one_in(4) ? checker.set_attr("padding", "SAME") : checker.set_attr("pads", pads);
      checker.set_algorithm("sliding_window").set_tiling(dice.window_tiling(chip));
    }
    EXPECT_TRUE(checker.run({{"x", shape}}));
  }
}

TEST(Pooling, FullSizeWindowsLargerThanTheUnifiedBufferAreTakenInParts) {
  for (const char* chip : {"ascend910b1", "ascend910a"}) {
    Checker checker = vector_checker("AvgPool");
    checker.set_chip(chip)
        .set_attr("ksize", {120, 101})
        .set_attr("strides", {50, 9})
        .set_attr("pads", {60, 3});
    EXPECT_TRUE(checker.run({{"x", {1, 65, 104, 8}}}));
    checker.set_attr("ksize", {1, 9001}).set_attr("pads", {0, 2}).set_attr("data_format", "NCHW");
    EXPECT_TRUE(checker.run({{"x", {1, 2, 1, 9005}}}));
  }
}

TEST(Pooling, RefusesWhatItCannotMean) {
  const auto refusal = [](const std::map<std::string, Checker::Attr>& attrs,
                          const Shape& shape = {1, 4, 4, 3}) {
    Checker checker("AvgPool");
    for (const auto& [name, value] : attrs) checker.set_attr(name, value);
    return checker.refusal({{"x", shape}});
  };
  const Shape two{2, 2};
  EXPECT_THAT(refusal({}), HasSubstr("needs ksize"));
  EXPECT_THAT(refusal({{"ksize", Shape{1, 1, 2, 2}}}),
              HasSubstr("in NHWC it must be [1, h, w, 1]"));
  EXPECT_THAT(refusal({{"ksize", Shape{5, 1}}}), HasSubstr("spans 5 rows, but x has only 4"));
  EXPECT_THAT(refusal({{"ksize", two}, {"strides", Shape{0, 1}}}), HasSubstr("attrs.strides"));
  EXPECT_THAT(refusal({{"ksize", two}, {"pads", two}}), HasSubstr("wholly in padding"));
  EXPECT_THAT(refusal({{"ksize", two}, {"pads", Shape{1, 1}}, {"padding", "SAME"}}),
              HasSubstr("pads would be ignored"));
  EXPECT_THAT(refusal({{"ksize", two}, {"padding_mode", "VALID"}, {"padding", "SAME"}}),
              HasSubstr("give one of them"));
  EXPECT_THAT(refusal({{"ksize", two}}, {4, 4, 3}), HasSubstr("has 4 axes"));
  EXPECT_THAT(refusal({{"ksize", two}}, {0, 4, 4, 3}), HasSubstr("inputs.x"));
  Checker checker("MaxPool");
  checker.set_attr("ksize", two).set_tiling({{"tile_rows", 500}, {"tile_columns", 500}});
  EXPECT_THAT(checker.refusal({{"x", {1, 600, 600, 16}}}),
              HasSubstr("overflows the unified buffer"));
  checker.set_tiling({}).set_chip("ascend910a").set_dtype(DType::BFloat16);
  EXPECT_THAT(checker.refusal({{"x", {1, 4, 4, 16}}}), HasSubstr("bfloat16"));
}

}  // namespace
}  // namespace aicsim::kernels::testing
