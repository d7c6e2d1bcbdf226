// Public header. The scalar types and functions of Ascend C, and its constants.
#pragma once

#include <ascend_c/dialect.h>

#include <tuple>

namespace aicsim::ascendc {

// A 16-bit float. Arithmetic between two of a kind rounds to that kind, and any other is in float.
template <int kFractionBits>
struct ShortFloat {
  uint16_t val;

  ShortFloat() = default;
  template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
  constexpr ShortFloat(T number) : val(rounded(static_cast<double>(number))) {}
  template <int kOther>
  constexpr ShortFloat(ShortFloat<kOther> other) : val(rounded(other.ToFloat())) {}

  constexpr operator float() const { return ToFloat(); }
  constexpr float ToFloat() const {
    if constexpr (kFractionBits == 7) return __builtin_bit_cast(float, uint32_t{val} << 16);
    const uint32_t sign = (val & 0x8000U) << 16;
    const uint32_t rest = val & 0x7FFFU;
    const uint32_t magnitude =
        rest >= 0x7C00  ? rest << 13 | 0x7F800000U
        : rest >= 0x400 ? (rest << 13) + (112U << 23)
                        : __builtin_bit_cast(uint32_t, static_cast<float>(rest) * 0x1p-24F);
    return __builtin_bit_cast(float, sign | magnitude);
  }

  constexpr ShortFloat operator-() const { return -ToFloat(); }
  constexpr ShortFloat& operator+=(double other) { return *this = ToFloat() + other; }
  constexpr ShortFloat& operator-=(double other) { return *this = ToFloat() - other; }
  constexpr ShortFloat& operator*=(double other) { return *this = ToFloat() * other; }
  constexpr ShortFloat& operator/=(double other) { return *this = ToFloat() / other; }
  constexpr ShortFloat& operator++() { return *this += 1; }
  constexpr ShortFloat& operator--() { return *this -= 1; }
  constexpr ShortFloat operator++(int) {
    const ShortFloat before = *this;
    return ++*this, before;
  }
  constexpr ShortFloat operator--(int) {
    const ShortFloat before = *this;
    return --*this, before;
  }

 private:
  // To nearest even.
  static constexpr uint16_t rounded(double number) {
    constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
    constexpr uint64_t kInfinity = 0x7FFF >> kFractionBits << kFractionBits;
    constexpr uint64_t kOne = 1;
    const auto bits = __builtin_bit_cast(uint64_t, number);
    const auto sign = static_cast<uint16_t>(bits >> 63 << 15);
    if (number != number) return static_cast<uint16_t>(kInfinity | kOne << (kFractionBits - 1));
    const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023 + kBias;
    const int dropped = 52 - kFractionBits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 54) return sign;
    const uint64_t digits = (bits & ((kOne << 52) - 1)) | kOne << 52;
    const uint64_t kept =
        (digits + (kOne << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    const uint64_t magnitude =
        kept + (exponent < 1 ? 0 : static_cast<uint64_t>(exponent - 1) << kFractionBits);
    return static_cast<uint16_t>(sign | (magnitude < kInfinity ? magnitude : kInfinity));
  }
};

template <int kBits>
constexpr ShortFloat<kBits> operator+(ShortFloat<kBits> a, ShortFloat<kBits> b) {
  return a += b;
}
template <int kBits>
constexpr ShortFloat<kBits> operator-(ShortFloat<kBits> a, ShortFloat<kBits> b) {
  return a -= b;
}
template <int kBits>
constexpr ShortFloat<kBits> operator*(ShortFloat<kBits> a, ShortFloat<kBits> b) {
  return a *= b;
}
template <int kBits>
constexpr ShortFloat<kBits> operator/(ShortFloat<kBits> a, ShortFloat<kBits> b) {
  return a /= b;
}

}  // namespace aicsim::ascendc

using half = ::aicsim::ascendc::ShortFloat<10>;
using bfloat16_t = ::aicsim::ascendc::ShortFloat<7>;
using float16_t = half;
using float32_t = float;

namespace AscendC {

// In a tensor, two of these share a byte.
struct int4b_t {
  int8_t storage;

  int4b_t() = default;
  constexpr int4b_t(int value) : storage(static_cast<int8_t>(((value & 15) ^ 8) - 8)) {}
  constexpr operator int() const { return storage; }
};

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
};

constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint16_t DEFAULT_DATA_COPY_NBURST = 1;
constexpr uint16_t DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr int32_t BLOCK_CUBE = 16;
constexpr int32_t CUBE_MAX_SIZE = 256;
constexpr int32_t DEFAULT_C0_SIZE = 32;
constexpr int32_t BYTE_PER_FRACTAL = 512;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr int32_t B8_DATA_NUM_PER_BLOCK = 32;
constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t B8_BYTE_SIZE = 1;
constexpr uint32_t B16_BYTE_SIZE = 2;
constexpr uint32_t B32_BYTE_SIZE = 4;
constexpr uint32_t B64_BYTE_SIZE = 8;
constexpr uint8_t ONE_BLK_HALF_NUM = 16;
constexpr uint8_t ONE_BLK_FLOAT_NUM = 8;
constexpr uint8_t ONE_REPEAT_HALF_SIZE = 128;
constexpr uint8_t ONE_REPEAT_FLOAT_SIZE = 64;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;
constexpr uint32_t CACHE_LINE_SIZE = 64;
constexpr uint64_t FULL_MASK = ~uint64_t{0};
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
constexpr uint64_t RESERVED_WORKSPACE = lowering::kSystemWorkspaceBytes;
// Those of __NPU_ARCH__ 2201, which kernels need as constants. The chip file's sizes are what
// count.
constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024;
constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = 184 * 1024;
constexpr uint32_t TMP_UB_OFFSET = 184 * 1024;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024 - 128;
constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024;
constexpr uint32_t TOTAL_L0B_SIZE = 64 * 1024;
constexpr uint32_t TOTAL_L0C_SIZE = 128 * 1024;

using TrueType = std::true_type;
using FalseType = std::false_type;

template <class A, class B>
struct IsSameType : std::is_same<A, B> {};
template <bool kCondition, class A, class B>
using Conditional = std::conditional<kCondition, A, B>;
template <class T>
using PrimT = T;
template <class T, class... Types>
constexpr bool SupportType() {
  return (std::is_same_v<T, Types> || ...);
}

namespace Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_pointer,
    std::add_pointer_t, std::add_volatile, std::add_volatile_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t,
    std::bool_constant, std::conditional, std::conditional_t, std::decay, std::decay_t,
    std::enable_if, std::enable_if_t, std::false_type, std::integral_constant, std::is_array,
    std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_const, std::is_const_v,
    std::is_convertible, std::is_convertible_v, std::is_integral, std::is_integral_v,
    std::is_pointer, std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_same,
    std::is_same_v, std::is_void, std::is_void_v, std::remove_const, std::remove_const_t,
    std::remove_cv, std::remove_cv_t, std::remove_pointer, std::remove_pointer_t,
    std::remove_reference, std::remove_reference_t, std::remove_volatile, std::remove_volatile_t,
    std::true_type;
using std::forward, std::get, std::make_tuple, std::move, std::tuple, std::tuple_element,
    std::tuple_size, std::tuple_size_v;

template <class T>
struct is_floating_point
    : bool_constant<SupportType<remove_cv_t<T>, half, bfloat16_t, float, double, long double>()> {};
template <class T>
constexpr bool is_floating_point_v = is_floating_point<T>::value;
template <class T, class... Types>
constexpr bool is_one_of_v = SupportType<T, Types...>();

template <class A, class B>
constexpr A min(const A& a, const B& b) {
  return a < static_cast<A>(b) ? a : static_cast<A>(b);
}
template <class A, class B>
constexpr A max(const A& a, const B& b) {
  return a > static_cast<A>(b) ? a : static_cast<A>(b);
}
template <class A, class B>
constexpr auto ceil_div(const A& a, const B& b) {
  return (a + b - 1) / b;
}
template <class A, class B>
constexpr auto ceil_align(const A& a, const B& b) {
  return ceil_div(a, b) * b;
}

}  // namespace Std

namespace lowering {

// A parameter of this type takes no part in deduction.
template <class T>
using Given = typename std::enable_if<true, T>::type;

// What the instructions know nothing of counts as unsigned bits.
template <class Qualified>
constexpr Type type_of() {
  using T = std::remove_cv_t<Qualified>;
  constexpr bool kSigned = std::is_signed_v<T>;
  if constexpr (std::is_same_v<T, half>) return Type::F16;
  if constexpr (std::is_same_v<T, bfloat16_t>) return Type::BF16;
  if constexpr (std::is_same_v<T, float>) return Type::F32;
  if constexpr (std::is_same_v<T, double>) return Type::F64;
  if constexpr (std::is_same_v<T, int4b_t>) return Type::S4;
  if constexpr (sizeof(T) == 1) return kSigned ? Type::S8 : Type::U8;
  if constexpr (sizeof(T) == 2) return kSigned ? Type::S16 : Type::U16;
  if constexpr (sizeof(T) == 4) return kSigned ? Type::S32 : Type::U32;
  return kSigned ? Type::S64 : Type::U64;
}
template <class T>
constexpr Type kType = type_of<T>();

template <class T>
constexpr int64_t bytes_in(int64_t elements) {
  return std::is_same_v<T, int4b_t> ? elements / 2 : elements * static_cast<int64_t>(sizeof(T));
}
template <class T>
constexpr int64_t elements_in(int64_t bytes) {
  return std::is_same_v<T, int4b_t> ? bytes * 2 : bytes / static_cast<int64_t>(sizeof(T));
}
template <class T>
constexpr int32_t kPerBlock = static_cast<int32_t>(elements_in<T>(ONE_BLK_SIZE));
template <class T>
constexpr int32_t kPerRepeat = static_cast<int32_t>(elements_in<T>(ONE_REPEAT_BYTE_SIZE));

constexpr int64_t pieces(int64_t amount, int64_t size) { return (amount + size - 1) / size; }
constexpr int64_t padded(int64_t amount, int64_t size) { return pieces(amount, size) * size; }
constexpr int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

template <class T>
uint64_t bits_of(const T& value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T) < sizeof bits ? sizeof(T) : sizeof bits);
  return bits;
}
template <class T>
T from_bits(uint64_t bits) {
  std::remove_cv_t<T> value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

inline double rounded(double value, RoundMode mode) {
  switch (mode) {
    case RoundMode::CAST_FLOOR:
      return __builtin_floor(value);
    case RoundMode::CAST_CEIL:
      return __builtin_ceil(value);
    case RoundMode::CAST_ROUND:
      return __builtin_round(value);
    case RoundMode::CAST_TRUNC:
      return __builtin_trunc(value);
    default:
      return __builtin_rint(value);
  }
}

}  // namespace lowering

// Not templates, so that a kernel's own functions of these names win.
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return (a + b - 1) / b * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

template <class T>
constexpr float ToFloat(const T& value) {
  return static_cast<float>(value);
}
constexpr bfloat16_t ToBfloat16(float value) { return value; }

template <class From, class To, RoundMode kMode>
To ScalarCast(From value) {
  if constexpr (std::is_integral_v<To>) {
    constexpr double kLimit = 2147483647;
    const double whole = lowering::rounded(value, kMode);
    return static_cast<To>(whole != whole    ? 0
                           : whole > kLimit  ? kLimit
                           : whole < -kLimit ? -kLimit - 1
                                             : whole);
  } else {
    static_assert(kMode == RoundMode::CAST_ODD || kMode <= RoundMode::CAST_RINT,
                  "ScalarCast to a float rounds to nearest even or to odd");
    To result = value;
    if constexpr (kMode == RoundMode::CAST_ODD && sizeof(To) == 2) {
      const float nearest = result;
      if (nearest != value && value == value && result.val % 2 == 0) {
        result.val += __builtin_fabsf(nearest) < __builtin_fabsf(value) ? 1 : -1;
      }
    }
    return result;
  }
}

template <int kBit>
int64_t ScalarGetCountOfValue(uint64_t value) {
  return __builtin_popcountll(kBit != 0 ? value : ~value);
}
template <int kBit>
int64_t ScalarGetSFFValue(uint64_t value) {
  return __builtin_ffsll(static_cast<long long>(kBit != 0 ? value : ~value)) - 1;
}
inline int64_t ScalarCountLeadingZero(uint64_t value) {
  return value == 0 ? 64 : __builtin_clzll(value);
}
inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}
template <class T>
constexpr T GetScalarBitcodeValue(T value) {
  return value;
}
template <class From, class To>
To GetScalarBitcodeValue(From value) {
  return lowering::from_bits<To>(lowering::bits_of(value));
}

}  // namespace AscendC

using AscendC::int4b_t;

namespace aicsim::ascendc {

template <class A, class B>
using Common = typename std::conditional_t<std::is_same_v<A, B>, std::enable_if<true, A>,
                                           std::enable_if<true, decltype(A() + B())>>::type;

}  // namespace aicsim::ascendc

// The device's built-in functions. The empty pack makes any other function of the name a better
// match, whether the standard library's or the kernel's own.
namespace aicsim::ascendc::built_in {

template <class A, class B, class... None>
constexpr Common<A, B> min(A a, B b, None...) {
  return static_cast<Common<A, B>>(b) < static_cast<Common<A, B>>(a) ? static_cast<Common<A, B>>(b)
                                                                     : static_cast<Common<A, B>>(a);
}
template <class A, class B, class... None>
constexpr Common<A, B> max(A a, B b, None...) {
  return static_cast<Common<A, B>>(a) < static_cast<Common<A, B>>(b) ? static_cast<Common<A, B>>(b)
                                                                     : static_cast<Common<A, B>>(a);
}
template <class T, class... None>
constexpr auto abs(T value, None...) -> decltype(-value, T()) {
  return value < T(0) ? T(-value) : value;
}
template <class T, class... None>
auto sqrt(T value, None...) -> decltype(value * 1.0F) {
  return static_cast<decltype(value * 1.0F)>(__builtin_sqrt(value));
}

}  // namespace aicsim::ascendc::built_in

using namespace ::aicsim::ascendc::built_in;
