#include "isa/element.h"

#include <bit>
#include <cmath>

#include "isa/numerics/lane_types.h"

namespace aicsim::isa {

float f16_to_float(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t magnitude = bits & 0x7FFFU;
  if (magnitude < 0x400) {
    const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
    return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(subnormal));
  }
  const uint32_t rebias = magnitude < 0x7C00 ? 127 - 15 : 255 - 31;
  return std::bit_cast<float>(sign | ((magnitude << 13) + (rebias << 23)));
}

float bf16_to_float(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint64_t encode_element(DType dtype, double value) {
  switch (dtype) {
    case DType::Float16:
    case DType::BFloat16:
      return round_to_float(dtype, value, Rounding::NearestEven);
    case DType::Float32:
      return F32::store(static_cast<float>(value));
    case DType::Float64:
      return std::isnan(value) ? 0x7FF8000000000000 : std::bit_cast<uint64_t>(value);
    case DType::Bool:
      return value != 0 ? 1 : 0;
    default:
      break;
  }
  if (std::isnan(value)) return 0;
  const uint64_t ones = element_mask(dtype);
  if (!is_signed_integer(dtype)) {
    if (value <= 0) return 0;
    return value >= static_cast<double>(ones) ? ones : static_cast<uint64_t>(value);
  }
  const uint64_t lowest = ones / 2 + 1;
  if (value <= -static_cast<double>(lowest)) return lowest;
  if (value >= static_cast<double>(lowest)) return lowest - 1;
  return static_cast<uint64_t>(static_cast<int64_t>(value)) & ones;
}

double decode_element(DType dtype, uint64_t bits) {
  switch (dtype) {
    case DType::Float16:
      return F16::load(bits);
    case DType::BFloat16:
      return BF16::load(bits);
    case DType::Float32:
      return F32::load(bits);
    case DType::Float64:
      return std::bit_cast<double>(bits);
    case DType::Bool:
      return (bits & 0xFF) != 0 ? 1 : 0;
    default:
      bits = widen_element(dtype, bits);
      return is_signed_integer(dtype) ? static_cast<double>(static_cast<int64_t>(bits))
                                      : static_cast<double>(bits);
  }
}

}  // namespace aicsim::isa
