// Rounding done in integers, so that no result depends on the host.
#pragma once

#include <cstdint>

#include "isa/dtype.h"

namespace aicsim::isa {

enum class Rounding : uint8_t { NearestEven, NearestAway, Floor, Ceiling, Truncate, Odd };

// Every NaN that an instruction computes is one of these.
inline constexpr uint16_t kF16Nan = 0x7E00;
inline constexpr uint16_t kBF16Nan = 0x7FC0;
inline constexpr uint32_t kF32Nan = 0x7FC00000;

// The bits of the f16, bf16 or f32 that `value` rounds to.
uint32_t round_to_float(DType dtype, double value, Rounding mode);
uint32_t round_to_float(DType dtype, int64_t value, Rounding mode);

// The whole number that `value` rounds to. Infinities and NaN pass through.
double round_to_whole(double value, Rounding mode);

}  // namespace aicsim::isa
