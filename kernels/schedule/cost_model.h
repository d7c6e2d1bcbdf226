#pragma once

#include "configs/chip.h"
#include "kernels/schedule/step_costs.h"

namespace aicsim::kernels::schedule {

// Rough figures for ranking plans. No reported cycle comes from here.
struct PlanEstimate {
  double cycles = 0;
  double buffer_bytes = 0;  // if nothing shared an address
  double least_bytes = 0;   // however they are placed
};

PlanEstimate estimate(const TiledFlow& tiled, const StepCosts& costs, const configs::Chip& chip);

}  // namespace aicsim::kernels::schedule
