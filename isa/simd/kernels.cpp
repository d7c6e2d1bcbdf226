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

std::vector<Target> supported_targets() {
  std::vector<Target> targets;
  for (const int64_t id : hwy::SupportedAndGeneratedTargets()) {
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
