#include "isa/simd/targets.h"

// After targets.h, which chooses what Highway builds.
#include <fmt/format.h>
#include <hwy/targets.h>

namespace aicsim::isa::simd {

void add_kernel(KernelList& kernels, std::string_view opcode, ExecuteFunction execute) {
  kernels.push_back({std::string(opcode), execute});
}

void add_kernel(KernelList& kernels, std::string_view row, DType dtype, ExecuteFunction execute) {
  add_kernel(kernels, fmt::format("{}.{}", row, suffix_of(dtype)), execute);
}

std::vector<int64_t> supported_target_ids() {
#if HWY_ARCH_X86_64
  // Asking Highway would load its library, which first spends 4 ms measuring the host's timer.
  std::vector<int64_t> ids;
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return ids;
  }
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    ids.push_back(HWY_AVX3);
  }
  ids.push_back(HWY_AVX2);
  return ids;
#else
  return hwy::SupportedAndGeneratedTargets();
#endif
}

std::vector<Target> supported_targets() {
  std::vector<Target> targets;
  for (const int64_t id : supported_target_ids()) {
    Target target{.name = hwy::TargetName(id), .narrow_sums = narrow_sums_for(id)};
    for (const auto add : {add_arithmetic_kernels, add_compound_kernels, add_function_kernels,
                           add_matrix_kernels, add_movement_kernels, add_reduction_kernels}) {
      add(id, target.kernels);
    }
    if (!target.kernels.empty()) targets.push_back(std::move(target));
  }
  return targets;
}

}  // namespace aicsim::isa::simd
