#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "memory/region.h"

namespace aicsim::memory {

struct SweptRegion {
  const Region* region;
  bool is_written;
};

// Calls `visit` with the indices of each two regions that share a byte, unless both are only read,
// until it returns true. Returns whether it did. The regions must be in the order of their bases.
bool any_overlap(std::span<const SweptRegion> regions,
                 const std::function<bool(uint32_t, uint32_t)>& visit);

// The same pairs, as the others of each region.
std::vector<std::vector<uint32_t>> find_overlaps(std::span<const SweptRegion> regions);

}  // namespace aicsim::memory
