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
#include <optional>
#include <vector>

#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::schedule {

// Where rows that are not whole blocks lie end to end, as they do in GM. Elsewhere each is padded.
enum class Packing : uint8_t {
  None,
  Transfers,  // on their way in and out, so that many rows are one burst
  Tiles,      // in every value that has the last two axes, so that no lane idles either
};

struct TilePlan {
  int64_t cores = 1;
  int64_t buffers = 1;
  int64_t split = 1;  // cores that share one outer tile's reduction
  AxisSet outer = 0;
  Shape tile;  // its extent along each axis
  Packing packing = Packing::None;
  // Whether the steps that lead to a stored tile work in its buffer. That saves a tile of room and
  // a barrier, but the vector unit then holds the buffer for longer.
  bool works_in_outputs = false;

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

// Of a set that is not empty.
constexpr size_t last_axis(AxisSet set) { return static_cast<size_t>(std::bit_width(set)) - 1; }

// The number of elements that every row is padded to, so that it is whole blocks in every type.
int64_t row_multiple(const Dataflow& flow);

// Packing rows, or spacing them out, works on whole squares of this many bytes.
int64_t packing_square_bytes(int64_t row, DType dtype);
// Whether the flow, expanded for packed rows, has rows to pack and room to do it.
bool can_pack_tiles(const Dataflow& flow);

class TiledFlow {
 public:
  TiledFlow(const Dataflow& dataflow, TilePlan tile_plan);

  void share_among(int64_t cores, int64_t split) {
    plan_.cores = cores;
    plan_.split = split;
  }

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
  // If a stage's loop only estimates means, how many of its first tiles each core visits.
  std::optional<int64_t> sampled_trips(const Stage& stage) const;
  // The elements that go into each result of the stage's reductions, on all cores together.
  int64_t terms(const Stage& stage) const;

  int64_t padded(int64_t row) const;
  int64_t elements(const Value& of) const;  // of its buffer
  Layout layout(const Value& of) const;
  Placement place() const;

  bool is_packed(const Value& of) const;
  // Whether a Load or a Store of a padded value goes through a packed buffer.
  bool packs(const Value& transfer) const;
  int64_t packed_elements(const Value& of) const;
  Layout packed_layout(const Value& of) const;
  // Whether a Store of a few elements for each outer tile could wait until a core has all of its
  // own.
  bool collects(const Value& store) const;

 private:
  int64_t stored_extent(AxisSet axes, size_t axis) const;

  const Dataflow& flow_;
  TilePlan plan_;
  int64_t row_multiple_;
  AxisSet tiled_ = 0;
};

}  // namespace aicsim::kernels::schedule
