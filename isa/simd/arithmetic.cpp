// Element-wise arithmetic.
#include "isa/simd/targets.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "isa/simd/chunks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::simd::HWY_NAMESPACE {
namespace {
#if AICSIM_TARGET_HAS_KERNELS

struct Sum {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return a + b;
  }
};

struct Difference {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return a - b;
  }
};

struct Product {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return a * b;
  }
};

struct Quotient {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return a / b;
  }
};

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

struct BitwiseAnd {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return hn::And(a, b);
  }
};

struct BitwiseOr {
  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    return hn::Or(a, b);
  }
};

struct BitwiseNot {
  template <class V>
  static HWY_INLINE V apply(V a) {
    return hn::Not(a);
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

// These few do most of the work of most kernels.
template <const Form& kForm, class Op>
void add_hottest(KernelList& kernels, std::string_view row) {
  add_kernel(kernels, row, DType::Float32, lanewise_kernel<kForm, F32, F32, Op, true>);
  add_lanewise<kForm, Op, F16, S32>(kernels, row);
}

void add_all(KernelList& kernels) {
  add_hottest<kBinary, Sum>(kernels, "vadd");
  add_hottest<kBinary, Difference>(kernels, "vsub");
  add_hottest<kBinary, Product>(kernels, "vmul");
  add_hottest<kScalar, Sum>(kernels, "vadds");
  add_hottest<kScalar, Product>(kernels, "vmuls");
  add_lanewise<kBinary, Quotient, F16, F32>(kernels, "vdiv");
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
  for (const DType dtype : {DType::Int16, DType::UInt16}) {
    add_kernel(kernels, "vand", dtype, lanewise_kernel<kBinary, U16, U16, BitwiseAnd>);
    add_kernel(kernels, "vor", dtype, lanewise_kernel<kBinary, U16, U16, BitwiseOr>);
    add_kernel(kernels, "vnot", dtype, lanewise_kernel<kUnary, U16, U16, BitwiseNot>);
  }
}

#else
[[maybe_unused]] void add_all(KernelList& /*kernels*/) {}
#endif
}  // namespace
}  // namespace aicsim::isa::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::simd::add_arithmetic_kernels(int64_t target, KernelList& kernels) {
  AICSIM_ADD_KERNELS(add_all, target, kernels);
}
#endif
