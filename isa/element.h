// Single elements of any type, as raw bits in the low end of a 64-bit word.
#pragma once

#include <cstdint>

#include "isa/dtype.h"

namespace aicsim::isa {

constexpr uint64_t element_mask(DType dtype) { return UINT64_MAX >> (64 - bits_of(dtype)); }

// As a register holds it: signed integers are sign-extended, and all else is zero-extended.
constexpr uint64_t widen_element(DType dtype, uint64_t bits) {
  const uint64_t ones = element_mask(dtype);
  bits &= ones;
  return is_signed_integer(dtype) && bits > ones / 2 ? bits | ~ones : bits;
}

float f16_to_float(uint16_t bits);
float bf16_to_float(uint16_t bits);

// Floats round once, to nearest even. Integers truncate and saturate, and NaN gives 0.
uint64_t encode_element(DType dtype, double value);
double decode_element(DType dtype, uint64_t bits);

}  // namespace aicsim::isa
