#pragma once

#include "configs/chip.h"
#include "kernels/schedule/tile_plan.h"

namespace aicsim::kernels::schedule {

// Rough figures for ranking plans. No reported cycle comes from here.
struct PlanEstimate {
  double cycles = 0;
  double buffer_bytes = 0;  // if nothing shared an address
};

PlanEstimate estimate(const TiledFlow& tiled, const configs::Chip& chip);

}  // namespace aicsim::kernels::schedule
