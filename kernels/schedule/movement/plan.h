// Chooses how to tile each region. No reported cycle comes from the estimates made here.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/schedule/movement/tile.h"

namespace aicsim::kernels::movement {

// What every region of a kernel must work with.
struct Setting {
  const configs::Chip* chip = nullptr;
  Unit unit;
  bool can_transpose = false;  // that unit
  int64_t element_units = 1;   // 1 too if a unit is several elements
  uint64_t pad_pattern = 0;    // eight bytes of padding
  int64_t cores = 1;
  int64_t buffers = 2;
  int64_t most_units = 0;  // in a tile
  int64_t most_bytes = 0;  // of UB
};

struct RegionPlan {
  Region region;
  TileShape shape;
  Side source;  // empty for a fill
  Side destination;
  CellCopy copy;
  // If there are any, they take this plan's place at one end: each has some columns of its rows.
  std::vector<RegionPlan> parts;
  End parted_end = End::Source;

  const Side& side(End end) const { return end == End::Source ? source : destination; }
  // Those whose tensors are transferred at that end.
  std::vector<const RegionPlan*> plans_at(End end) const;
  bool shares_cells() const { return parts.empty() && !copy.is_needed; }
  bool is_possible(const Setting& setting) const;
  int64_t tiles() const;
  int64_t tile_units() const;
};

struct Estimate {
  double cycles = 0;         // on the setting's cores
  double core_cycles = 0;    // summed over them
  double memory_cycles = 0;  // that HBM needs, however many cores there are
};

// `share` is this region's part of the kernel's work.
Estimate estimate(const RegionPlan& plan, const Setting& setting, double share);

// The cheapest plans for the regions, and for any fills that are better split off from them. Empty
// if not even the smallest tiles fit.
std::vector<RegionPlan> plan_regions(const std::vector<Region>& regions, const Setting& setting);

// One plan for regions that are columns of the same rows in their source or their destination, if
// they are, and a tile fits.
std::optional<RegionPlan> plan_together(const std::vector<Region>& regions, const Setting& setting);

// 1, 2, 3, 4, 6, 8, 12, ...
constexpr int64_t next_size(int64_t size) {
  return size == 1 ? 2 : size % 3 == 0 ? size / 3 * 4 : size / 2 * 3;
}

// The cores past which starting another costs more than it saves.
int64_t worthwhile_cores(const std::vector<Region>& regions, Setting setting);

}  // namespace aicsim::kernels::movement
