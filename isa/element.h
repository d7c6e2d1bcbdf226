// Single elements of any type, as raw bits in the low end of a 64-bit word.
#pragma once

#include <cstdint>

#include "isa/dtype.h"

namespace aicsim::isa {

float f16_to_float(uint16_t bits);
float bf16_to_float(uint16_t bits);

// Floats round once, to nearest even. Integers truncate and saturate, and NaN gives 0.
uint64_t encode_element(DType dtype, double value);
double decode_element(DType dtype, uint64_t bits);

}  // namespace aicsim::isa
