#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/jobs/job.h"

namespace aicsim::host {

// What a job launches, whether the compiler or the user wrote it.
struct Plan {
  std::vector<KernelLaunch> launches;
  std::vector<kernels::Workspace> workspaces;
  std::optional<std::string> algorithm;  // none for the user's own kernels
  kernels::Tiling tiling;
  std::optional<std::string> why_ai_cpu;  // if the operator runs there, and so has no launches

  bool on_ai_cpu() const { return why_ai_cpu.has_value(); }
  bool has_native_kernel() const;
};

// Compiles the job's operator, unless it has its own kernels. Throws InputError, also for an
// instruction that the chip lacks.
Plan make_plan(const Job& job, const kernels::IrObserver& observer = {});

// Throws InputError, without a place, if the operator could not be simulated to its end in days.
void check_cycles(const kernels::Operator& op, const kernels::OpCall& call,
                  const configs::Chip& chip);

// Not the compiler's work, so it may never end, or read what it has not written.
bool is_hand_written(const Job& job, const Plan& plan);
// Whether a launch has any right to store to it.
bool may_overwrite(const Job& job, const Plan& plan, const JobInput& input);

// What a device runs for this launch.
std::shared_ptr<const isa::Kernel> make_kernel(const KernelLaunch& launch);

}  // namespace aicsim::host
