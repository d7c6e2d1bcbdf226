#include "isa/numerics/non_finite.h"

#include <cstring>

namespace aicsim::isa {
namespace {

uint32_t exponent_bits_of(DType dtype) {
  switch (dtype) {
    case DType::Float16:
      return 0x7C00;
    case DType::BFloat16:
      return 0x7F80;
    case DType::Float32:
      return 0x7F800000;
    default:
      return 0;
  }
}

template <typename Bits>
std::optional<size_t> find_full_exponent(std::span<const std::byte> bytes, Bits exponent) {
  const auto is_full = [&](size_t at) {
    Bits bits;
    std::memcpy(&bits, bytes.data() + at, sizeof bits);
    return static_cast<Bits>((bits & exponent) == exponent);
  };
  constexpr size_t kStep = 256;  // a loop of fixed length and no exit becomes SIMD
  size_t at = 0;
  for (; at + kStep <= bytes.size(); at += kStep) {
    Bits any = 0;
    for (size_t i = 0; i < kStep / sizeof(Bits); ++i) any |= is_full(at + i * sizeof(Bits));
    if (any != 0) break;
  }
  for (; at + sizeof(Bits) <= bytes.size(); at += sizeof(Bits)) {
    if (is_full(at) != 0) return at;
  }
  return std::nullopt;
}

}  // namespace

bool is_non_finite(DType dtype, uint64_t bits) {
  const uint32_t exponent = exponent_bits_of(dtype);
  return exponent != 0 && (bits & exponent) == exponent;
}

std::optional<size_t> find_non_finite(DType dtype, std::span<const std::byte> bytes) {
  const uint32_t exponent = exponent_bits_of(dtype);
  if (exponent == 0) return std::nullopt;
  return dtype == DType::Float32 ? find_full_exponent(bytes, exponent)
                                 : find_full_exponent(bytes, static_cast<uint16_t>(exponent));
}

}  // namespace aicsim::isa
