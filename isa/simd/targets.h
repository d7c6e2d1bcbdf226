// Which of Highway's targets are built. Include this before any of Highway's headers.
#pragma once

// SSE has no exact f16 conversions, SVE has no fixed width, and each target adds to the build.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

// Whether the target now being compiled has kernels. Highway always adds an emulated one.
#define AICSIM_TARGET_HAS_KERNELS \
  (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || (HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64))

// `target`'s version of a function, or null.
#define AICSIM_VERSION_FOR(function, target)             \
  version_for<decltype(&HWY_STATIC_DISPATCH(function))>( \
      target, HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_NEON(function))

// Calls `target`'s version of a function that adds kernels.
#define AICSIM_ADD_KERNELS(function, target, kernels) \
  add_with(AICSIM_VERSION_FOR(function, target), kernels)

#include <hwy/detect_targets.h>

#include "isa/simd/kernels.h"

namespace aicsim::isa::simd {

template <class Function>
Function version_for(int64_t target, Function avx3, Function avx2, Function neon) {
  return target == HWY_AVX3   ? avx3
         : target == HWY_AVX2 ? avx2
         : target == HWY_NEON ? neon
                              : nullptr;
}

inline void add_with(void (*add)(KernelList&), KernelList& kernels) {
  if (add != nullptr) add(kernels);
}

// Names a kernel by its row and type: "vadd.f32".
void add_kernel(KernelList& kernels, std::string_view row, DType dtype, ExecuteFunction execute);
void add_kernel(KernelList& kernels, std::string_view opcode, ExecuteFunction execute);

}  // namespace aicsim::isa::simd
