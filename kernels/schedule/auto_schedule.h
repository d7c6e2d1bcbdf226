// From a computation in the DSL to programs. Nothing here knows an operator's name.
#pragma once

#include <string>
#include <vector>

#include "configs/chip.h"
#include "kernels/compiled.h"
#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::schedule {

struct Schedule {
  std::vector<Dataflow> kernels;      // in launch order
  std::vector<Workspace> workspaces;  // that carry reductions from one kernel to the next
  // In place of those, a computation with a product, whose launches depend on the chip.
  std::vector<Output> for_cube;
};

// One kernel, if the outputs share a domain and their reductions are over the same axes of it.
// Otherwise a kernel for each reduction, and then for the outputs.
Schedule auto_schedule(const std::vector<Output>& outputs);

// What `build` takes in its tiling. A computation with a product has cube::tiling_knobs instead.
std::vector<Knob> tiling_knobs(const configs::Chip& chip);

// Chooses the knobs that `tiling` leaves out, and runs the passes. Throws KeyError if those that it
// gives cannot be met.
Compiled build(const Schedule& schedule, const std::string& name, const configs::Chip& chip,
               const Tiling& tiling = {}, const IrObserver& observer = {});

}  // namespace aicsim::kernels::schedule
