#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace aicsim::isa {

// How FixPipe and the scaled conversions quantise.
struct QuantisationWord {
  uint64_t bits;

  // An f32 cut to 10 bits of fraction.
  float scale() const { return std::bit_cast<float>(static_cast<uint32_t>(bits & 0xFFFFE000)); }

  // What becomes of an s32 before it is scaled.
  int32_t shifted(int32_t value) const {
    if ((bits >> 36 & 1) == 0) return value;
    return std::clamp(value >> ((bits >> 32 & 15) + 1), INT16_MIN, INT16_MAX);
  }

  // Rounds a scaled value to 9 bits, adds the offset, and saturates to s8 or u8.
  uint8_t to_byte(float scaled) const {
    constexpr float kNoFraction = 0x1.8p23F;  // a sum with it is rounded to a whole number
    const float held = std::isnan(scaled) ? 0 : std::clamp(scaled, -256.0F, 255.0F);
    const auto offset = static_cast<int>(static_cast<int64_t>(bits << (63 - 45)) >> (64 - 9));
    const int sum = static_cast<int>(held + kNoFraction - kNoFraction) + offset;
    const int least = (bits >> 46 & 1) != 0 ? INT8_MIN : 0;
    return static_cast<uint8_t>(std::clamp(sum, least, least + UINT8_MAX));
  }
};

}  // namespace aicsim::isa
