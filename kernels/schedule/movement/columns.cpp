// Joins narrow columns into whole rows in UB, or cuts rows into them. Moved by itself, each column
// would take a short burst for every row.
#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/movement/plan.h"

namespace aicsim::kernels::movement {
namespace {

constexpr size_t kColumns = 0;
constexpr size_t kRows = 1;

// The rows that the regions make up at the end that is not `parted`.
std::optional<Region> whole_rows(const std::vector<Region>& regions, End parted) {
  const bool joins = parted == End::Source;
  const auto tensor = joins ? &Move::to : &Move::from;
  const auto offset = joins ? &Move::to_offset : &Move::from_offset;
  const auto stride = joins ? &Axis::to_stride : &Axis::from_stride;
  Region whole = regions.front();
  int64_t width = 0;
  for (const Region& region : regions) {
    if (region.axes.size() != 2 || region.is_fill() || region.lookup) return std::nullopt;
    const Axis& rows = region.axes[kRows];
    const bool is_next = region.*tensor == whole.*tensor && region.*offset == whole.*offset + width;
    const bool has_same_rows =
        rows.extent == whole.axes[kRows].extent && rows.*stride == whole.axes[kRows].*stride;
    const bool pads = region.written() != region.axes[kColumns].extent * rows.extent;
    if (!is_next || !has_same_rows || pads) return std::nullopt;
    width += region.axes[kColumns].extent;
  }
  whole.axes[kColumns].extent = width;
  return whole;
}

// Each lane has `depth` rows.
RegionPlan plan_rows(const Region& region, int64_t depth, End end, Unit unit) {
  RegionPlan plan{region};
  plan.shape = {.extents = {region.axes[kColumns].extent,
                            std::min(region.axes[kRows].extent, depth * unit.lanes())},
                .lane_axis = kRows,
                .depth = depth,
                .lanes_are_far = true};
  for (Side& side : sides_of(region, plan.shape, end, unit)) {
    if (side.lanes_are_bursts) plan.source = std::move(side);
  }
  plan.destination = plan.source;
  return plan;
}

RegionPlan plan_columns(const Region& whole, const std::vector<Region>& regions, End parted,
                        int64_t depth, Unit unit) {
  const bool joins = parted == End::Source;
  RegionPlan plan = plan_rows(whole, depth, joins ? End::Destination : End::Source, unit);
  plan.parted_end = parted;
  int64_t column = 0;
  for (const Region& region : regions) {
    RegionPlan& part = plan.parts.emplace_back(plan_rows(region, depth, parted, unit));
    (joins ? part.destination : part.source) = plan.source;
    part.copy = cell_copy(region, part.shape, part.source, part.destination, unit);
    part.copy.is_needed = true;
    (joins ? part.copy.to_offset : part.copy.from_offset) = column * unit.cell_blocks();
    column += region.axes[kColumns].extent;
  }
  return plan;
}

}  // namespace

std::optional<RegionPlan> plan_together(const std::vector<Region>& regions,
                                        const Setting& setting) {
  std::optional<RegionPlan> best;
  double least = 0;
  for (const End parted : {End::Source, End::Destination}) {
    const std::optional<Region> whole =
        regions.size() > 1 ? whole_rows(regions, parted) : std::nullopt;
    if (!whole) continue;
    const int64_t deepest = ceil_div(whole->axes[kRows].extent, setting.unit.lanes());
    for (int64_t depth = 1; depth < 2 * deepest; depth = next_size(depth)) {
      RegionPlan plan = plan_columns(*whole, regions, parted, depth, setting.unit);
      if (plan.tile_units() > setting.most_units || !plan.is_possible(setting)) break;
      const double cycles = estimate(plan, setting, 1).cycles;
      if (best && cycles >= least) continue;
      best = std::move(plan);
      least = cycles;
    }
  }
  return best;
}

}  // namespace aicsim::kernels::movement
