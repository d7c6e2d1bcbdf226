#include "isa/numerics/elementary.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace aicsim::isa {
namespace {

constexpr float kInfiniteFloat = std::numeric_limits<float>::infinity();
constexpr float kNanFloat = std::numeric_limits<float>::quiet_NaN();

template <size_t kTerms>
float horner(const std::array<float, kTerms>& series, float x) {
  float sum = series[0];
  for (size_t i = 1; i < kTerms; ++i) sum = sum * x + series[i];
  return sum;
}

float power_of_two(int exponent) { return std::bit_cast<float>((exponent + 127) << 23); }

// A finite, non-zero magnitude cut down to (top / 256) x 2^exponent, with top in 256-511.
struct LeadingBits {
  int top;
  int exponent;
};

LeadingBits leading_bits(float x) {
  int exponent = 0;
  const float fraction = std::frexp(std::fabs(x), &exponent);
  return {static_cast<int>(fraction * 512), exponent - 1};
}

}  // namespace

// e^x = 2^n e^r, where r = x - n ln 2 is at most (ln 2) / 2 in size.
float fixed_exp(float x) {
  if (std::isnan(x)) return x;
  x = std::clamp(x, kExpLowest, kExpHighest);
  const float n = (x * kLog2E + kWholeRounder) - kWholeRounder;
  const float high = x - n * kLn2High;
  const float low = n * kLn2Low;
  const float r = high - low;
  const float near_one = 1.0F + (high + (r * r * horner(kExpSeries, r) - low));
  // 2^n itself may be out of range when the result is not.
  const int whole = static_cast<int>(n);
  return near_one * power_of_two(whole >> 1) * power_of_two(whole - (whole >> 1));
}

// ln x = n ln 2 + ln(1 + f), where 1 + f is within a factor of sqrt 2 of 1, and
// ln(1 + f) = 2 atanh s = f - s (f - tail), where s = f / (2 + f).
float fixed_ln(float x) {
  if (x == 0) return -kInfiniteFloat;
  if (!(x > 0)) return kNanFloat;
  if (x == kInfiniteFloat) return x;
  const bool subnormal = x < std::numeric_limits<float>::min();
  const int32_t bits = std::bit_cast<int32_t>(subnormal ? x * 0x1p23F : x) - kRootHalfBits;
  const float n = static_cast<float>(bits >> 23) - (subnormal ? 23.0F : 0.0F);
  const float f = std::bit_cast<float>((bits & 0x7FFFFF) + kRootHalfBits) - 1.0F;
  const float s = f / (2.0F + f);
  const float tail = s * s * horner(kLnSeries, s * s);
  const float half_square = 0.5F * f * f;  // s f = (1 - s) f^2 / 2, which loses less
  return n * kLn2High + (f - (half_square - (s * (half_square + tail) + n * kLn2Low)));
}

float reciprocal_estimate(float x) {
  if (x == 0 || !std::isfinite(x)) return 1 / x;
  const auto [top, exponent] = leading_bits(x);
  const int estimate = ((1 << 19) / (2 * top + 1) + 1) / 2;
  return std::copysign(std::ldexp(static_cast<float>(estimate), -9 - exponent), x);
}

float reciprocal_root_estimate(float x) {
  if (!(x > 0) || std::isinf(x)) return 1 / std::sqrt(x);
  const auto [top, exponent] = leading_bits(x);
  const int64_t middle = exponent % 2 == 0 ? top | 1 : 2 * (top | 1);
  // The least root of 513 or more for which middle x root^2 reaches 2^28.
  int64_t root = 512;
  for (int64_t step = 256; step > 0; step /= 2) {
    if (middle * (root + step) * (root + step) < (1 << 28)) root += step;
  }
  const int64_t estimate = (root + 1) / 2;
  return std::ldexp(static_cast<float>(estimate), -9 - (exponent >> 1));
}

}  // namespace aicsim::isa
