#include <gmock/gmock.h>

#include <cmath>

#include "tests/kernels/sweep.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;

TEST(SwiGlu, MatchesTheReference) {
  sweep("SwiGlu", "x", 16, [](Checker& checker, Dice& dice, DType) {
    Shape shape = dice.shape(dice.between(1, 4), 30000);
    const int64_t dim = dice.between(0, std::ssize(shape) - 1);
    shape[static_cast<size_t>(dim)] *= 2;
    checker.set_attr("dim", dice.one_in(2) ? dim : dim - std::ssize(shape)).set_range("x", -12, 12);
    return Checker::Tensors{{"x", shape}};
  });
}

// Rows that are shorter than a block, or not whole blocks, are what the scheduler would pack.
TEST(SwiGlu, KeepsTheHalvesOfShortRowsApart) {
  for (const char* chip : {"ascend910b1", "ascend910a"}) {
    for (const int64_t columns : {2, 4, 6, 16, 32, 100}) {
      EXPECT_TRUE(Checker("SwiGlu").set_chip(chip).run({{"x", {700, columns}}})) << columns;
    }
  }
}

// sigmoid(log 3) is 3 / 4.
TEST(SwiGlu, GatesTheSecondHalfByTheFirst) {
  const double log3 = std::log(3.0);
  const Checker::Tensor x{"x", {2, 2}, {log3, 100, 4, -INFINITY}};
  EXPECT_TRUE(
      Checker("SwiGlu").set_attr("dim", 0).expect({x}, {{"y", {1, 2}, {3 * log3, -INFINITY}}}));
  EXPECT_TRUE(Checker("SwiGlu").expect({x}, {{"y", {2, 1}, {75 * log3, -INFINITY}}}));
}

TEST(SwiGlu, RefusesAnOddAxis) {
  EXPECT_THAT(Checker("SwiGlu").refusal({{"x", {4, 3}}}),
              HasSubstr("axis 1 of [4, 3] must be even"));
  EXPECT_THAT(Checker("SwiGlu").set_attr("dim", 2).refusal({{"x", {4, 2}}}),
              HasSubstr("attrs.dim"));
}

}  // namespace
}  // namespace aicsim::kernels::testing
