#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/schedule/plan_search.h"

namespace aicsim::kernels::schedule {

// rank_plans(), or an algorithm's selection from it.
using PlanRanking =
    std::function<std::vector<Candidate>(const Dataflow&, const configs::Chip&, const Tiling&)>;

// The tuner's view of kernels that run one after another with the same knobs.
std::shared_ptr<const TilingModel> plan_model(std::vector<Dataflow> flows,
                                              PlanRanking rank = rank_plans);

// What one of several kernels takes of their knobs.
Tiling knobs_for(const Dataflow& flow, bool has_several, Tiling tiling);

}  // namespace aicsim::kernels::schedule
