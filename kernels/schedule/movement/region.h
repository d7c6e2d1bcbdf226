// Moves in the form that the planner takes.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/schedule/movement/movement.h"

namespace aicsim::kernels::movement {

// A move that counts in a kernel's units instead of elements. Its axes are merged, and sorted by
// their strides in the destination. The first has a stride of 1 on both sides, if need be with an
// extent of 1.
struct Region : Move {
  bool is_fill() const { return from.empty(); }  // it only writes the pad value
  int64_t written() const;
};

// The most bytes, up to `widest`, that the moves always keep together.
int64_t common_unit(const std::vector<Move>& moves, DType dtype, int64_t widest);

Region to_region(const Move& move, DType dtype, int64_t unit);

// Leaves the padding of the `kept` innermost padded axes where it is, and makes fills of the rest.
std::vector<Region> peel_padding(const Region& region, size_t kept);

}  // namespace aicsim::kernels::movement
