// Element-wise arithmetic.
#include "isa/simd/targets.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "isa/simd/lanewise-inl.h"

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

// These few do most of the work of most kernels.
template <const Form& kForm, class Op>
void add_hottest(KernelList& kernels, std::string_view row) {
  add_kernel(kernels, row, DType::Float32, lanewise_kernel<kForm, F32, F32, Op, true>);
  add_lanewise<kForm, Op, F16, S16, S32>(kernels, row);
}

void add_all(KernelList& kernels) {
  add_hottest<kBinary, Sum>(kernels, "vadd");
  add_hottest<kBinary, Difference>(kernels, "vsub");
  add_hottest<kBinary, Product>(kernels, "vmul");
  add_hottest<kScalar, Sum>(kernels, "vadds");
  add_hottest<kScalar, Product>(kernels, "vmuls");
  add_lanewise<kBinary, Quotient, F16, F32>(kernels, "vdiv");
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
