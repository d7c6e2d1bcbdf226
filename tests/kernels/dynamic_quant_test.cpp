#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/kernels/sweep.h"

namespace aicsim::kernels::testing {
namespace {

TEST(DynamicQuant, MatchesTheReference) {
  sweep("DynamicQuant", "x", 6, [](Checker& checker, Dice& dice, DType) {
    const auto most = dice.pick<double>({1e-6, 1, 6e4});
    checker.set_range("x", -most, most);
    return Checker::Tensors{{"x", dice.shape(dice.between(1, 4), 90000)}};
  });
}

TEST(DynamicQuant, RoundsTiesAwayAndGivesZerosWhereThereIsNoScale) {
  for (const DType dtype : {DType::Float16, DType::BFloat16}) {
    EXPECT_TRUE(Checker("DynamicQuant")
                    .set_dtype(dtype)
                    .expect({{"x", {4, 3}, {254, 1, -5, 1.5, -3, 1, 0, 0, 0, 1, INFINITY, -1}}},
                            {{"y", {4, 3}, {127, 1, -3, 64, -127, 42, 0, 0, 0, 0, 0, 0}},
                             {"scale", {4}, {2, 3.0 / 127, 0, INFINITY}}}));
  }
}

// Every pair of 11-bit significands, at each ratio of exponents where a level can be near a tie.
TEST(DynamicQuant, FullSizeIsExactForEveryFloat16) {
  constexpr int64_t kSignificands = 1024;
  constexpr int64_t kExponents = 10;
  std::vector<double> x;
  for (int64_t peak = kSignificands; peak < 2 * kSignificands; ++peak) {
    for (int64_t i = 0; i < kExponents * kSignificands; ++i) {
      const double value = std::ldexp(kSignificands + i % kSignificands, -int(i / kSignificands));
      x.push_back(std::min(value, static_cast<double>(peak)));
    }
  }
  EXPECT_TRUE(Checker("DynamicQuant")
                  .set_dtype(DType::Float16)
                  .run({{"x", {kSignificands, kExponents * kSignificands}, x}}));
}

}  // namespace
}  // namespace aicsim::kernels::testing
