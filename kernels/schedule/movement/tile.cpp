#include "kernels/schedule/movement/tile.h"

#include <algorithm>

#include "isa/support/arithmetic.h"

namespace aicsim::kernels::movement {
namespace {

// The blocks that the lane axis takes where it is contiguous.
int64_t lane_axis_blocks(const TileShape& shape, Unit unit) {
  const int64_t blocks = ceil_div(shape.extents[shape.lane_axis], unit.in_block());
  return blocks == 1 ? 1 : round_up(blocks, unit.cell_blocks());
}

class SideMaker {
 public:
  SideMaker(const Region& region, const TileShape& shape, End end, Unit unit)
      : shape_(shape), end_(end), unit_(unit), lane_(shape.lane_axis) {
    for (size_t i = 0; i < region.axes.size(); ++i) {
      const Axis& axis = region.axes[i];
      if (end == End::Destination) {
        axes_.push_back({shape.extents[i] + axis.padded() - axis.extent, axis.to_stride});
      } else if (i == shape.picked_axis) {
        axes_.push_back({region.lookup->entries, region.lookup->stride});
      } else {
        axes_.push_back({shape.extents[i], axis.from_stride});
      }
      const bool is_looked_up = end == End::Source && axis.index_stride != 0 && !shape.picked_axis;
      if (!is_looked_up && (axes_[i].extent > 1 || i == lane_)) order_.push_back(i);
    }
    std::stable_sort(order_.begin(), order_.end(), [&](size_t a, size_t b) {
      return axes_[a].global_stride < axes_[b].global_stride;
    });
  }

  std::vector<Side> all() {
    const bool is_direct = !shape_.lanes_are_far && !order_.empty() && order_.front() == lane_ &&
                           axes_[lane_].global_stride == 1;
    return is_direct ? direct_sides() : transposed_sides();
  }

 private:
  // Reading gaps wastes time, but writing them would be wrong.
  bool can_extend(const TransferAxis& axis, int64_t span) const {
    return end_ == End::Source || axis.global_stride == span;
  }

  void add_to_burst(size_t index, int64_t extent, int64_t& span) {
    TransferAxis& axis = axes_[index];
    axis.in_burst = true;
    axis.local_stride = axis.global_stride;
    span += (extent - 1) * axis.global_stride;
  }

  // Gives the axes outside the burst their strides, and returns the size of the whole.
  int64_t stack_bursts(Side& side, int64_t size) const {
    for (size_t i = 0; i < side.axes.size(); ++i) {
      if (side.axes[i].in_burst) continue;
      side.axes[i].local_stride = size;
      size *= i == lane_ ? shape_.depth : side.axes[i].extent;
    }
    return size;
  }

  std::vector<Side> direct_sides() {
    const int64_t block = unit_.in_block();
    const int64_t overhang = lane_axis_blocks(shape_, unit_) * block - axes_[lane_].extent;
    std::vector<Side> sides;
    int64_t span = 1;
    for (const size_t index : order_) {
      const bool fits = axes_[index].global_stride % block == 0 && can_extend(axes_[index], span) &&
                        axes_[index].global_stride >= span + overhang;
      if (index != lane_ && !fits) break;
      add_to_burst(index, axes_[index].extent, span);
      Side side{axes_};
      side.transferred_blocks = side.cell_blocks = stack_bursts(side, span + overhang) / block;
      for (const TransferAxis& axis : side.axes)
        side.cell_strides.push_back(axis.local_stride / block);
      side.cell_strides[lane_] = unit_.cell_blocks();
      sides.push_back(std::move(side));
    }
    return sides;
  }

  std::vector<Side> transposed_sides() {
    std::vector<Side> sides;
    int64_t span = 1;
    for (const size_t index : order_) {
      if (!can_extend(axes_[index], span)) break;
      // A burst of one unit is of use only where the next would leave gaps.
      if (sides.empty() && (index == lane_ || axes_[index].global_stride > 1)) {
        sides.push_back(with_lanes_as_bursts(span));
      }
      if (index != lane_) {
        add_to_burst(index, axes_[index].extent, span);
        sides.push_back(with_lanes_as_bursts(span));
        continue;
      }
      if (!shape_.lanes_are_far) break;
      if (shape_.depth > 1) {
        add_to_burst(index, shape_.depth, span);
        sides.push_back(with_lanes_as_bursts(span));
      }
      const int64_t lane_stride = shape_.depth * axes_[index].global_stride;
      add_to_burst(index, 1, span);
      if (lane_stride % unit_.in_block() == 0) sides.push_back(with_lanes_in_burst(lane_stride));
      break;
    }
    if (sides.empty()) sides.push_back(with_lanes_as_bursts(1));
    return sides;
  }

  Side with_lanes_as_bursts(int64_t span) const {
    Side side{.axes = axes_, .lanes_are_bursts = true};
    side.row_blocks = stack_bursts(side, round_up(span, unit_.in_block())) / unit_.in_block();
    // An odd number of blocks puts each lane in a bank group of its own.
    side.lane_stride = (side.row_blocks | 1) * unit_.in_block();
    add_cells(side);
    return side;
  }

  Side with_lanes_in_burst(int64_t lane_stride) const {
    Side side{.axes = axes_, .lane_stride = lane_stride};
    side.row_blocks = lane_stride / unit_.in_block();
    side.rows = stack_bursts(side, lane_stride) / lane_stride;
    add_cells(side);
    for (TransferAxis& axis : side.axes) axis.local_stride *= axis.in_burst ? 1 : unit_.lanes();
    return side;
  }

  // Each unit of one lane becomes a cell.
  void add_cells(Side& side) const {
    side.transferred_blocks = side.rows * unit_.cell_blocks() * side.lane_stride;
    side.cell_blocks = side.rows * side.row_blocks * unit_.lanes();
    for (const TransferAxis& axis : side.axes) {
      side.cell_strides.push_back(axis.local_stride * unit_.cell_blocks());
    }
  }

  const TileShape& shape_;
  End end_;
  Unit unit_;
  size_t lane_;
  std::vector<TransferAxis> axes_;
  std::vector<size_t> order_;  // the axes that a burst could span, by their strides in GM
};

void merge_cell_axes(std::vector<CellAxis>& axes) {
  std::sort(axes.begin(), axes.end(),
            [](const CellAxis& a, const CellAxis& b) { return a.to_stride < b.to_stride; });
  std::vector<CellAxis> merged{{1, 1, 1}};
  for (const CellAxis& axis : axes) {
    CellAxis& inner = merged.back();
    if (axis.from_stride == inner.from_stride * inner.extent &&
        axis.to_stride == inner.to_stride * inner.extent) {
      inner.extent *= axis.extent;
    } else {
      merged.push_back(axis);
    }
  }
  axes = std::move(merged);
}

}  // namespace

std::vector<Side> sides_of(const Region& region, const TileShape& shape, End end, Unit unit) {
  return SideMaker(region, shape, end, unit).all();
}

CellCopy cell_copy(const Region& region, const TileShape& shape, const Side& source,
                   const Side& destination, Unit unit) {
  CellCopy copy;
  std::vector<CellAxis> axes;
  const bool has_direct_side = !source.is_transposed() || !destination.is_transposed();
  if (unit.cell_blocks() > 1 && (!has_direct_side || lane_axis_blocks(shape, unit) > 1)) {
    axes.push_back({unit.cell_blocks(), 1, 1});
  }
  for (size_t i = 0; i < region.axes.size(); ++i) {
    const Axis& axis = region.axes[i];
    copy.pads = copy.pads || axis.padded() != axis.extent;
    copy.to_offset += axis.pad_before * destination.cell_strides[i];
    const int64_t extent = i == shape.lane_axis ? shape.depth : shape.extents[i];
    if (extent == 1 || i == shape.picked_axis) continue;
    axes.push_back({extent, source.cell_strides[i], destination.cell_strides[i]});
    copy.is_needed = copy.is_needed || axes.back().from_stride != axes.back().to_stride;
  }
  copy.is_needed = copy.is_needed || copy.pads || shape.picked_axis;
  merge_cell_axes(axes);
  copy.burst_blocks = axes.front().extent;
  copy.bursts = {1, copy.burst_blocks, copy.burst_blocks};
  copy.loops.assign(axes.begin() + 1, axes.end());
  if (copy.loops.empty()) return copy;
  const auto longest =
      std::max_element(copy.loops.begin(), copy.loops.end(),
                       [](const CellAxis& a, const CellAxis& b) { return a.extent < b.extent; });
  copy.bursts = *longest;
  copy.loops.erase(longest);
  return copy;
}

}  // namespace aicsim::kernels::movement
