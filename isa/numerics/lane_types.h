// The element types as instructions compute with them. Each has raw `Bits` and a wider `Value` to
// work in. `store` rounds the result of arithmetic and `convert` that of a conversion, both as the
// CTRL register says.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "isa/core_state.h"
#include "isa/element.h"
#include "isa/numerics/rounding.h"

namespace aicsim::isa {

struct F32 {
  using Bits = uint32_t;
  using Value = float;
  static constexpr DType kType = DType::Float32;

  static float load(uint64_t bits) { return std::bit_cast<float>(static_cast<Bits>(bits)); }
  static Bits store(float value, uint64_t /*ctrl*/ = 0) {
    return std::isnan(value) ? kF32Nan : std::bit_cast<Bits>(value);
  }
  static Bits convert(float value, Rounding, uint64_t) { return store(value); }
  static Bits convert(int64_t value, Rounding mode, uint64_t) {
    return round_to_float(kType, value, mode);
  }
};

// An f32 has over twice the precision of these, so rounding + - x / or sqrt to f32 and then again
// gives the correctly rounded result.
template <DType kDType, uint16_t kInfinity, float (*kWiden)(uint16_t)>
struct ShortFloat {
  using Bits = uint16_t;
  using Value = float;
  static constexpr DType kType = kDType;

  static float load(uint64_t bits) { return kWiden(static_cast<Bits>(bits)); }
  static Bits store(float value, uint64_t ctrl) {
    return convert(value, Rounding::NearestEven, ctrl);
  }
  template <class Number>
  static Bits convert(Number value, Rounding mode, uint64_t ctrl) {
    const auto bits = static_cast<Bits>(round_to_float(kType, value, mode));
    const int magnitude = bits & 0x7FFF;
    if ((ctrl & kCtrlKeepInfinity) != 0 || magnitude < kInfinity) return bits;
    return static_cast<Bits>(magnitude == kInfinity ? bits - 1 : 0);
  }
};

using F16 = ShortFloat<DType::Float16, 0x7C00, f16_to_float>;
using BF16 = ShortFloat<DType::BFloat16, 0x7F80, bf16_to_float>;

template <DType kDType, class Storage>
struct IntegerLane {
  using Bits = Storage;
  using Value = int64_t;
  static constexpr DType kType = kDType;
  static constexpr int kSpare = 64 - bits_of(kType);
  static constexpr bool kSigned = is_signed_integer(kType);
  static constexpr auto kMax = static_cast<int64_t>(UINT64_MAX >> (kSpare + (kSigned ? 1 : 0)));
  static constexpr int64_t kMin = kSigned ? -kMax - 1 : 0;

  static int64_t load(uint64_t bits) {
    return kSigned ? static_cast<int64_t>(bits << kSpare) >> kSpare
                   : static_cast<int64_t>(bits) & kMax;
  }
  static Bits store(int64_t value, uint64_t ctrl) {
    return narrow(value, (ctrl & kCtrlSaturateIntegers) != 0);
  }
  static Bits convert(int64_t value, Rounding, uint64_t ctrl) {
    return narrow(value, (ctrl & kCtrlWrapConversions) == 0);
  }
  static Bits convert(float value, Rounding mode, uint64_t ctrl) {
    if (std::isnan(value)) return 0;
    const double whole = round_to_whole(value, mode);
    if (std::fabs(whole) < 0x1p63) return convert(static_cast<int64_t>(whole), mode, ctrl);
    if ((ctrl & kCtrlWrapConversions) == 0 || std::isinf(whole)) {
      return narrow(whole < 0 ? kMin : kMax, false);
    }
    const auto low = static_cast<uint64_t>(std::fmod(std::fabs(whole), 0x1p64));
    return narrow(static_cast<int64_t>(whole < 0 ? 0 - low : low), false);
  }
  static Bits narrow(int64_t value, bool saturate) {
    const auto bits = static_cast<uint64_t>(saturate ? std::clamp(value, kMin, kMax) : value);
    return static_cast<Bits>(bits & (UINT64_MAX >> kSpare));
  }
};

using S4 = IntegerLane<DType::Int4, uint8_t>;
using S8 = IntegerLane<DType::Int8, uint8_t>;
using U8 = IntegerLane<DType::UInt8, uint8_t>;
using S16 = IntegerLane<DType::Int16, uint16_t>;
using U16 = IntegerLane<DType::UInt16, uint16_t>;
using S32 = IntegerLane<DType::Int32, uint32_t>;
using U32 = IntegerLane<DType::UInt32, uint32_t>;
using S64 = IntegerLane<DType::Int64, uint64_t>;

// These propagate NaN, and put -0 below +0.
inline float larger(float a, float b) {
  if (a == b) return std::signbit(a) ? b : a;
  return a > b || std::isnan(a) ? a : b;
}
inline float smaller(float a, float b) { return -larger(-a, -b); }
inline int64_t larger(int64_t a, int64_t b) { return std::max(a, b); }
inline int64_t smaller(int64_t a, int64_t b) { return std::min(a, b); }

template <class Value>
Value relu(Value a) {
  return larger(a, Value{0});
}

}  // namespace aicsim::isa
