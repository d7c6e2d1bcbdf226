// Element-wise rows of more than one operation: extremes, rectifiers and multiply-adds.
#include "isa/simd/targets.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/compound.cpp"
#include <hwy/foreach_target.h>

#include "isa/simd/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::simd::HWY_NAMESPACE {
namespace {
#if AICSIM_TARGET_HAS_KERNELS

struct Larger {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return extreme_of<true>(a, b);
  }
};

struct Smaller {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return extreme_of<false>(a, b);
  }
};

struct Magnitude {
  template <class V>
  static HWY_INLINE V apply(V a) {
    return hn::Abs(a);
  }
};

struct Rectified {
  template <class V>
  static HWY_INLINE V apply(V a) {
    return hn::IfThenZeroElse(a <= constant_like(a, 0), a);
  }
};

struct RectifiedSum {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return Rectified::apply(a + b);
  }
};

struct Leaky {
  template <class V>
  static HWY_INLINE V apply(V a, V s) {
    return hn::IfThenElse(a >= constant_like(a, 0), a, a * s);
  }
};

struct Accumulated {
  template <class V>
  static HWY_INLINE V apply(V a, V b, V d) {
    return a * b + d;
  }
};

struct ScaledAndShifted {
  template <class V>
  static HWY_INLINE V apply(V a, V b, V d) {
    return a * d + b;
  }
};

void add_all(KernelList& kernels) {
  add_lanewise<kBinary, Larger, F16, F32, S32>(kernels, "vmax");
  add_lanewise<kBinary, Smaller, F16, F32, S32>(kernels, "vmin");
  add_lanewise<kScalar, Larger, F16, F32>(kernels, "vmaxs");
  add_lanewise<kScalar, Smaller, F16, F32>(kernels, "vmins");
  add_lanewise<kBinary, RectifiedSum, F16, F32>(kernels, "vaddrelu");
  add_lanewise<kScalar, Leaky, F16, F32>(kernels, "vlrelu");
  add_lanewise<kUnary, Magnitude, F16, F32>(kernels, "vabs");
  add_lanewise<kUnary, Rectified, F16, F32>(kernels, "vrelu");
  add_lanewise<kBinaryUpdate, Accumulated, F16, F32>(kernels, "vmla");
  add_lanewise<kScalarUpdate, Accumulated, F16, F32>(kernels, "vaxpy");
  add_lanewise<kBinaryUpdate, ScaledAndShifted, F16, F32>(kernels, "vmadd");
}

#else
[[maybe_unused]] void add_all(KernelList& /*kernels*/) {}
#endif
}  // namespace
}  // namespace aicsim::isa::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::simd::add_compound_kernels(int64_t target, KernelList& kernels) {
  AICSIM_ADD_KERNELS(add_all, target, kernels);
}
#endif
