#pragma once

#include <memory>
#include <vector>

#include "configs/chip.h"
#include "kernels/compiled.h"
#include "kernels/schedule/cost_model.h"

namespace aicsim::kernels::schedule {

struct Candidate {
  std::shared_ptr<const Dataflow> flow;  // with its broadcasts expanded
  TilePlan plan;
  PlanEstimate estimate;
  // The knobs that the plan does not show.
  int64_t expand = 0;
  int64_t tile = 0;
  int64_t outer_tile = 0;

  // The knobs that give this plan.
  Tiling tiling() const;
};

// The plans that agree with the knobs in `fixed`, likely fastest first. They may not fit the
// unified buffer. Throws KeyError if there is none.
std::vector<Candidate> rank_plans(const Dataflow& flow, const configs::Chip& chip,
                                  const Tiling& fixed);

// The first of those that fits. Throws KeyError if none does.
Candidate best_that_fits(const std::vector<Candidate>& ranked, const configs::Chip& chip,
                         const Tiling& fixed);

}  // namespace aicsim::kernels::schedule
