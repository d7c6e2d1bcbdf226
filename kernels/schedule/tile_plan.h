// How a domain is cut into tiles and loops, and what follows from that for each value.
//
//   values that are the same in every tile
//   for each of this core's tiles of the outer axes:
//     for each stage:
//       values that do not change along the inner axes
//       for each of this core's tiles of the inner axes:
//         all other values, and the sums that the next stage needs
//
// With reductions, the inner axes are the reduced ones. Without, they are those along which a
// broadcast operand does not change.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::schedule {

struct TilePlan {
  int64_t cores = 1;
  int64_t buffers = 1;
  int64_t split = 1;  // cores that share one outer tile's reduction
  AxisSet outer = 0;
  Shape tile;          // its extent along each axis
  bool packs = false;  // short rows cross to and from GM end to end, and are spaced out in UB

  bool operator==(const TilePlan&) const = default;
};

// The strides of a tile in its buffer, by axis of the domain; 0 along those that it lacks.
using Layout = std::vector<int64_t>;

struct Stage {
  std::vector<ValueId> outer;
  std::vector<ValueId> inner;  // a reduction here accumulates, and finishes after the loop
};

struct Placement {
  std::vector<ValueId> preamble;
  std::vector<Stage> stages;
};

// The number of elements that every row is padded to, so that it is whole blocks in every type.
int64_t row_multiple(const Dataflow& flow);

class TiledFlow {
 public:
  TiledFlow(const Dataflow& dataflow, TilePlan tile_plan);

  const Dataflow& flow() const { return flow_; }
  const TilePlan& plan() const { return plan_; }
  const Value& value(ValueId id) const { return flow_.values[id]; }

  AxisSet inner_axes() const { return flow_.all_axes() & ~plan_.outer; }
  AxisSet tiled_axes() const { return tiled_; }  // those with more than one tile
  int64_t tiles(AxisSet axes) const;
  // Whether cores share out single tiles, rather than outer tiles with all of their inner ones.
  bool shares_inner_tiles() const { return flow_.reduced == 0 && tiles(inner_axes()) > 1; }
  // The most that one core gets.
  int64_t most_outer_trips() const;
  int64_t most_inner_trips() const;

  int64_t padded(int64_t row) const;
  int64_t elements(const Value& of) const;  // of its buffer
  Layout layout(const Value& of) const;
  Placement place() const;

  // Whether a Load or a Store goes through a buffer whose rows are end to end, as they are in GM.
  bool packs(const Value& transfer) const;
  int64_t packed_elements(const Value& transfer) const;
  Layout packed_layout(const Value& transfer) const;

 private:
  int64_t stored_extent(AxisSet axes, size_t axis) const;

  const Dataflow& flow_;
  TilePlan plan_;
  int64_t row_multiple_;
  AxisSet tiled_ = 0;
};

}  // namespace aicsim::kernels::schedule
