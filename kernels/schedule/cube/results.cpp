#include "kernels/schedule/cube/results.h"

#include <numeric>

#include "isa/cross_core_message.h"
#include "isa/support/arithmetic.h"

namespace aicsim::kernels::schedule::cube {

using dsl::kFractalRows;
using ir::Expr;
using ir::Extent;

namespace {

constexpr int64_t kTileIsReady = 0;  // cross-core flags
constexpr int64_t kSlotIsFree = 1;

TilePlan slab_plan(const Dataflow& flow, const Slab& slab, int64_t group) {
  TilePlan plan{.tile = Shape(flow.extents.size(), 1)};
  const auto last = plan.tile.rbegin();
  last[0] = group != 0 ? group : slab.columns;
  last[1] = slab.rows;
  if (group != 0) last[2] = slab.columns / group;
  return plan;
}

}  // namespace

Expr result_offset(const TiledProduct& tiled, const Tile& tile) {
  const dsl::Product& product = tiled.work.product;
  return tile.part * (element_count(product.batch) * product.m * product.n) +
         tile.batch_offset(product.c.batch_strides) +
         offset_in(product.c, tile.rows.start, tile.columns.start);
}

void write_fixpipe(ir::Builder& builder, const TiledProduct& tiled, const Drain& drain,
                   const Tile& tile, const std::string& sums, const Expr& into,
                   const dsl::MatrixLayout& layout) {
  constexpr int64_t kEmptiesUnits = 3;
  const bool is_nd = layout.group == 0;
  builder.call(drain.opcode(true),
               {{"dst", into},
                {"src", Expr::address_of(sums)},
                {"n", tile.columns.extent.count},
                {"m", tile.rows.extent.count},
                {"dst_stride", is_nd ? layout.row_stride
                                     : layout.group_stride * bytes_of(drain.to) / kBlockBytes},
                {"src_stride", quotient_up(tile.rows.extent.count, kFractalRows) * kFractalRows},
                {"unit_flag", tiled.tiling.unit_flag * kEmptiesUnits},
                {"relu", drain.negatives},
                {"channel_split", !is_nd && layout.group < kFractalRows ? 1 : 0},
                {"nz2nd", is_nd ? 1 : 0}});
}

Handover::Handover(const TiledProduct& tiled, DType dtype, ir::Builder& builder)
    : builder_(builder),
      slots_(std::min(tiled.tiling.buffers, tiled.most_own_tiles())),
      slot_elements_(tiled.padded(Side::A) * tiled.padded(Side::B)) {
  const int64_t group = tiled.work.product.c.group;
  layout_ = {group != 0 ? group : tiled.padded(Side::B), group, tiled.padded(Side::A) * group};
  buffer_ =
      builder.buffer("handover", Space::GM, dtype, tiled.tiling.cores * slots_ * slot_elements_);
}

int64_t Handover::bytes() const { return builder_.kernel().buffer(buffer_).bytes(); }

Expr Handover::offset_of(const TileWalk& walk, const Tile& tile) const {
  Expr trip = tile.trip;
  return (walk.block() * slots_ + take_digit(builder_, trip, slots_)) * slot_elements_;
}

void Handover::signal(Pipe after, int64_t flag) {
  constexpr int64_t kAcrossTheGroup = 2;
  builder_.call("ffts_cross_core_sync",
                {{"pipe", ir::pipe_operand(after)},
                 {"message", isa::CrossCoreMessage{kAcrossTheGroup, flag}.encoded()}});
}

void Handover::send(const TileWalk& walk, const Tile& tile, const Transfer& write) {
  builder_.when(walk.own_tiles().most > slots_ ? is_at_most(slots_, tile.trip) : 0, [&] {
    builder_.call("wait_flag_dev", {{"id", kSlotIsFree}});
  });
  write(offset_of(walk, tile));
  signal(Pipe::FIX, kTileIsReady);
}

void Handover::receive(const TileWalk& walk, const Tile& tile, const Transfer& read) {
  builder_.call("wait_flag_dev", {{"id", kTileIsReady}});
  read(offset_of(walk, tile));
  builder_.when(is_less(tile.trip + slots_, walk.own_tiles().count),
                [&] { signal(Pipe::MTE2, kSlotIsFree); });
}

TailWriter::TailWriter(const TiledProduct& tiled, const Tail& tail, const Slab& slab,
                       ir::Builder& builder)
    : tiled_(tiled),
      tail_(tail),
      slab_(slab),
      group_(tiled.work.product.c.group),
      builder_(builder),
      flow_(tail.flow, slab_plan(tail.flow, slab, group_)),
      values_(flow_, builder) {}

std::string TailWriter::new_slab_buffer() {
  const Value& drained = flow_.value(tail_.drained);
  return builder_.buffer("c.ub", Space::UB, drained.dtype, flow_.elements(drained));
}

std::vector<int64_t> TailWriter::slab_strides() const {
  const Layout layout = flow_.layout(flow_.value(tail_.drained));
  return {layout.rbegin()[1], group_ != 0 ? layout.rbegin()[2] : kFractalRows, 1};
}

void TailWriter::write_from_l0c(const Tile& tile, const std::string& sums) {
  const DType dtype = tail_.drain.to;
  const int64_t block = kBlockBytes / bytes_of(dtype);
  const std::vector<int64_t> strides = slab_strides();
  const bool is_arranged = group_ == kFractalRows && strides[0] == kFractalRows;
  // A spare block after each group of columns keeps the parts of a row out of each other's banks.
  const int64_t pitch = slab_.rows * kFractalRows + (is_arranged ? 0 : block);
  const int64_t groups = slab_.columns / kFractalRows;
  const Expr tile_down = quotient_up(tile.rows.extent.count, kFractalRows);
  write_slabs(tile, 0, 1, [&](const Span& rows, const Span& columns) {
    std::string fractals = builder_.buffer("c.nz", Space::UB, dtype, groups * pitch);
    const Expr down = quotient_up(rows.extent.count, kFractalRows);
    builder_.call(
        tail_.drain.opcode(false),
        {{"dst", Expr::address_of(fractals)},
         {"src", Expr::address_of(sums) + (columns.start * tile_down + rows.start) *
                                              (kFractalRows * bytes_of(tail_.drain.from))},
         {"n_burst", quotient_up(columns.extent.count, kFractalRows)},
         {"len_burst", down},
         {"src_gap", tile_down - down},
         {"dst_gap", pitch / block - down * (kFractalRows * kFractalRows / block)},
         {"relu", tail_.drain.negatives}});
    if (is_arranged) return fractals;

    // A block at a time, of which a fractal's row has one or two.
    const bool splits_groups = group_ != 0 && group_ < kFractalRows;
    std::string arranged = new_slab_buffer();
    builder_.append(
        ir::TileOp{.op = ir::Op::Copy,
                   .extents = {Extent::fixed(kFractalRows / block), Extent::fixed(slab_.rows),
                               Extent::fixed(groups), Extent::fixed(block)},
                   .destination = {arranged,
                                   0,
                                   {splits_groups ? strides[1] : block, strides[0],
                                    (splits_groups ? 2 : 1) * strides[1], 1}},
                   .sources = {{fractals, 0, {block, kFractalRows, pitch, 1}}}});
    return arranged;
  });
}

void TailWriter::write_from_gm(const Tile& tile, const Handover& handover, const Expr& offset,
                               const Expr& worker, int64_t workers) {
  const dsl::MatrixLayout& layout = handover.layout();
  write_slabs(tile, worker, workers, [&](const Span& rows, const Span& columns) {
    std::string buffer = new_slab_buffer();
    const std::vector<int64_t> strides = slab_strides();
    const Extent groups = group_ != 0 ? quotient_up(columns.extent, group_) : Extent::fixed(1);
    builder_.append(ir::TileOp{
        .op = ir::Op::Load,
        .extents = {groups, rows.extent, group_ != 0 ? Extent::fixed(group_) : columns.extent},
        .destination = {buffer, 0, {strides[1], strides[0], 1}},
        .sources = {{handover.buffer(),
                     offset + offset_in(layout, rows.start, columns.start),
                     {layout.group_stride, layout.row_stride, 1}}}});
    return buffer;
  });
}

void TailWriter::write_slabs(const Tile& tile, const Expr& worker, int64_t workers,
                             const Fetch& fetch) {
  std::vector<ValueId> computed(tail_.flow.values.size());
  std::iota(computed.begin(), computed.end(), 0);
  std::erase(computed, tail_.drained);

  const Extent down = quotient_up(tile.rows.extent, slab_.rows);
  const Extent across = quotient_up(tile.columns.extent, slab_.columns);
  const Expr slabs = (down.most > 1 ? down.count : 1) * (across.most > 1 ? across.count : 1);
  builder_.loop(
      "slab", quotient_up({slabs - worker, down.most * across.most}, workers),
      [&](const Expr& trip) {
        Expr index = trip * workers + worker;
        const Expr column = take_digit(builder_, index, across.most > 1 ? across.count : 1);
        const Span rows = piece_of(builder_, tile.rows.extent, slab_.rows, index);
        const Span columns = piece_of(builder_, tile.columns.extent, slab_.columns, column);
        values_.supply(tail_.drained, fetch(rows, columns));
        move_to(tile, rows, columns);
        values_.write(computed, 1, false);
      },
      std::min<int64_t>(tiled_.tiling.buffers, 2));
}

// The result is dense over the domain, so the slab's offset in it tells its place on every axis.
void TailWriter::move_to(const Tile& tile, const Span& rows, const Span& columns) {
  const Shape& extents = tail_.flow.extents;
  std::vector<Expr> counts(extents.size(), 1);
  const auto last = counts.rbegin();
  last[0] = group_ != 0 ? group_ : columns.extent.count;
  last[1] = rows.extent.count;
  if (group_ != 0) last[2] = quotient(columns.extent.count, group_);

  Expr offset =
      result_offset(tiled_, tile) + offset_in(tiled_.work.product.c, rows.start, columns.start);
  for (size_t axis = extents.size(); axis-- > 0;) {
    const Expr start = axis == 0 ? offset : take_digit(builder_, offset, extents[axis]);
    values_.move_to(axis, extents[axis] > 1 ? start : 0, counts[axis]);
  }
}

}  // namespace aicsim::kernels::schedule::cube
