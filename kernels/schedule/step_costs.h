// What one tile of each loop of tile_plan.h costs one core, roughly.
#pragma once

#include <cstdint>
#include <vector>

#include "configs/chip.h"
#include "kernels/schedule/tile_plan.h"

namespace aicsim::kernels::schedule {

// Of computing some values once.
struct StepCost {
  double load_bytes = 0;
  double store_bytes = 0;
  double load = 0;  // cycles of each pipe
  double vector = 0;
  double store = 0;
  double buffer_bytes = 0;
  double slot_bytes = 0;  // at least, that a loop holds for each of its stages

  double serial() const { return load + vector + store; }
};

// A loop over the inner tiles.
struct PassCost {
  Stage stage;
  StepCost step;
  int64_t reductions = 0;
  double accumulator_bytes = 0;
  double result_bytes = 0;  // of the reductions
  double finishing = 0;     // cycles to clear and fold the accumulators
};

struct StepCosts {
  StepCost preamble;
  StepCost outer;
  std::vector<PassCost> passes;
  double scratch_bytes = 0;  // the most that one step of packing needs
  // If not, they hold for any cores and split.
  bool depend_on_sharing = false;
};

StepCosts step_costs(const TiledFlow& tiled, const configs::Chip& chip);

}  // namespace aicsim::kernels::schedule
