#include "kernels/schedule/plan_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

#include "isa/support/arithmetic.h"
#include "kernels/tiling_model.h"

namespace aicsim::kernels::schedule {
namespace {

using KnobValues = std::set<int64_t, std::greater<>>;

KnobValues descending_ladder(int64_t least, int64_t most) {
  const std::set<int64_t> values = ladder(least, most);
  return {values.begin(), values.end()};
}

// Whether a tile's store is over before the next tile is computed, so that the one after that can
// have its buffer from the start.
bool hides_its_stores(const StepCosts& costs) {
  const StepCost& step = costs.passes.empty() ? costs.outer : costs.passes.back().step;
  constexpr double kSlowedByOtherCores = 2;
  return step.vector >= kSlowedByOtherCores * step.store;
}

class PlanSearch {
 public:
  PlanSearch(Candidate start, const configs::Chip& chip, const Tiling& fixed,
             std::vector<Candidate>& found)
      : next_(std::move(start)),
        flow_(*next_.flow),
        packs_tiles_(next_.plan.packing == Packing::Tiles),
        chip_(chip),
        fixed_(fixed),
        row_multiple_(row_multiple(flow_)),
        found_(found),
        buffers_(*choices("buffers", {2}).begin()),
        cores_are_free_(!fixed.contains("cores")) {
    const int64_t cores = chip.vector_cores().count;
    core_counts_ = choices("cores", {cores, ceil_div(cores, 2), ceil_div(cores, 6), int64_t{1}});
    if (fixed.contains("split")) split_ = fixed.at("split");
  }

  void run() {
    const configs::CoreKind& core = chip_.vector_cores();
    // Every plan has at least one tile of at least two bytes an element going in, and one going
    // out.
    const int64_t largest_tile =
        std::min(core.buffers[index_of(Space::UB)].bytes / 4, padded_domain_elements());
    KnobValues tiles = descending_ladder(largest_tile / 64, largest_tile);
    tiles.insert(std::min(largest_tile, row_multiple_));
    if (flow_.extents.size() == 1) tiles = with_room_between(tiles);
    for (const AxisSet outer : outer_axis_choices()) {
      for (const int64_t tile : choices("tile", tiles)) {
        std::set<Shape> seen;
        for (const int64_t outer_tile : choices("outer_tile", outer_tiles(outer, tile))) {
          const Shape shape = tile_shape(outer, tile, outer_tile);
          if (!seen.insert(shape).second) continue;
          next_.tile = tile;
          next_.outer_tile = outer_tile;
          for (const Packing packing : packings(outer, shape)) {
            next_.plan = {.outer = outer, .tile = shape, .packing = packing};
            add_plans();
          }
        }
      }
    }
  }

 private:
  KnobValues choices(const std::string& knob, KnobValues otherwise) const {
    const auto given = fixed_.find(knob);
    return given != fixed_.end() ? KnobValues{given->second} : std::move(otherwise);
  }

  // Buffers that fill UB exactly cannot be moved out of each other's banks, which a long
  // computation feels.
  KnobValues with_room_between(const KnobValues& tiles) const {
    constexpr size_t kFewValues = 12;
    constexpr int64_t kLargeTile = 4096;
    if (flow_.values.size() <= kFewValues) return tiles;
    KnobValues smaller;
    for (const int64_t tile : tiles) {
      smaller.insert(tile >= kLargeTile && tile < flow_.extents[0] ? tile - kLargeTile / 16 : tile);
    }
    return smaller;
  }

  std::vector<Packing> packings(AxisSet outer, const Shape& tile) const {
    if (packs_tiles_) return {Packing::Tiles};
    const auto given = fixed_.find("pack");
    if (given != fixed_.end()) return {given->second == 0 ? Packing::None : Packing::Transfers};
    const TiledFlow tiled(flow_, {.outer = outer, .tile = tile, .packing = Packing::Transfers});
    const auto packs = [&](const Value& value) { return tiled.packs(value); };
    if (std::none_of(flow_.values.begin(), flow_.values.end(), packs)) return {Packing::None};
    return {Packing::None, Packing::Transfers};
  }

  int64_t padded_domain_elements() const {
    const int64_t row = flow_.extents.back();
    return flow_.elements(flow_.all_axes()) / row * round_up(row, row_multiple_);
  }

  std::set<AxisSet> outer_axis_choices() const {
    if (flow_.reduced != 0) return {flow_.all_axes() & ~flow_.reduced};
    std::set<AxisSet> sets;
    for (const Value& value : flow_.values) {
      if (value.varies != flow_.all_axes() && value.varies != 0) sets.insert(value.varies);
    }
    if (sets.empty()) sets.insert(0);
    return sets;
  }

  KnobValues outer_tiles(AxisSet outer, int64_t tile) const {
    const int64_t elements = flow_.elements(outer);
    KnobValues values = descending_ladder(1, std::min(elements, tile));
    // Those that give each core one outer tile, or each small group of cores.
    for (const int64_t cores : choices("cores", {chip_.vector_cores().count})) {
      for (int64_t group = 1; group <= std::min<int64_t>(cores, 4); ++group) {
        values.insert(std::min(tile, ceil_div(elements, cores / group)));
      }
    }
    return values;
  }

  // What a tile's extent is a multiple of, unless it is the whole axis.
  int64_t unit_of(size_t axis) const {
    const size_t last = flow_.extents.size() - 1;
    if (!packs_tiles_) return axis == last ? row_multiple_ : 1;
    const int64_t row = flow_.extents[last];
    if (axis == last) return row;
    return axis + 1 == last ? row_multiple_ / std::gcd(row, row_multiple_) : 1;
  }

  // Gives the axes as much of `budget` as they can take, innermost first. Returns what they took.
  int64_t fill(Shape& tile, AxisSet axes, int64_t budget) const {
    int64_t taken = 1;
    for (size_t axis = tile.size(); axis-- > 0;) {
      if (!contains(axes, axis)) continue;
      const int64_t whole = flow_.extents[axis];
      const int64_t unit = unit_of(axis);
      const int64_t room = std::max(budget / taken / unit, int64_t{1}) * unit;
      // Even out the tiles of an axis that other axes repeat, so that its tail is not a sliver.
      const int64_t even = round_up(ceil_div(whole, ceil_div(whole, room)), unit);
      tile[axis] = std::min(whole, tile.size() == 1 ? room : even);
      taken *= round_up(tile[axis], unit);
    }
    return taken;
  }

  Shape tile_shape(AxisSet outer, int64_t tile, int64_t outer_tile) const {
    Shape shape(flow_.extents.size(), 1);
    const int64_t outer_elements = fill(shape, outer, std::min(tile, outer_tile));
    fill(shape, flow_.all_axes() & ~outer, tile / outer_elements);
    return shape;
  }

  void add_plans() {
    TilePlan& plan = next_.plan;
    plan.buffers = buffers_;
    TiledFlow shaped(flow_, plan);
    std::optional<StepCosts> costs;
    const int64_t outer_tiles = shaped.tiles(plan.outer);
    const int64_t inner_tiles = shaped.tiles(shaped.inner_axes());
    for (const int64_t cores : core_counts_) {
      const int64_t most_split =
          flow_.reduced == 0 ? 1 : std::clamp(cores / outer_tiles, int64_t{1}, inner_tiles);
      for (const int64_t split : {split_.value_or(most_split), split_.value_or(1)}) {
        if (split > most_split) continue;
        const int64_t work = outer_tiles * (flow_.reduced == 0 ? inner_tiles : split);
        plan.cores = cores_are_free_ ? std::min(cores, work) : cores;
        plan.split = split;
        if (!found_.empty() && found_.back().plan == plan && found_.back().flow == next_.flow)
          continue;
        shaped.share_among(plan.cores, split);
        if (!costs || costs->depend_on_sharing) costs = step_costs(shaped, chip_);
        plan.works_in_outputs = buffers_ > 1 && hides_its_stores(*costs);
        next_.estimate = estimate(shaped, *costs, chip_);
        found_.push_back(next_);
      }
    }
  }

  Candidate next_;
  const Dataflow& flow_;
  bool packs_tiles_;
  const configs::Chip& chip_;
  const Tiling& fixed_;
  int64_t row_multiple_;
  std::vector<Candidate>& found_;
  int64_t buffers_;
  bool cores_are_free_;
  KnobValues core_counts_;
  std::optional<int64_t> split_;
};

}  // namespace

Tiling Candidate::tiling() const {
  return {{"cores", plan.cores},
          {"buffers", plan.buffers},
          {"tile", tile},
          {"outer_tile", outer_tile},
          {"split", plan.split},
          {"expand", expand},
          {"pack", static_cast<int64_t>(plan.packing)}};
}

std::vector<Candidate> rank_plans(const Dataflow& flow, const configs::Chip& chip,
                                  const Tiling& fixed) {
  std::vector<Candidate> found;
  const auto pack = fixed.find("pack");
  const bool asks_for_tiles =
      pack != fixed.end() && pack->second == static_cast<int64_t>(Packing::Tiles);
  for (const Packing packing : {Packing::Tiles, Packing::None}) {
    const bool packs_tiles = packing == Packing::Tiles;
    // A flow whose tiles cannot be packed makes do with its transfers.
    if (pack != fixed.end() && (packs_tiles ? !asks_for_tiles : !found.empty())) continue;
    size_t values = 0;
    for (const int64_t expand : {0, 1}) {
      if (fixed.contains("expand") && fixed.at("expand") != expand) continue;
      const auto expanded =
          std::make_shared<const Dataflow>(expand_broadcasts(flow, expand != 0, packs_tiles));
      if (packs_tiles && !can_pack_tiles(*expanded)) continue;
      if (std::exchange(values, expanded->values.size()) == expanded->values.size()) continue;
      PlanSearch({.flow = expanded, .plan = {.packing = packing}, .expand = expand}, chip, fixed,
                 found)
          .run();
    }
  }
  std::stable_sort(found.begin(), found.end(), [](const Candidate& a, const Candidate& b) {
    return a.estimate.cycles < b.estimate.cycles;
  });
  if (!found.empty()) return found;
  // Nothing else can rule a plan out.
  const int64_t split = fixed.at("split");
  throw KeyError(
      "tiling.split",
      flow.reduced == 0
          ? fmt::format("split is {}, but this computation has no reduction to split", split)
          : fmt::format(
                "split {0} needs {0} cores for each outer tile and at least {0} tiles along "
                "the reduced axes; use more cores, a larger outer_tile or a smaller tile",
                split));
}

}  // namespace aicsim::kernels::schedule
