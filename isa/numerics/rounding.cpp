#include "isa/numerics/rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace aicsim::isa {
namespace {

struct FloatFormat {
  int fraction_bits;
  int bias;
  uint32_t sign;
  uint32_t infinity;
  uint32_t nan;
};

constexpr FloatFormat format_of(DType dtype) {
  if (dtype == DType::Float16) return {10, 15, 0x8000, 0x7C00, kF16Nan};
  if (dtype == DType::BFloat16) return {7, 127, 0x8000, 0x7F80, kBF16Nan};
  return {23, 127, 0x80000000, 0x7F800000, kF32Nan};
}

constexpr uint64_t kHalfway = uint64_t{1} << 63;

// Whether a magnitude grows by one. `lost` is the part dropped from it, in units of 2^-64.
bool rounds_outward(Rounding mode, bool negative, bool odd, uint64_t lost) {
  switch (mode) {
    case Rounding::NearestEven:
      return lost > kHalfway - (odd ? 1 : 0);
    case Rounding::NearestAway:
      return lost >= kHalfway;
    case Rounding::Floor:
      return negative && lost != 0;
    case Rounding::Ceiling:
      return !negative && lost != 0;
    case Rounding::Odd:
      return !odd && lost != 0;
    case Rounding::Truncate:
      break;
  }
  return false;
}

// Rounds significand x 2^exponent.
uint32_t pack_float(const FloatFormat& format, bool negative, uint64_t significand, int exponent,
                    Rounding mode) {
  const uint32_t sign = negative ? format.sign : 0;
  if (significand == 0) return sign;
  const int zeros = std::countl_zero(significand);
  significand <<= zeros;
  const int leading = exponent + 63 - zeros;
  const int binade = std::max(leading, 1 - format.bias);
  const int dropped = 63 - format.fraction_bits + (binade - leading);

  uint64_t kept = 0;
  uint64_t lost = dropped == 64 ? significand : 1;
  if (dropped < 64) {
    kept = significand >> dropped;
    lost = significand << (64 - dropped);
  }
  kept += rounds_outward(mode, negative, (kept & 1) != 0, lost) ? 1 : 0;

  // The leading bit of `kept`, and any carry out of it, add to the exponent field.
  const uint64_t magnitude =
      (static_cast<uint64_t>(binade + format.bias - 1) << format.fraction_bits) + kept;
  if (magnitude < format.infinity) return sign | static_cast<uint32_t>(magnitude);
  return sign | (format.infinity - (rounds_outward(mode, negative, true, UINT64_MAX) ? 0 : 1));
}

}  // namespace

uint32_t round_to_float(DType dtype, double value, Rounding mode) {
  const FloatFormat format = format_of(dtype);
  const bool negative = std::signbit(value);
  if (std::isnan(value)) return format.nan;
  if (std::isinf(value)) return (negative ? format.sign : 0) | format.infinity;
  constexpr uint64_t kLeadingBit = uint64_t{1} << 52;
  const auto bits = std::bit_cast<uint64_t>(value);
  const int biased = static_cast<int>(bits >> 52) & 0x7FF;
  if (mode == Rounding::NearestEven && biased > 1023 - format.bias) {
    // The common case, a normal result, needs only a carry into the bits that are kept.
    const int dropped = 52 - format.fraction_bits;
    const uint64_t magnitude =
        (bits & (kHalfway - 1)) - (static_cast<uint64_t>(1023 - format.bias) << 52);
    const uint64_t carry = (uint64_t{1} << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
    return static_cast<uint32_t>(bits >> 63) * format.sign |
           static_cast<uint32_t>(
               std::min<uint64_t>((magnitude + carry) >> dropped, format.infinity));
  }
  const uint64_t significand = (bits & (kLeadingBit - 1)) | (biased == 0 ? 0 : kLeadingBit);
  return pack_float(format, negative, significand, std::max(biased, 1) - 1075, mode);
}

uint32_t round_to_float(DType dtype, int64_t value, Rounding mode) {
  const auto bits = static_cast<uint64_t>(value);
  return pack_float(format_of(dtype), value < 0, value < 0 ? 0 - bits : bits, 0, mode);
}

double round_to_whole(double value, Rounding mode) {
  const double magnitude = std::fabs(value);
  if (!(magnitude < 0x1p52)) return value;
  auto whole = static_cast<int64_t>(magnitude);
  const double fraction = magnitude - static_cast<double>(whole);
  const uint64_t lost = fraction == 0     ? 0
                        : fraction < 0.5  ? 1
                        : fraction == 0.5 ? kHalfway
                                          : UINT64_MAX;
  whole += rounds_outward(mode, value < 0, (whole & 1) != 0, lost) ? 1 : 0;
  return std::copysign(static_cast<double>(whole), value);
}

}  // namespace aicsim::isa
