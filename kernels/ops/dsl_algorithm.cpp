#include "kernels/ops/dsl_algorithm.h"

#include <algorithm>

#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/plan_model.h"

namespace aicsim::kernels::ops {
namespace {

using Computation = std::function<Outputs(const OpCall&)>;

enum class Residence : uint8_t { Resident, Streamed };

// One tile spans the reduced axes.
bool is_resident(const schedule::Candidate& candidate) {
  const schedule::TiledFlow tiled(*candidate.flow, candidate.plan);
  return tiled.tiles(tiled.flow().reduced) == 1;
}

// What is too small to cut up streams as one tile. Throws KeyError.
std::vector<schedule::Candidate> plans_of_kind(Residence residence, const schedule::Dataflow& flow,
                                               const configs::Chip& chip, const Tiling& fixed) {
  std::vector<schedule::Candidate> ranked = schedule::rank_plans(flow, chip, fixed);
  if (residence == Residence::Resident) {
    std::erase_if(ranked, std::not_fn(is_resident));
  } else if (!std::ranges::all_of(ranked, is_resident)) {
    std::erase_if(ranked, is_resident);
  }
  if (ranked.empty()) {
    throw KeyError(fixed.contains("outer_tile") ? "tiling.outer_tile" : "algorithm",
                   "the unified buffer cannot hold all that is reduced to one result");
  }
  return ranked;
}

// Throws KeyError if no plan of that kind fits.
schedule::Candidate best_plan(const schedule::Dataflow& flow, Residence residence,
                              const configs::Chip& chip, const Tiling& fixed) {
  const std::vector<schedule::Candidate> ranked = plans_of_kind(residence, flow, chip, fixed);
  // With nothing to fall back on, building it will say whether it fits.
  if (ranked.size() == 1 && fixed.contains("buffers") && fixed.contains("tile")) {
    return ranked.front();
  }
  try {
    return schedule::best_that_fits(ranked, chip, fixed);
  } catch (const KeyError&) {
    if (fixed.contains("buffers")) throw;
  }
  Tiling single = fixed;
  single["buffers"] = 1;
  return best_plan(flow, residence, chip, single);
}

bool can_be_resident(const schedule::Dataflow& flow, const configs::Chip& chip) {
  // A reduction's operand takes at least 32 bits an element, so this spares a search.
  const int64_t least_bytes = flow.elements(flow.reduced) * bytes_of(DType::Float32);
  if (least_bytes > chip.vector_cores().bytes_of(Space::UB)) return false;
  try {
    best_plan(flow, Residence::Resident, chip, {});
    return true;
  } catch (const KeyError&) {
    return false;
  }
}

schedule::Dataflow only_flow(const Computation& compute, const OpCall& call) {
  return schedule::auto_schedule(compute(call)).kernels.at(0);
}

Algorithm residence_algorithm(const std::string& kernel_name, const Computation& compute,
                              Residence residence) {
  return {.knobs = schedule::tiling_knobs,
          .compile =
              [=](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                  const IrObserver& observer) {
                const schedule::Schedule whole = schedule::auto_schedule(compute(call));
                const Tiling chosen =
                    best_plan(whole.kernels.at(0), residence, chip, tiling).tiling();
                Compiled compiled = schedule::build(whole, kernel_name, chip, chosen, observer);
                compiled.model =
                    schedule::plan_model(whole.kernels, std::bind_front(plans_of_kind, residence));
                if (residence == Residence::Resident) {
                  compiled.tiling.erase("tile");
                  compiled.tiling.erase("split");
                }
                return compiled;
              },
          .expression = [=](const OpCall& call, const configs::Chip&) { return compute(call); }};
}

}  // namespace

Algorithm dsl_algorithm(const std::string& kernel_name, const Computation& compute) {
  return {.name = "auto_schedule",
          .description = "Tiles that the scheduler derives from the operator's DSL",
          .knobs = schedule::tiling_knobs,
          .compile =
              [=](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                  const IrObserver& observer) {
                return schedule::build(schedule::auto_schedule(compute(call)), kernel_name, chip,
                                       tiling, observer);
              },
          .expression = [=](const OpCall& call, const configs::Chip&) { return compute(call); }};
}

Algorithm dsl_algorithm_in_steps(
    const std::string& kernel_name,
    const std::function<std::vector<Outputs>(const OpCall&)>& compute) {
  Algorithm algorithm = dsl_algorithm(kernel_name, {});
  algorithm.expression = nullptr;
  algorithm.compile = [=](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                          const IrObserver& observer) {
    Compiled all;
    for (const Outputs& outputs : compute(call)) {
      const bool is_first = all.launches.empty();
      const Compiled step = schedule::build(schedule::auto_schedule(outputs),
                                            kernel_name + "_" + std::to_string(all.launches.size()),
                                            chip, is_first ? tiling : Tiling{}, observer);
      all.launches.insert(all.launches.end(), step.launches.begin(), step.launches.end());
      all.workspaces.insert(all.workspaces.end(), step.workspaces.begin(), step.workspaces.end());
      if (!is_first) continue;
      all.tiling = step.tiling;
      all.model = step.model;
    }
    return all;
  };
  return algorithm;
}

std::vector<Algorithm> resident_and_streamed(const std::string& kernel_name,
                                             const Computation& compute) {
  Algorithm resident = residence_algorithm(kernel_name, compute, Residence::Resident);
  resident.name = "resident";
  resident.description = "Loads each channel once, and keeps it in the unified buffer";
  resident.knobs = [](const configs::Chip& chip) {
    std::vector<Knob> knobs = schedule::tiling_knobs(chip);
    std::erase_if(knobs,
                  [](const Knob& knob) { return knob.name == "tile" || knob.name == "split"; });
    return knobs;
  };
  resident.objection = [=](const OpCall& call,
                           const configs::Chip& chip) -> std::optional<std::string> {
    const schedule::Dataflow flow = only_flow(compute, call);
    if (flow.reduced == 0) return "nothing is reduced, so there is nothing to keep";
    if (!can_be_resident(flow, chip)) return "a channel does not fit the unified buffer";
    return std::nullopt;
  };
  // With few channels, streaming wins by sharing each among several cores.
  resident.is_preferred = [=](const OpCall& call, const configs::Chip& chip) {
    const schedule::Dataflow flow = only_flow(compute, call);
    return best_plan(flow, Residence::Resident, chip, {}).estimate.cycles <=
           best_plan(flow, Residence::Streamed, chip, {}).estimate.cycles;
  };

  Algorithm streamed = residence_algorithm(kernel_name, compute, Residence::Streamed);
  streamed.name = "streamed";
  streamed.description = "Reads the samples again in each pass; cores may share a channel";
  return {resident, streamed};
}

dsl::Tensor input_of(const OpCall& call, const std::string& name, const dsl::Where& where) {
  return dsl::placeholder(call.input(name).shape, call.input(name).dtype, name, where);
}

}  // namespace aicsim::kernels::ops
