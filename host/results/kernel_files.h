#pragma once

#include <string>
#include <string_view>

#include "host/runs/plan.h"

namespace aicsim::host {

inline constexpr std::string_view kAssemblyFile = "kernel.s";
inline constexpr std::string_view kKernelJobFile = "kernel.yaml";

// A plan in a form to edit and run.
struct KernelFiles {
  std::string assembly;
  // A job that runs the assembly beside it on the same tensors, and checks it the same way.
  std::string job;
};

KernelFiles make_kernel_files(const Job& job, const Plan& plan);

// Where kernel.yaml looks for one of the job's inputs that came from memory.
inline constexpr std::string_view kSavedInputsFolder = "inputs/";
std::string saved_input_name(const Job& job, const JobInput& input);

}  // namespace aicsim::host
