#include <gmock/gmock.h>

#include "tests/kernels/sweep.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;

TEST(GroupNorm, MatchesTheReference) {
  sweep("GroupNorm", "x", 6, [](Checker& checker, Dice& dice, DType) {
    const int64_t groups = dice.between(1, 5);
    const int64_t channels = groups * dice.pick<int64_t>({1, 2, 7, 16});
    Shape shape = dice.shape(dice.between(0, 3), 2000);
    shape.insert(shape.begin(), {dice.between(1, 3), channels});
    checker.set_attr("num_groups", groups).set_range("x", 3, 8);
    if (dice.one_in(3))
      checker.set_dtype("gamma", DType::Float32).set_dtype("beta", DType::Float32);
    return Checker::Tensors{{"x", shape}, {"gamma", {channels}}, {"beta", {channels}}};
  });
}

TEST(GroupNorm, SharesStatisticsInAGroupAndParametersInAChannel) {
  EXPECT_TRUE(Checker("GroupNorm")
                  .set_attr("num_groups", 2)
                  .set_attr("eps", 0.0)
                  .expect({{"x", {1, 4, 2}, {1, 1, 7, 7, 2, -2, -2, 2}},
                           {"gamma", {4}, {1, 10, 2, 3}},
                           {"beta", {4}, {0, 5, 0, 1}}},
                          {{"y", {1, 4, 2}, {-1, -1, 15, 15, 2, -2, -2, 4}},
                           {"mean", {1, 2}, {4, 0}},
                           {"variance", {1, 2}, {9, 4}}}));
}

TEST(GroupNorm, RefusesWhatItCannotMean) {
  const auto refusal = [](const Shape& x, int64_t channels, int64_t groups, double eps = 0) {
    return Checker("GroupNorm")
        .set_attr("num_groups", groups)
        .set_attr("eps", eps)
        .refusal({{"x", x}, {"gamma", {channels}}, {"beta", {channels}}});
  };
  EXPECT_THAT(refusal({6}, 6, 2), HasSubstr("a batch and channels"));
  EXPECT_THAT(refusal({1, 6}, 6, 4), HasSubstr("6 channels do not make 4 equal groups"));
  EXPECT_THAT(refusal({1, 6}, 6, 0), HasSubstr("attrs.num_groups"));
  EXPECT_THAT(refusal({1, 6}, 2, 2), HasSubstr("inputs.gamma.shape"));
  EXPECT_THAT(refusal({1, 6}, 6, 2, -1), HasSubstr("attrs.eps"));
}

TEST(GroupNorm, BothAlgorithmsStayRightWhenTheMeanDwarfsTheSpread) {
  for (const char* algorithm : {"one_launch", "two_launches"}) {
    for (const int64_t plane : {1, 777, 30011}) {
      const auto run = [&](DType dtype, double low, double high) {
        return vector_checker("GroupNorm")
            .set_algorithm(algorithm)
            .set_attr("num_groups", 2)
            .set_dtype(dtype)
            .set_range("x", low, high)
            .run({{"x", {2, 6, plane}}, {"gamma", {6}}, {"beta", {6}}});
      };
      EXPECT_TRUE(run(DType::Float32, 99999, 100001)) << algorithm;
      EXPECT_TRUE(run(DType::Float16, 2047, 2047)) << algorithm;
    }
  }
}

}  // namespace
}  // namespace aicsim::kernels::testing
