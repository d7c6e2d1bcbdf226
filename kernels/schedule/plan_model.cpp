#include "kernels/schedule/plan_model.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/tiling_model.h"

namespace aicsim::kernels::schedule {
namespace {

std::string describe_plan(const Candidate& candidate) {
  const TilePlan& plan = candidate.plan;
  const Dataflow& flow = *candidate.flow;
  const TiledFlow tiled(flow, plan);
  const bool packs =
      plan.packing == Packing::Tiles ||
      std::ranges::any_of(flow.values, [&](const Value& value) { return tiled.packs(value); });
  uint64_t work = 0;
  for (const Value& value : flow.values) {
    work = work * 1021 + static_cast<uint64_t>(value.op) * 31 + static_cast<uint64_t>(value.dtype);
  }
  return fmt::format("{:x}:{} {} {} {} {} {} {};", work, fmt::join(flow.extents, "x"), plan.cores,
                     plan.buffers, plan.split, plan.outer, fmt::join(plan.tile, "x"),
                     packs ? static_cast<int>(plan.packing) : 0);
}

class PlanModel final : public TilingModel {
 public:
  PlanModel(std::vector<Dataflow> flows, PlanRanking rank)
      : flows_(std::move(flows)), rank_(std::move(rank)) {}

  KnobChoices choices(const configs::Chip& chip) const override {
    constexpr double kSlowestOfInterest = 2;
    KnobChoices choices;
    for (const Dataflow& flow : flows_) {
      const std::vector<Candidate> ranked = rank_(flow, chip, {});
      for (const Candidate& candidate : ranked) {
        if (candidate.estimate.cycles > kSlowestOfInterest * ranked.front().estimate.cycles) break;
        for (const auto& [knob, value] : candidate.tiling()) choices[knob].insert(value);
      }
      // The best-looking plans may all be too large to fit.
      for (const Candidate& candidate : ranked) choices["tile"].insert(candidate.tile);
    }
    choices["cores"] = core_ladder(chip.vector_cores().count);
    choices["buffers"] = {1, 2, 3};
    choices["split"] = ladder(1, *choices["split"].rbegin());
    return choices;
  }

  Forecast forecast(const Tiling& tiling, const configs::Chip& chip) const override {
    Forecast forecast;
    int64_t most_elements = 0;
    for (const Dataflow& flow : flows_) {
      const std::vector<Candidate> ranked =
          rank_(flow, chip, knobs_for(flow, flows_.size() > 1, tiling));
      // Which of these is compiled depends on which fit.
      for (const Candidate& candidate : ranked) {
        const std::string plan = describe_plan(candidate);
        if (!forecast.kernel.ends_with(plan)) forecast.kernel += plan;
      }
      forecast.cycles += ranked.front().estimate.cycles;
      forecast.buffer_bytes = std::max(forecast.buffer_bytes, ranked.front().estimate.buffer_bytes);
      if (flow.elements(flow.all_axes()) > most_elements) {
        most_elements = flow.elements(flow.all_axes());
        forecast.tiling = ranked.front().tiling();
      }
    }
    return forecast;
  }

  void check_fits(const Tiling& tiling, const configs::Chip& chip) const override {
    for (const Dataflow& flow : flows_) {
      const Tiling fixed = knobs_for(flow, flows_.size() > 1, tiling);
      best_that_fits(rank_(flow, chip, fixed), chip, fixed);
    }
  }

 private:
  std::vector<Dataflow> flows_;
  PlanRanking rank_;
};

}  // namespace

std::shared_ptr<const TilingModel> plan_model(std::vector<Dataflow> flows, PlanRanking rank) {
  return std::make_shared<PlanModel>(std::move(flows), std::move(rank));
}

Tiling knobs_for(const Dataflow& flow, bool has_several, Tiling tiling) {
  if (has_several && flow.reduced == 0) tiling.erase("split");
  return tiling;
}

}  // namespace aicsim::kernels::schedule
