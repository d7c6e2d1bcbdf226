#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "kernels/passes/passes.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/cube/cube_schedule.h"
#include "kernels/schedule/loop_nest.h"
#include "kernels/schedule/plan_model.h"

namespace aicsim::kernels::schedule {
namespace {

// Names the knob that the user can change.
[[noreturn]] void refuse_overflow(const Candidate& smallest, const Tiling& fixed,
                                  const passes::BufferOverflow& overflow) {
  std::string key = "chip";
  for (const char* knob : {"split", "pack", "expand", "buffers", "outer_tile", "tile"}) {
    if (fixed.contains(knob)) key = fmt::format("tiling.{}", knob);
  }
  throw KeyError(key, fmt::format("with tile {} and buffers {}, {}", smallest.tile,
                                  smallest.plan.buffers, overflow.what()));
}

}  // namespace

// Only allocation can tell whether a plan fits. Each failure shows how much of a plan's buffers
// are live at once, which rules out most of the others without trying them.
Candidate best_that_fits(const std::vector<Candidate>& ranked, const configs::Chip& chip,
                         const Tiling& fixed) {
  const auto smallest = std::min_element(ranked.begin(), ranked.end(), [](auto& a, auto& b) {
    return a.estimate.buffer_bytes < b.estimate.buffer_bytes;
  });
  std::optional<passes::BufferOverflow> least_overflow;
  const auto capacity = static_cast<double>(chip.vector_cores().bytes_of(Space::UB));
  double limit = std::numeric_limits<double>::infinity();
  for (auto candidate = ranked.begin(); candidate != ranked.end(); ++candidate) {
    const bool is_too_large =
        candidate->estimate.buffer_bytes >= limit || candidate->estimate.least_bytes > capacity;
    if (is_too_large && candidate != smallest) continue;
    try {
      for (LoopNest& nest : write_loop_nests(TiledFlow(*candidate->flow, candidate->plan),
                                             chip.vector_cores(), "trial")) {
        passes::check_fits(std::move(nest.kernel), chip);
      }
      return *candidate;
    } catch (const passes::BufferOverflow& overflow) {
      if (candidate == smallest) least_overflow = overflow;
      const double share =
          static_cast<double>(overflow.available()) / static_cast<double>(overflow.needed());
      limit = candidate->estimate.buffer_bytes * std::min(1.0, 1.5 * share);
    }
  }
  refuse_overflow(*smallest, fixed, least_overflow.value());
}

std::vector<Knob> tiling_knobs(const configs::Chip& chip) {
  constexpr int64_t kMostElements = std::numeric_limits<int32_t>::max();
  const int64_t cores = chip.vector_cores().count;
  return {
      {"cores", "Cores to launch", 1, cores},
      {"buffers", "Copies of each tile that is loaded or stored; 1 is single buffering", 1, 4},
      {"tile", "The most elements in a tile", 1, kMostElements},
      {"outer_tile",
       "The most of a tile along the axes that a reduction keeps or a broadcast operand has, such "
       "as channels",
       1, kMostElements},
      {"split", "Cores that share the reduction of one outer tile", 1, cores},
      {"expand", "1 copies broadcast operands out to whole tiles: more room, fewer bank conflicts",
       0, 1},
      {"pack",
       "Keeps short rows end to end: 1 on their way in and out, for fewer bursts, and 2 throughout",
       0, 2},
  };
}

Compiled build(const Schedule& schedule, const std::string& name, const configs::Chip& chip,
               const Tiling& tiling, const IrObserver& observer) {
  if (!schedule.for_cube.empty())
    return cube::build(schedule.for_cube, name, chip, tiling, observer);
  Compiled compiled{.workspaces = schedule.workspaces, .model = plan_model(schedule.kernels)};
  const bool has_several = schedule.kernels.size() > 1;
  int64_t most_elements = 0;
  for (const Dataflow& flow : schedule.kernels) {
    const Tiling fixed = knobs_for(flow, has_several, tiling);
    const std::vector<Candidate> ranked = rank_plans(flow, chip, fixed);
    // Lowering shows whether a lone plan fits, and a trial before it would double the work.
    const Candidate chosen =
        ranked.size() == 1 ? ranked.front() : best_that_fits(ranked, chip, fixed);
    const std::string kernel =
        has_several ? fmt::format("{}_{}", name, compiled.launches.size()) : name;
    for (LoopNest& nest :
         write_loop_nests(TiledFlow(*chosen.flow, chosen.plan), chip.vector_cores(), kernel)) {
      try {
        compiled.launches.push_back({passes::lower(std::move(nest.kernel), chip, observer),
                                     static_cast<uint32_t>(nest.blocks), nest.arguments});
      } catch (const passes::BufferOverflow& overflow) {
        refuse_overflow(chosen, fixed, overflow);
      }
      compiled.workspaces.insert(compiled.workspaces.end(), nest.workspaces.begin(),
                                 nest.workspaces.end());
    }
    if (flow.elements(flow.all_axes()) > most_elements) {
      most_elements = flow.elements(flow.all_axes());
      compiled.tiling = chosen.tiling();
    }
  }
  return compiled;
}

}  // namespace aicsim::kernels::schedule
