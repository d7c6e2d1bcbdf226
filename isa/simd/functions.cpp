// Elementary functions and conversions.
#include "isa/simd/targets.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/functions.cpp"
#include <hwy/foreach_target.h>

#include "isa/numerics/elementary.h"
#include "isa/simd/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::simd::HWY_NAMESPACE {
namespace {
#if AICSIM_TARGET_HAS_KERNELS

template <class V, size_t kTerms>
HWY_INLINE V polynomial(const std::array<float, kTerms>& series, V x) {
  V sum = constant_like(x, series[0]);
  HWY_UNROLL(8)
  for (size_t i = 1; i < kTerms; ++i) sum = sum * x + constant_like(x, series[i]);
  return sum;
}

// fixed_exp, step for step.
struct Exponential {
  template <class V>
  static HWY_INLINE V apply(V a) {
    const hn::DFromV<V> d;
    const hn::RebindToSigned<decltype(d)> di;
    const V x = hn::Clamp(a, hn::Set(d, kExpLowest), hn::Set(d, kExpHighest));
    const V shifted = x * hn::Set(d, kLog2E) + hn::Set(d, kWholeRounder);
    const V n = shifted - hn::Set(d, kWholeRounder);
    const V high = x - n * hn::Set(d, kLn2High);
    const V low = n * hn::Set(d, kLn2Low);
    const V r = high - low;
    const V near_one = hn::Set(d, 1.0F) + (high + (r * r * polynomial(kExpSeries, r) - low));
    const auto whole = hn::BitCast(di, shifted) - hn::BitCast(di, hn::Set(d, kWholeRounder));
    const auto half = hn::ShiftRight<1>(whole);
    const V first = hn::BitCast(d, hn::ShiftLeft<23>(half + hn::Set(di, 127)));
    const V second = hn::BitCast(d, hn::ShiftLeft<23>(whole - half + hn::Set(di, 127)));
    return hn::IfThenElse(hn::IsNaN(a), a, near_one * first * second);
  }
};

// fixed_ln, step for step.
struct Logarithm {
  template <class V>
  static HWY_INLINE V apply(V x) {
    const hn::DFromV<V> d;
    const hn::RebindToSigned<decltype(d)> di;
    const auto subnormal = x < hn::Set(d, std::numeric_limits<float>::min());
    const auto bits = hn::BitCast(di, hn::IfThenElse(subnormal, x * hn::Set(d, 0x1p23F), x)) -
                      hn::Set(di, kRootHalfBits);
    const V n = hn::ConvertTo(d, hn::ShiftRight<23>(bits)) -
                hn::IfThenElseZero(subnormal, hn::Set(d, 23.0F));
    const V f = hn::BitCast(d, hn::And(bits, hn::Set(di, 0x7FFFFF)) + hn::Set(di, kRootHalfBits)) -
                hn::Set(d, 1.0F);
    const V s = f / (hn::Set(d, 2.0F) + f);
    const V tail = s * s * polynomial(kLnSeries, s * s);
    const V half_square = hn::Set(d, 0.5F) * f * f;
    const V ln = n * hn::Set(d, kLn2High) +
                 (f - (half_square - (s * (half_square + tail) + n * hn::Set(d, kLn2Low))));
    const V infinity = hn::Set(d, std::numeric_limits<float>::infinity());
    const V outside = hn::IfThenElse(x == hn::Zero(d), hn::Neg(infinity), nan_like(x));
    return hn::IfThenElse(x > hn::Zero(d), hn::IfThenElse(x == infinity, x, ln), outside);
  }
};

struct SquareRoot {
  template <class V>
  static HWY_INLINE V apply(V a) {
    return hn::Sqrt(a);
  }
};

struct Unchanged {
  template <class V>
  static HWY_INLINE V apply(V a) {
    return a;
  }
};

template <Rounding kMode>
struct ToInteger {
  template <class V>
  static HWY_INLINE auto apply(V a) {
    a = hn::IfThenZeroElse(hn::IsNaN(a), a);
    if (kMode == Rounding::NearestEven) a = hn::Round(a);
    if (kMode == Rounding::Floor) a = hn::Floor(a);
    if (kMode == Rounding::Ceiling) a = hn::Ceil(a);
    return hn::ConvertTo(hn::RebindToSigned<hn::DFromV<V>>(), a);  // truncates and saturates
  }
};

struct ToFloat {
  template <class V>
  static HWY_INLINE auto apply(V a) {
    return hn::ConvertTo(hn::RebindToFloat<hn::DFromV<V>>(), a);
  }
};

template <class From>
void add_conversions_to_s32(KernelList& kernels, const std::string& row) {
  add_kernel(kernels, row + "r",
             lanewise_kernel<kUnary, From, S32, ToInteger<Rounding::NearestEven>>);
  add_kernel(kernels, row + "f", lanewise_kernel<kUnary, From, S32, ToInteger<Rounding::Floor>>);
  add_kernel(kernels, row + "c", lanewise_kernel<kUnary, From, S32, ToInteger<Rounding::Ceiling>>);
  add_kernel(kernels, row + "z", lanewise_kernel<kUnary, From, S32, ToInteger<Rounding::Truncate>>);
}

void add_all(KernelList& kernels) {
  add_lanewise<kUnary, Exponential, F16, F32>(kernels, "vexp");
  add_lanewise<kUnary, Logarithm, F16, F32>(kernels, "vln");
  add_lanewise<kUnary, SquareRoot, F16, F32>(kernels, "vsqrt");
  add_kernel(kernels, "vconv_f162f32", lanewise_kernel<kUnary, F16, F32, Unchanged, true>);
  add_kernel(kernels, "vconv_f322f16", lanewise_kernel<kUnary, F32, F16, Unchanged, true>);
  add_kernel(kernels, "vconv_f322f16r", lanewise_kernel<kUnary, F32, F16, Unchanged, true>);
  add_kernel(kernels, "vconv_bf162f32", lanewise_kernel<kUnary, BF16, F32, Unchanged>);
  add_kernel(kernels, "vconv_f322bf16r", lanewise_kernel<kUnary, F32, BF16, Unchanged>);
  add_kernel(kernels, "vconv_s322f32", lanewise_kernel<kUnary, S32, F32, ToFloat>);
  add_kernel(kernels, "vconv_s322f32r", lanewise_kernel<kUnary, S32, F32, ToFloat>);
  add_conversions_to_s32<F32>(kernels, "vconv_f322s32");
  add_conversions_to_s32<F16>(kernels, "vconv_f162s32");
}

#else
[[maybe_unused]] void add_all(KernelList& /*kernels*/) {}
#endif
}  // namespace
}  // namespace aicsim::isa::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::simd::add_function_kernels(int64_t target, KernelList& kernels) {
  AICSIM_ADD_KERNELS(add_all, target, kernels);
}
#endif
