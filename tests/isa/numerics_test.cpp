#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "isa/element.h"
#include "isa/numerics/elementary.h"
#include "isa/numerics/rounding.h"

namespace aicsim::isa {
namespace {

using enum DType;

TEST(Element, EveryHalfHasTheValueThatItsFieldsSpell) {
  for (int bits = 0; bits < 0x10000; ++bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double value = decode_element(Float16, bits);
    if (exponent == 31 && fraction != 0) {
      ASSERT_TRUE(std::isnan(value));
      ASSERT_EQ(encode_element(Float16, value), 0x7E00U);
      continue;
    }
    const double magnitude = exponent == 31  ? INFINITY
                             : exponent == 0 ? std::ldexp(fraction, -24)
                                             : std::ldexp(1024 + fraction, exponent - 25);
    ASSERT_EQ(value, bits >= 0x8000 ? -magnitude : magnitude);
    ASSERT_EQ(encode_element(Float16, value), static_cast<uint64_t>(bits));
  }
}

TEST(Element, FloatsRoundOnlyOnce) {
  // By way of f32 these would land on a tie, and go down.
  EXPECT_EQ(encode_element(Float16, 1 + 0x1p-11 + 0x1p-40), 0x3C01U);
  EXPECT_EQ(encode_element(BFloat16, 1 + 0x1p-8 + 0x1p-40), 0x3F81U);
  EXPECT_EQ(encode_element(Float16, 5e-324), 0U);
  EXPECT_EQ(encode_element(Float16, -1e300), 0xFC00U);
  EXPECT_EQ(encode_element(Float32, -NAN), 0x7FC00000U);
}

TEST(Element, IntegersTruncateAndSaturate) {
  EXPECT_EQ(encode_element(Int8, -1.9), 0xFFU);
  EXPECT_EQ(encode_element(Int8, 200), 0x7FU);
  EXPECT_EQ(encode_element(Int4, -9), 0x8U);
  EXPECT_EQ(encode_element(UInt16, -3), 0U);
  EXPECT_EQ(encode_element(UInt32, 1e10), 0xFFFFFFFFU);
  EXPECT_EQ(encode_element(Int32, NAN), 0U);
  EXPECT_EQ(encode_element(Int64, 0x1p63), static_cast<uint64_t>(INT64_MAX));
  EXPECT_EQ(encode_element(UInt64, 0x1p63), uint64_t{1} << 63);
  EXPECT_EQ(encode_element(UInt64, INFINITY), UINT64_MAX);
  EXPECT_EQ(encode_element(Bool, 0.5), 1U);
  EXPECT_EQ(decode_element(Int16, 0xAB8000), -32768);
  EXPECT_EQ(decode_element(UInt64, UINT64_MAX), 0x1p64);
}

// Checks the points a quarter, a half and three quarters of the way from `low` to the next pattern.
void expect_rounding_above(DType dtype, uint32_t low, double gap) {
  const uint32_t sign = 1U << (bits_of(dtype) - 1);
  const uint32_t high = low + 1;
  const uint32_t even = low % 2 == 0 ? low : high;
  for (const int quarters : {1, 2, 3}) {
    const double x = decode_element(dtype, low) + gap * quarters / 4;
    const std::array<uint32_t, 8> got{round_to_float(dtype, x, Rounding::NearestEven),
                                      round_to_float(dtype, -x, Rounding::NearestAway),
                                      round_to_float(dtype, x, Rounding::Floor),
                                      round_to_float(dtype, -x, Rounding::Floor),
                                      round_to_float(dtype, x, Rounding::Ceiling),
                                      round_to_float(dtype, -x, Rounding::Ceiling),
                                      round_to_float(dtype, -x, Rounding::Truncate),
                                      round_to_float(dtype, x, Rounding::Odd)};
    const uint32_t nearest = quarters == 1 ? low : high;
    const std::array<uint32_t, 8> expected{quarters == 2 ? even : nearest,
                                           sign | nearest,
                                           low,
                                           sign | high,
                                           high,
                                           sign | low,
                                           sign | low,
                                           low | 1};
    ASSERT_EQ(got, expected) << x;
  }
}

TEST(Rounding, EveryModePicksTheRightNeighbourInEveryGap) {
  for (const auto& [dtype, infinity] : {std::pair{Float16, 0x7C00U}, {BFloat16, 0x7F80U}}) {
    double gap = 0;  // the last, up to infinity, counts as wide as the one before
    for (uint32_t low = 0; low < infinity && !HasFailure(); ++low) {
      if (low + 1 < infinity) gap = decode_element(dtype, low + 1) - decode_element(dtype, low);
      expect_rounding_above(dtype, low, gap);
    }
  }
}

TEST(Rounding, AgreesWithTheHostOnIntegersAndWholeNumbers) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const int64_t integer = static_cast<int64_t>(random()) >> trial % 64;
    ASSERT_EQ(round_to_float(Float32, integer, Rounding::NearestEven),
              std::bit_cast<uint32_t>(static_cast<float>(integer)));
    const double x = static_cast<double>(integer) / 8;
    ASSERT_EQ(round_to_whole(x, Rounding::NearestEven), std::nearbyint(x));
    ASSERT_EQ(round_to_whole(x, Rounding::NearestAway), std::round(x));
    ASSERT_EQ(round_to_whole(x, Rounding::Floor), std::floor(x));
    ASSERT_EQ(round_to_whole(x, Rounding::Ceiling), std::ceil(x));
    ASSERT_EQ(round_to_whole(x, Rounding::Truncate), std::trunc(x));
  }
}

double ulps_from(float got, double exact) {
  if (std::isinf(static_cast<float>(exact))) return got == static_cast<float>(exact) ? 0 : INFINITY;
  return std::fabs(got - exact) / std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
}

TEST(Elementary, ExpAndLnAreWithinOneUlp) {
  double worst_exp = 0;
  double worst_ln = 0;
  for (uint32_t bits = 1; bits < 0x7F800000; bits += 4099) {
    const auto x = std::bit_cast<float>(bits);
    worst_exp = std::max({worst_exp, ulps_from(fixed_exp(x), std::exp(double{x})),
                          ulps_from(fixed_exp(-x), std::exp(double{-x}))});
    worst_ln = std::max(worst_ln, ulps_from(fixed_ln(x), std::log(double{x})));
  }
  EXPECT_LT(worst_exp, 1);
  EXPECT_LT(worst_ln, 1);
}

TEST(Elementary, EstimatesAreGoodToAboutEightBits) {
  double worst = 0;
  for (uint32_t bits = 0x00400000; bits < 0x7F800000; bits += 32771) {
    const double x = std::bit_cast<float>(bits);
    worst =
        std::max({worst, std::fabs(reciprocal_estimate(static_cast<float>(x)) * x - 1),
                  std::fabs(reciprocal_root_estimate(static_cast<float>(x)) * std::sqrt(x) - 1)});
  }
  EXPECT_LT(worst, 0x1p-8);
  EXPECT_GT(worst, 1e-3);
}

}  // namespace
}  // namespace aicsim::isa
