// Between GM and the tile of a region that a core is at.
#pragma once

#include <string>
#include <vector>

#include "kernels/ir/builder.h"
#include "kernels/schedule/movement/plan.h"

namespace aicsim::kernels::movement {

// By axis.
struct TilePlace {
  std::vector<ir::Expr> starts;
  std::vector<ir::Extent> extents;
};

// Tiles are numbered in the destination's order.
TilePlace locate_tile(ir::Builder& builder, const RegionPlan& plan, ir::Expr tile);

// The entry that an element of the region's indices names.
ir::Expr look_up(ir::Builder& builder, const Region& region, const ir::Expr& element);

// Loads the tile into `local`, or stores it from there.
void write_transfer(ir::Builder& builder, const RegionPlan& plan, Unit unit, const TilePlace& place,
                    End end, const std::string& local);

}  // namespace aicsim::kernels::movement
