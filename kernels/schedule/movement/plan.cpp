#include "kernels/schedule/movement/plan.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <set>

#include "isa/support/arithmetic.h"

namespace aicsim::kernels::movement {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

// About how much of an axis a tile should have, in multiples of `quantum` to keep bursts aligned.
struct Wish {
  int64_t extent = 1;
  int64_t quantum = 1;

  auto operator<=>(const Wish&) const = default;  // NOLINT(modernize-use-nullptr)

  // Evened out, so that the last tile is not much smaller than the others.
  int64_t within(int64_t whole) const {
    return std::min(whole, round_up(ceil_div(whole, ceil_div(whole, extent)), quantum));
  }
};
using Wishes = std::vector<Wish>;

struct Choice {
  std::vector<RegionPlan> plans;
  double cycles = kNever;
};

class TileSearch {
 public:
  TileSearch(const Region& region, const Setting& setting, double share)
      : setting_(setting), share_(share), plan_{region}, axes_(plan_.region.axes) {}

  Choice run() {
    std::vector<std::optional<size_t>> pickings{std::nullopt};
    if (const auto axis = pickable_axis()) pickings.emplace_back(axis);
    for (const auto& picked : pickings) {
      plan_.shape.picked_axis = picked;
      for (const Wishes& wishes : all_wishes()) {
        for (size_t lane = 0; lane < axes_.size(); ++lane) {
          if (is_padded(lane) || lane == picked || (plan_.region.is_fill() && lane > 0)) continue;
          if (lane == 0 || axes_[lane].from_stride == 1 || axes_[lane].to_stride == 1) {
            try_shape(wishes, lane, false);
          }
          if (!plan_.region.is_fill() && axes_[lane].extent > 1) try_shape(wishes, lane, true);
        }
      }
    }
    return std::move(best_);
  }

 private:
  bool is_padded(size_t axis) const { return axes_[axis].padded() != axes_[axis].extent; }

  std::optional<size_t> pickable_axis() const {
    const auto is_indexed = [](const Axis& axis) { return axis.index_stride != 0; };
    if (std::count_if(axes_.begin(), axes_.end(), is_indexed) != 1) return std::nullopt;
    const auto axis = std::find_if(axes_.begin(), axes_.end(), is_indexed);
    if (axis->from_stride != 0 || axis->padded() != axis->extent) return std::nullopt;
    return axis - axes_.begin();
  }

  // Widens a tile along one end's finest axes until it has about `units` of them.
  void grow(Wishes& wishes, int64_t Axis::*stride, int64_t units) const {
    std::vector<size_t> order(axes_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return axes_[a].*stride < axes_[b].*stride; });
    const int64_t line = setting_.chip->l2.line_bytes;
    for (const size_t i : order) {
      const int64_t step = axes_[i].*stride * setting_.unit.bytes;
      if (step == 0 || units <= 1) continue;
      Wish& wish = wishes[i];
      wish.extent = std::max(wish.extent, std::min(units, axes_[i].extent));
      for (int64_t alignment = kBlockBytes; alignment <= line; alignment *= 2) {
        const int64_t quantum = alignment / std::gcd(step, alignment);
        if (quantum <= wish.extent) wish.quantum = std::max(wish.quantum, quantum);
      }
      units /= axes_[i].padded();
    }
  }

  std::set<Wishes> all_wishes() const {
    Wishes least(axes_.size());
    least[0] = {setting_.element_units, setting_.element_units};
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (is_padded(i)) least[i].extent = axes_[i].extent;
    }
    const int64_t most = setting_.most_bytes / setting_.unit.bytes;
    std::set<Wishes> all;
    for (int64_t written = 1; written <= most; written = next_size(written)) {
      Wishes rows = least;
      grow(rows, &Axis::to_stride, written);
      for (int64_t read = 1; read <= most; read = next_size(read)) {
        Wishes wishes = rows;
        grow(wishes, &Axis::from_stride, read);
        int64_t units = 1;
        for (const Wish& wish : wishes) units *= wish.extent;
        if (units > most) break;
        all.insert(std::move(wishes));
      }
    }
    return all;
  }

  void try_shape(const Wishes& wishes, size_t lane, bool lanes_are_far) {
    TileShape& shape = plan_.shape;
    shape.extents.clear();
    for (size_t i = 0; i < axes_.size(); ++i)
      shape.extents.push_back(wishes[i].within(axes_[i].extent));
    const int64_t lanes = setting_.unit.lanes();
    shape.lane_axis = lane;
    shape.lanes_are_far = lanes_are_far;
    shape.depth = ceil_div(shape.extents[lane], lanes);
    if (lanes_are_far) {
      const Wish& wish = wishes[lane];
      shape.depth = wish.within(ceil_div(axes_[lane].extent, lanes));
      if (wish.extent >= wish.quantum) shape.depth = round_up(shape.depth, wish.quantum);
      shape.extents[lane] = std::min(axes_[lane].extent, shape.depth * lanes);
    }
    const int64_t units = plan_.tile_units();
    if (units > setting_.most_units || units * setting_.unit.bytes > setting_.most_bytes) return;

    std::vector<Side> destinations = sides_of(plan_.region, shape, End::Destination, setting_.unit);
    if (plan_.region.is_fill()) {
      plan_.destination = std::move(destinations.front());
      consider();
      return;
    }
    for (Side& source : sides_of(plan_.region, shape, End::Source, setting_.unit)) {
      if (!is_small(source)) continue;
      plan_.source = std::move(source);
      for (const Side& destination : destinations) {
        if (!is_small(destination)) continue;
        plan_.destination = destination;
        plan_.copy = cell_copy(plan_.region, shape, plan_.source, destination, setting_.unit);
        consider();
      }
    }
  }

  bool is_small(const Side& side) const {
    return side.transferred_blocks <= setting_.most_bytes / kBlockBytes;
  }

  void consider() {
    if (!plan_.is_possible(setting_)) return;
    const double cycles = estimate(plan_, setting_, share_).cycles;
    if (cycles < best_.cycles) best_ = {{plan_}, cycles};
  }

  const Setting& setting_;
  double share_;
  RegionPlan plan_;  // the one being tried
  const std::vector<Axis>& axes_;
  Choice best_;
};

// Cells are padded with one unit over and over.
bool can_pad_cells(const Setting& setting) {
  return std::rotl(setting.pad_pattern, 8 * static_cast<int>(setting.unit.bytes)) ==
         setting.pad_pattern;
}

Choice plan_region(const Region& region, const Setting& setting, int64_t all_written) {
  const auto padded = static_cast<size_t>(
      std::count_if(region.axes.begin(), region.axes.end(),
                    [](const Axis& axis) { return axis.padded() != axis.extent; }));
  Choice best;
  for (size_t kept = 0; kept <= (can_pad_cells(setting) ? padded : 0); ++kept) {
    Choice choice{.cycles = 0};
    for (const Region& part : peel_padding(region, kept)) {
      if (choice.cycles >= best.cycles) break;
      const double share = static_cast<double>(part.written()) / static_cast<double>(all_written);
      const Choice found = TileSearch(part, setting, share).run();
      choice.plans.insert(choice.plans.end(), found.plans.begin(), found.plans.end());
      choice.cycles += found.cycles;
    }
    if (choice.cycles < best.cycles) best = std::move(choice);
  }
  return best;
}

double planned_cycles(const std::vector<Region>& regions, Setting setting, int cores) {
  setting.cores = cores;
  double written = 0;
  for (const Region& region : regions) written += static_cast<double>(region.written());
  auto cycles = static_cast<double>(setting.chip->launch_overhead(cores));
  for (const RegionPlan& plan : plan_regions(regions, setting)) {
    cycles += estimate(plan, setting, static_cast<double>(plan.region.written()) / written).cycles;
  }
  return cycles;
}

}  // namespace

std::vector<RegionPlan> plan_regions(const std::vector<Region>& regions, const Setting& setting) {
  int64_t written = 0;
  for (const Region& region : regions) written += region.written();
  std::vector<RegionPlan> plans;
  double cycles = 0;
  for (const Region& region : regions) {
    const Choice choice = plan_region(region, setting, written);
    if (choice.plans.empty()) return {};
    plans.insert(plans.end(), choice.plans.begin(), choice.plans.end());
    cycles += choice.cycles;
  }
  const std::optional<RegionPlan> together = plan_together(regions, setting);
  if (together && estimate(*together, setting, 1).cycles < cycles) return {*together};
  return plans;
}

int64_t worthwhile_cores(const std::vector<Region>& regions, Setting setting) {
  setting.cores = 1;
  Estimate all;
  for (const RegionPlan& plan : plan_regions(regions, setting)) {
    const Estimate part = estimate(plan, setting, 1);
    all.core_cycles += part.core_cycles;
    all.memory_cycles += part.memory_cycles;
  }
  const configs::Chip& chip = *setting.chip;
  const auto cycles = [&](int cores) {
    const double on_cores = all.core_cycles / cores;
    return static_cast<double>(chip.launch_overhead(cores)) +
           std::max(on_cores, all.memory_cycles) + on_cores / 4;
  };
  int best = 1;
  for (int cores = 2; cores <= chip.vector_cores().count; ++cores) {
    if (cycles(cores) < cycles(best)) best = cores;
  }
  // More cores shift the balance from bursts to memory, and the tiles for those may need yet more.
  const int more = std::min(best * 3 / 2, chip.vector_cores().count);
  if (more == best) return best;
  return planned_cycles(regions, setting, more) < planned_cycles(regions, setting, best) ? more
                                                                                         : best;
}

}  // namespace aicsim::kernels::movement
