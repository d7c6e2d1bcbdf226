#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace aicsim::isa {

// How FixPipe and the scaled conversions quantise.
struct QuantisationWord {
  uint64_t bits;

  // An f32 cut to 10 bits of fraction.
  float scale() const { return std::bit_cast<float>(static_cast<uint32_t>(bits & 0xFFFFE000)); }

  // Before it is scaled, an s32 is shifted right by this, and then saturated to s16 unless it is 0.
  int shift() const { return (bits >> 36 & 1) == 0 ? 0 : static_cast<int>(bits >> 32 & 15) + 1; }

  int offset() const {
    return static_cast<int>(static_cast<int64_t>(bits << (63 - 45)) >> (64 - 9));
  }
  // Of the 8-bit type.
  int least() const { return (bits >> 46 & 1) != 0 ? INT8_MIN : 0; }
};

// Rounds a scaled value to 9 bits, adds the offset, and saturates to s8 or u8.
inline uint8_t quantised_byte(float scaled, int offset, int least) {
  // In integers, where the compiler can do many at once. NaN gives 0.
  constexpr int32_t kBitsOf256 = 0x43800000;
  constexpr float kNoFraction = 0x1.8p23F;  // the low bits of a sum with it are a whole number
  const auto bits = std::bit_cast<int32_t>(scaled);
  const int32_t magnitude = bits & INT32_MAX;
  const int32_t held =
      (bits & INT32_MIN) | (magnitude > 0x7F800000 ? 0 : std::min(magnitude, kBitsOf256));
  const int whole = std::bit_cast<int32_t>(std::bit_cast<float>(held) + kNoFraction) -
                    std::bit_cast<int32_t>(kNoFraction);
  return static_cast<uint8_t>(
      std::min(std::max(std::min(whole, 255) + offset, least), least + UINT8_MAX));
}

}  // namespace aicsim::isa
