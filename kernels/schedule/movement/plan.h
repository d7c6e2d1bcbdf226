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
  int64_t element_units = 1;  // 1 too if a unit is several elements
  uint64_t pad_pattern = 0;   // eight bytes of padding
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

  int64_t tiles() const;
  int64_t tile_units() const;
  int64_t buffer_bytes(int64_t buffers) const;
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

// The cores past which starting another costs more than it saves.
int64_t worthwhile_cores(const std::vector<Region>& regions, Setting setting);

}  // namespace aicsim::kernels::movement
