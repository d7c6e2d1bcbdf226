#include "kernels/schedule/tile_plan.h"

#include <algorithm>
#include <numeric>

#include "isa/support/arithmetic.h"

namespace aicsim::kernels::schedule {

using ir::Op;

namespace {

int64_t copies_of_each_element(const Value& value) {
  return value.op == Op::Splat ? kBlockBytes / bytes_of(value.dtype) : 1;
}

bool has_room_to_pack(int64_t row, DType dtype) {
  constexpr int64_t kLargestSquare = 32 << 10;
  return packing_square_bytes(row, dtype) <= kLargestSquare;
}

}  // namespace

int64_t row_multiple(const Dataflow& flow) {
  int64_t multiple = kBlocksPerRepeat;  // a splat reads this many elements at a time
  for (const Value& value : flow.values) {
    multiple = std::max(multiple, kBlockBytes / bytes_of(value.dtype));
  }
  return multiple;
}

int64_t packing_square_bytes(int64_t row, DType dtype) {
  constexpr int64_t kGroups = 16;
  const int64_t bytes = row * bytes_of(dtype) * (row * bytes_of(dtype) % 2 == 0 ? 1 : 2);
  return kGroups * kBlockBytes / std::gcd(bytes, kBlockBytes) * round_up(bytes, kBlockBytes);
}

bool can_pack_tiles(const Dataflow& flow) {
  const int64_t row = flow.extents.back();
  const auto can_pack = [&](const Value& value) {
    const bool changes_layout = value.op == Op::Copy || value.op == Op::Reduce;
    return bytes_of(value.dtype) < 8 && !value.loads_half_rows() &&
           (!changes_layout || has_room_to_pack(row, value.dtype));
  };
  return flow.extents.size() > 1 && row % row_multiple(flow) != 0 &&
         std::all_of(flow.values.begin(), flow.values.end(), can_pack);
}

TiledFlow::TiledFlow(const Dataflow& dataflow, TilePlan tile_plan)
    : flow_(dataflow), plan_(std::move(tile_plan)), row_multiple_(row_multiple(dataflow)) {
  for (size_t axis = 0; axis < plan_.tile.size(); ++axis) {
    if (plan_.tile[axis] < flow_.extents[axis]) tiled_ |= axis_bit(axis);
  }
}

int64_t TiledFlow::tiles(AxisSet axes) const {
  int64_t count = 1;
  for (size_t axis = 0; axis < plan_.tile.size(); ++axis) {
    if (contains(axes, axis)) count *= ceil_div(flow_.extents[axis], plan_.tile[axis]);
  }
  return count;
}

int64_t TiledFlow::most_outer_trips() const {
  if (!shares_inner_tiles()) return ceil_div(tiles(plan_.outer), plan_.cores);
  // A core's range may start anywhere within an outer tile.
  const int64_t share = ceil_div(tiles(flow_.all_axes()), plan_.cores);
  return std::min(tiles(plan_.outer), ceil_div(share - 1, tiles(inner_axes())) + 1);
}

int64_t TiledFlow::most_inner_trips() const {
  const int64_t inner = tiles(inner_axes());
  if (!shares_inner_tiles()) return ceil_div(inner, plan_.split);
  return std::min(inner, ceil_div(tiles(flow_.all_axes()), plan_.cores));
}

std::optional<int64_t> TiledFlow::sampled_trips(const Stage& stage) const {
  const int64_t least_share = tiles(inner_axes()) / plan_.split;
  int64_t trips = 0;
  for (const ValueId id : stage.inner) {
    const Value& v = value(id);
    if (v.op != Op::Reduce && v.op != Op::Store) continue;
    if (!v.estimates_mean()) return std::nullopt;
    trips = std::max(trips, ceil_div(most_inner_trips(), static_cast<int64_t>(*v.literal)));
  }
  return trips <= least_share ? std::optional(trips) : std::nullopt;
}

int64_t TiledFlow::terms(const Stage& stage) const {
  const std::optional<int64_t> trips = sampled_trips(stage);
  if (!trips) return flow_.elements(flow_.reduced);
  const std::vector<size_t> axes = list_axes(inner_axes());
  int64_t total = 0;
  for (int64_t visit = 0; visit < plan_.split * *trips; ++visit) {
    int64_t number = visit / *trips * tiles(inner_axes()) / plan_.split + visit % *trips;
    int64_t elements = 1;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      const int64_t count = tiles(axis_bit(*axis));
      const int64_t size = plan_.tile[*axis];
      elements *= std::min(size, flow_.extents[*axis] - number % count * size);
      number /= count;
    }
    total += elements;
  }
  return total;
}

int64_t TiledFlow::padded(int64_t row) const { return round_up(row, row_multiple_); }

int64_t TiledFlow::stored_extent(AxisSet axes, size_t axis) const {
  if (!contains(axes, axis)) return 1;
  return axis_bit(axis) == innermost(axes) ? padded(plan_.tile[axis]) : plan_.tile[axis];
}

int64_t TiledFlow::elements(const Value& of) const {
  if (is_packed(of)) return packed_elements(of);
  int64_t count = 1;
  for (size_t axis = 0; axis < plan_.tile.size(); ++axis) count *= stored_extent(of.axes, axis);
  return padded(count) * copies_of_each_element(of);
}

Layout TiledFlow::layout(const Value& of) const {
  if (is_packed(of)) return packed_layout(of);
  Layout strides(plan_.tile.size());
  int64_t stride = copies_of_each_element(of);
  for (size_t axis = strides.size(); axis-- > 0;) {
    if (contains(of.axes, axis)) strides[axis] = stride;
    stride *= stored_extent(of.axes, axis);
  }
  return strides;
}

bool TiledFlow::is_packed(const Value& of) const {
  return plan_.packing == Packing::Tiles && (flow_.last_two_axes() & ~of.axes) == 0;
}

bool TiledFlow::packs(const Value& transfer) const {
  constexpr int64_t kFewestRows = 16;
  if (plan_.packing != Packing::Transfers || transfer.tensor.empty()) return false;
  const AxisSet others = transfer.axes & ~innermost(transfer.axes);
  if (others == 0 || transfer.loads_half_rows()) return false;
  const int64_t row = plan_.tile[last_axis(transfer.axes)];
  return !contains(tiled_, last_axis(transfer.axes)) && plan_.tile[last_axis(others)] > 1 &&
         row * bytes_of(transfer.dtype) % kBlockBytes != 0 &&
         elements(transfer) >= kFewestRows * padded(row) && has_room_to_pack(row, transfer.dtype);
}

bool TiledFlow::collects(const Value& store) const {
  constexpr int64_t kMostCollected = 8 << 10;
  if (store.op != Op::Store || store.axes != plan_.outer || store.varies != store.axes ||
      !std::has_single_bit(store.axes) || flow_.reduced == 0 || plan_.split > 1 ||
      most_outer_trips() < 2) {
    return false;
  }
  const int64_t bytes = plan_.tile[list_axes(store.axes).front()] * bytes_of(store.dtype);
  return (bytes < kBlockBytes || bytes % kBlockBytes == 0) &&
         most_outer_trips() * round_up(bytes, kBlockBytes) <= kMostCollected;
}

int64_t TiledFlow::packed_elements(const Value& of) const {
  const size_t outermost = list_axes(of.axes).front();
  return padded(packed_layout(of)[outermost] * plan_.tile[outermost]);
}

Layout TiledFlow::packed_layout(const Value& of) const {
  const std::vector<size_t> axes = list_axes(of.axes);
  Layout strides(plan_.tile.size());
  int64_t stride = 1;
  for (size_t i = axes.size(); i-- > 0;) {
    strides[axes[i]] = i + 2 < axes.size() ? padded(stride) : stride;
    stride = strides[axes[i]] * plan_.tile[axes[i]];
  }
  return strides;
}

Placement TiledFlow::place() const {
  const AxisSet streamed = tiled_ & inner_axes();
  const auto is_inner = [&](const Value& v) { return (v.varies & streamed) != 0; };
  const auto accumulates = [&](const Value& v) { return v.op == Op::Reduce && streamed != 0; };

  Placement placement;
  for (ValueId id = 0; id < flow_.values.size(); ++id) {
    const Value& v = value(id);
    const auto stage = static_cast<size_t>(v.stage);
    if (placement.stages.size() <= stage) placement.stages.resize(stage + 1);
    if (is_inner(v) || accumulates(v)) continue;
    const bool is_invariant = stage == 0 && (v.varies & tiled_) == 0;
    (is_invariant ? placement.preamble : placement.stages[stage].outer).push_back(id);
  }

  // Each pass over the inner tiles loads and computes afresh whatever it needs.
  std::vector<bool> needed(flow_.values.size());
  for (size_t stage = 0; streamed != 0 && stage < placement.stages.size(); ++stage) {
    std::vector<ValueId>& pass = placement.stages[stage].inner;
    pass.reserve(needed.size());
    std::fill(needed.begin(), needed.end(), false);
    for (ValueId id = flow_.values.size(); id-- > 0;) {
      const Value& v = value(id);
      const auto own_stage = static_cast<size_t>(v.stage);
      const bool in_pass = accumulates(v)      ? own_stage == stage + 1
                           : v.op == Op::Store ? is_inner(v) && own_stage == stage
                                               : is_inner(v) && needed[id];
      if (!in_pass) continue;
      pass.push_back(id);
      for (const ValueId operand : v.operands) needed[operand] = true;
    }
    std::reverse(pass.begin(), pass.end());
  }
  return placement;
}

}  // namespace aicsim::kernels::schedule
