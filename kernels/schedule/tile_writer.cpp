#include "kernels/schedule/tile_writer.h"

#include <algorithm>
#include <limits>

#include "isa/element.h"
#include "isa/support/arithmetic.h"
#include "kernels/schedule/index_tile.h"
#include "kernels/schedule/reduction_tree.h"
#include "kernels/schedule/tile_extent.h"

namespace aicsim::kernels::schedule {
namespace {

using ir::Expr;
using ir::Extent;
using ir::Op;

uint64_t identity_of(Op combine, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (combine) {
    case Op::Mul:
      return isa::encode_element(dtype, 1);
    case Op::Max:
      return isa::encode_element(dtype, -kInfinity);
    case Op::Min:
      return isa::encode_element(dtype, kInfinity);
    default:
      return 0;
  }
}

Op combiner_of(const Value& reduction) { return ir::find_op(reduction.mode).value(); }

ir::View view_along(const std::string& buffer, const Layout& layout, AxisSet along) {
  if (along == 0) return {buffer, 0, {1}};
  ir::View result{buffer};
  for (const size_t axis : list_axes(along)) result.strides.push_back(layout[axis]);
  return result;
}

}  // namespace

TileWriter::TileWriter(const TiledFlow& tiled, ir::Builder& builder)
    : tiled_(tiled),
      builder_(builder),
      users_(tiled.flow().values.size()),
      buffers_(users_.size()),
      tile_start_(tiled.plan().tile.size()) {
  for (const int64_t extent : tiled.plan().tile) tile_extent_.push_back(Extent::fixed(extent));
  for (ValueId id = 0; id < users_.size(); ++id) {
    const Value& value = tiled.value(id);
    for (const ValueId operand : value.operands) users_[operand].push_back(id);
    if (value.tensor.empty() || tensor_buffers_.contains(value.tensor)) continue;
    tensors_.push_back(value.tensor);
    tensor_buffers_[value.tensor] = builder.buffer(
        value.tensor, Space::GM, value.dtype, tiled.flow().elements_in_memory(value, value.axes));
  }
}

void TileWriter::enter_tile(AxisSet axes, const Expr& number) {
  const int64_t total = tiled_.tiles(axes);
  int64_t period = total;
  for (const size_t axis : list_axes(axes & tiled_.tiled_axes())) {
    const int64_t count = tiled_.tiles(axis_bit(axis));
    const int64_t size = tiled_.plan().tile[axis];
    const int64_t whole = tiled_.flow().extents[axis];
    const Expr index = (period == total ? number : number % period) / (period / count);
    period /= count;
    tile_start_[axis] = builder_.let("start", index * size);
    tile_extent_[axis].count = tile_extent(builder_, whole, size, tile_start_[axis]);
  }
}

void TileWriter::leave_tile(AxisSet axes) {
  for (const size_t axis : list_axes(axes)) {
    tile_start_[axis] = 0;
    tile_extent_[axis].count = tile_extent_[axis].most;
  }
}

void TileWriter::move_to(size_t axis, const Expr& start, const Expr& count) {
  tile_start_[axis] = start;
  tile_extent_[axis].count = count;
}

void TileWriter::write(const std::vector<ValueId>& ids, const Expr& is_first, bool stays_live) {
  const auto is_here = [&](ValueId id) { return std::binary_search(ids.begin(), ids.end(), id); };
  // An accumulation goes straight after its operand, where it shares a barrier with the next step.
  const auto follows_operand = [&](ValueId id) {
    return accumulators_.contains(id) && is_here(id) && is_here(tiled_.value(id).operands[0]) &&
           tiled_.value(tiled_.value(id).operands[0]).op != Op::Load;
  };
  for (const ValueId id : ids) {
    if (follows_operand(id)) continue;
    write_value(id, ids, is_first, stays_live);
    for (const ValueId user : users_[id]) {
      if (follows_operand(user)) write_value(user, ids, is_first, stays_live);
    }
  }
}

void TileWriter::write_value(ValueId id, const std::vector<ValueId>& ids, const Expr& is_first,
                             bool stays_live) {
  const Value& value = tiled_.value(id);
  builder_.set_source(value.source);
  if (collections_.contains(id)) {
    const int64_t row = collected_row(value);
    builder_.append(ir::TileOp{Op::Copy,
                               {},
                               {Extent::fixed(row)},
                               {collections_.at(id), trip_ * row, {1}},
                               {{buffers_[value.operands[0]], 0, {1}}}});
  } else if (value.op == Op::Load || value.op == Op::Store) {
    write_transfer(id, is_first);
  } else if (accumulators_.contains(id)) {
    write_accumulation(id);
  } else if (value.op == Op::Reduce) {
    write_reduction(id, buffers_[value.operands[0]], false,
                    tiled_.flow().elements(tiled_.flow().reduced));
  } else if (value.op == Op::Index) {
    write_index(builder_, value, buffers_[id] = new_buffer(id), tile_start_);
  } else {
    const std::string reused = reusable_buffer(id, ids, stays_live);
    write_computation(id, reused.empty() ? new_buffer(id) : reused);
  }
}

void TileWriter::begin_accumulating(ValueId id) {
  const Value& reduction = tiled_.value(id);
  const int64_t elements = tiled_.elements(tiled_.value(reduction.operands[0]));
  accumulators_[id] = builder_.buffer("running", Space::UB, reduction.dtype, elements);
  builder_.set_source(reduction.source);
  builder_.append(ir::TileOp{.op = Op::Fill,
                             .extents = {Extent::fixed(elements)},
                             .destination = {accumulators_[id], 0, {1}},
                             .literal = identity_of(combiner_of(reduction), reduction.dtype)});
}

void TileWriter::finish_accumulating(ValueId id, int64_t terms) {
  builder_.set_source(tiled_.value(id).source);
  write_reduction(id, accumulators_.at(id), true, terms);
}

int64_t TileWriter::collected_row(const Value& store) const {
  return round_up(tiled_.plan().tile[list_axes(store.axes).front()],
                  kBlockBytes / bytes_of(store.dtype));
}

void TileWriter::begin_collecting(ValueId id) {
  const Value& store = tiled_.value(id);
  collections_[id] = builder_.buffer(store.tensor + ".all", Space::UB, store.dtype,
                                     tiled_.most_outer_trips() * collected_row(store));
}

void TileWriter::finish_collecting(ValueId id, const Expr& first, const Expr& count) {
  const Value& store = tiled_.value(id);
  const size_t axis = list_axes(store.axes).front();
  const int64_t size = tiled_.plan().tile[axis];
  const int64_t trips = tiled_.most_outer_trips();
  const std::string packed = builder_.buffer(store.tensor + ".packed", Space::UB, store.dtype,
                                             tiled_.padded(trips * size));
  builder_.set_source(store.source);
  builder_.append(ir::TileOp{Op::Copy,
                             {},
                             {Extent::fixed(trips), Extent::fixed(size)},
                             {packed, 0, {size, 1}},
                             {{collections_.at(id), 0, {collected_row(store), 1}}}});
  const Expr elements = smaller(tiled_.flow().extents[axis] - first * size, count * size);
  builder_.append(ir::TileOp{Op::Store,
                             {},
                             {{elements, trips * size}},
                             {tensor_buffers_.at(store.tensor), first * size, {1}},
                             {{packed, 0, {1}}}});
}

void TileWriter::write_transfer(ValueId id, const Expr& is_first) {
  const Value& value = tiled_.value(id);
  const Dataflow& flow = tiled_.flow();
  Layout in_memory(flow.extents.size());
  Expr offset = value.literal == 1 ? flow.elements(innermost(value.axes)) : 0;
  Expr owns_tile = is_first;
  for (size_t axis = 0; axis < flow.extents.size(); ++axis) {
    if (contains(value.axes, axis)) {
      in_memory[axis] = flow.elements_in_memory(value, value.axes & ~(axis_bit(axis + 1) - 1));
      offset = offset + tile_start_[axis] * in_memory[axis];
    } else {
      owns_tile = owns_tile * is_equal(tile_start_[axis], 0);
    }
  }
  ir::View global = view_along(tensor_buffers_.at(value.tensor), in_memory, value.axes);
  global.offset = offset;

  const bool loads = value.op == Op::Load;
  buffers_[id] = loads ? new_buffer(id) : buffers_[value.operands[0]];
  const ir::View local = view_along(buffers_[id], tiled_.layout(value), value.axes);
  const std::vector<Extent> exact = extents(value.axes, value.axes, value.axes);
  const auto move = [&](Op op, const ir::View& inner, const ir::View& outer) {
    builder_.append(ir::TileOp{op, {}, exact, loads ? inner : outer, {loads ? outer : inner}});
  };
  builder_.when(loads ? 1 : owns_tile, [&] {
    if (!tiled_.packs(value)) {
      move(value.op, local, global);
      return;
    }
    const ir::View packed = view_along(builder_.buffer(value.tensor + ".packed", Space::UB,
                                                       value.dtype, tiled_.packed_elements(value)),
                                       tiled_.packed_layout(value), value.axes);
    if (!loads) move(Op::Copy, local, packed);
    move(value.op, packed, global);
    if (loads) move(Op::Copy, local, packed);
  });
}

void TileWriter::write_computation(ValueId id, const std::string& into) {
  const Value& value = tiled_.value(id);
  const Layout layout = tiled_.layout(value);
  ir::TileOp tile{.op = value.op, .mode = value.mode, .literal = value.literal};
  if (value.op == Op::Fill) {
    tile.extents = {Extent::fixed(tiled_.elements(value))};
    tile.destination = {into, 0, {1}};
  } else if (value.op == Op::Splat) {
    const int64_t block = kBlockBytes / bytes_of(value.dtype);
    tile.extents = {Extent::fixed(tiled_.elements(value) / block)};
    tile.destination = {into, 0, {block}};
    tile.sources = {{buffers_[value.operands[0]], 0, {1}}};
  } else {
    tile.extents = extents(value.axes, value.varies, 0);
    tile.destination = view_along(into, layout, value.axes);
    for (const ValueId operand : value.operands) {
      tile.sources.push_back(
          view_along(buffers_[operand], tiled_.layout(tiled_.value(operand)), value.axes));
    }
  }
  builder_.append(std::move(tile));
  buffers_[id] = into;
}

void TileWriter::write_reduction(ValueId id, const std::string& source, bool may_overwrite_source,
                                 int64_t terms) {
  const Value& value = tiled_.value(id);
  const AxisSet axes = tiled_.value(value.operands[0]).axes;
  buffers_[id] = new_buffer(id);
  TileReduction reduction{
      .combine = combiner_of(value),
      .source = source,
      .may_overwrite_source = may_overwrite_source,
      .source_strides =
          view_along(source, tiled_.layout(tiled_.value(value.operands[0])), axes).strides,
      .result = buffers_[id],
      .result_strides = view_along(source, tiled_.layout(value), axes).strides};
  for (const size_t axis : list_axes(axes)) reduction.extents.push_back(tile_extent_[axis].most);
  write_reduction_tree(builder_, std::move(reduction));
  if (!value.estimates_mean()) return;
  const ir::View result{buffers_[id], 0, {1}};
  builder_.append(ir::TileOp{Op::Mul,
                             {},
                             {Extent::fixed(tiled_.elements(value))},
                             result,
                             {result},
                             isa::encode_element(value.dtype, 1 / static_cast<double>(terms))});
}

void TileWriter::write_accumulation(ValueId id) {
  const Value& reduction = tiled_.value(id);
  const AxisSet axes = tiled_.value(reduction.operands[0]).axes;
  const Layout layout = tiled_.layout(tiled_.value(reduction.operands[0]));
  const ir::View running = view_along(accumulators_.at(id), layout, axes);
  builder_.append(ir::TileOp{combiner_of(reduction),
                             {},
                             extents(axes, axes, tiled_.flow().reduced & tiled_.tiled_axes()),
                             running,
                             {running, view_along(buffers_[reduction.operands[0]], layout, axes)}});
}

std::string TileWriter::new_buffer(ValueId id) {
  const Value& value = tiled_.value(id);
  std::string hint = "t" + std::to_string(id);
  if (value.op == Op::Load) hint = value.tensor + ".in";
  for (const ValueId user : users_[id]) {
    if (tiled_.value(user).op == Op::Store) hint = tiled_.value(user).tensor + ".out";
  }
  return builder_.buffer(hint, Space::UB, value.dtype, tiled_.elements(value));
}

// The buffer of an operand that dies here, if any. Those that transfers use are left to them, so
// that the vector unit holds them for as short a time as it can.
std::string TileWriter::reusable_buffer(ValueId id, const std::vector<ValueId>& ids,
                                        bool stays_live) const {
  const auto is_here = [&](ValueId other) {
    return std::binary_search(ids.begin(), ids.end(), other);
  };
  const auto is_private = [&](ValueId other) {
    const Op op = tiled_.value(other).op;
    return op != Op::Load && op != Op::Splat &&
           std::none_of(users_[other].begin(), users_[other].end(),
                        [&](ValueId user) { return tiled_.value(user).op == Op::Store; });
  };
  const Value& value = tiled_.value(id);
  const bool may_take_over =
      is_private(id) || (tiled_.plan().works_in_outputs && value.op != Op::Splat &&
                         value.varies == tiled_.flow().all_axes());
  for (const ValueId operand : value.operands) {
    const bool dies =
        std::all_of(users_[operand].begin(), users_[operand].end(),
                    [&](ValueId user) { return is_here(user) ? user <= id : !stays_live; });
    if (dies && is_here(operand) && is_private(operand) && may_take_over &&
        tiled_.value(operand).dtype == value.dtype && tiled_.value(operand).axes == value.axes) {
      return buffers_[operand];
    }
  }
  return {};
}

// Inside its outermost axis, a tile is computed whole, padding and all, which makes it one run of
// elements. Nothing reads the extra results, except along the axes that must be `exact`.
std::vector<Extent> TileWriter::extents(AxisSet axes, AxisSet varies, AxisSet exact) const {
  if (axes == 0) return {Extent::fixed(1)};
  std::vector<Extent> result;
  bool is_outermost = true;
  for (const size_t axis : list_axes(axes)) {
    const int64_t most = tile_extent_[axis].most;
    if (contains(exact, axis) || (is_outermost && contains(varies, axis))) {
      result.push_back(tile_extent_[axis]);
    } else {
      const bool is_padded = axis_bit(axis) == innermost(axes) && !tiled_.is_packed({.axes = axes});
      result.push_back(Extent::fixed(is_padded ? tiled_.padded(most) : most));
    }
    is_outermost = is_outermost && most == 1;
  }
  return result;
}

}  // namespace aicsim::kernels::schedule
