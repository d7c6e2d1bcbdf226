#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/checkers/region.h"

namespace aicsim::sim {

struct SweptRegion {
  const Region* region;
  bool is_written;
};

// For each region, the others that share a byte with it, leaving out pairs that are both only read.
// The regions must be in the order of their bases.
std::vector<std::vector<uint32_t>> find_overlaps(std::span<const SweptRegion> regions);

}  // namespace aicsim::sim
