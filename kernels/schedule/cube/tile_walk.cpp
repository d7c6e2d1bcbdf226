#include "kernels/schedule/cube/tile_walk.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "isa/support/arithmetic.h"

namespace aicsim::kernels::schedule::cube {

using ir::Expr;
using ir::Extent;

namespace {

std::optional<int> power_of_two(const Expr& value) {
  const auto bits = static_cast<uint64_t>(value.constant().value_or(0));
  return bits > 1 && std::has_single_bit(bits) ? std::optional(std::countr_zero(bits))
                                               : std::nullopt;
}

}  // namespace

Expr both_hold(const Expr& a, const Expr& b) {
  return a.constant() || b.constant() ? a * b : Expr::binary("and", a, b);
}

Expr quotient(const Expr& a, const Expr& b) {
  const auto shift = power_of_two(b);
  return shift ? Expr::binary("sra", a, *shift) : a / b;
}

Expr quotient_up(const Expr& a, int64_t b) { return quotient(a + (b - 1), b); }

Extent quotient_up(const Extent& a, int64_t b) {
  return {quotient_up(a.count, b), ceil_div(a.most, b)};
}

Expr take_digit(ir::Builder& builder, Expr& number, const Expr& base) {
  const Expr whole = builder.let("number", number);
  number = builder.let("rest", quotient(whole, base));
  return builder.let(
      "digit", power_of_two(base) ? Expr::binary("and", whole, base - 1) : whole - number * base);
}

Span piece_of(ir::Builder& builder, const Extent& whole, int64_t size, const Expr& index) {
  if (whole.most <= size) return {0, whole};
  const Expr start = builder.let("start", index * size);
  if (whole.is_fixed() && whole.most % size == 0) return {start, Extent::fixed(size)};
  return {start, {builder.let("extent", smaller(whole.count - start, size)), size}};
}

Expr offset_in(const dsl::MatrixLayout& layout, const Expr& row, const Expr& column) {
  if (layout.group == 0) return row * layout.row_stride + column;
  return row * layout.row_stride + column +
         quotient(column, layout.group) * (layout.group_stride - layout.group);
}

Expr Tile::batch_offset(const Shape& strides) const {
  Expr offset;
  for (size_t axis = 0; axis < batch.size(); ++axis) offset = offset + batch[axis] * strides[axis];
  return offset;
}

TileWalk::TileWalk(const TiledProduct& tiled, ir::Builder& builder)
    : tiled_(tiled), builder_(builder), own_tiles_(Extent::fixed(tiled.most_own_tiles())) {
  const int64_t cores = tiled.tiling.cores;
  if (cores > 1) block_ = builder.call_for_value("block", "get_block_idx");
  if (tiled.tiles() % cores == 0) return;
  own_tiles_.count =
      builder.let("tiles", is_less(block_, tiled.tiles() % cores) + tiled.tiles() / cores);
}

// Cores take the tiles in turn. The order runs across a band of `l2_tile` tiles before it moves
// along the band, so that the band's operand stays in L2 while the other streams past.
Tile TileWalk::tile(const Expr& trip) {
  const CubeTiling& tiling = tiled_.tiling;
  const dsl::Product& product = tiled_.work.product;
  const bool has_row_bands = tiling.block_order == 0;
  const int64_t across = tiled_.tiles(has_row_bands ? Side::A : Side::B);
  const int64_t along = tiled_.tiles(has_row_bands ? Side::B : Side::A);

  Tile tile{.trip = trip, .batch = std::vector<Expr>(product.batch.size())};
  Expr rest = trip * tiling.cores + block_;
  Expr within = take_digit(builder_, rest, across * along);
  for (size_t axis = product.batch.size(); axis-- > 0;) {
    tile.batch[axis] = take_digit(builder_, rest, product.batch[axis]);
  }
  if (tiling.split_k > 1) tile.part = rest;

  Span band{0, Extent::fixed(across)};
  if (tiling.l2_tile < across) {
    Expr number = within;
    within = take_digit(builder_, number, tiling.l2_tile * along);
    band = piece_of(builder_, band.extent, tiling.l2_tile, number);
  }
  const Expr position = band.start + take_digit(builder_, within, band.extent.count);
  place_rows(tile, has_row_bands ? position : within);
  tile.columns = piece_of(builder_, Extent::fixed(product.n), tiling.tile_n,
                          has_row_bands ? within : position);
  return tile;
}

void TileWalk::place_rows(Tile& tile, const Expr& index) {
  const dsl::Product& product = tiled_.work.product;
  const int64_t size = tiled_.tiling.tile_m;
  if (!product.window) {
    tile.rows = piece_of(builder_, Extent::fixed(product.m), size, index);
    return;
  }
  const int64_t width = product.window->columns.outputs();
  Expr row = index;
  tile.pixel_columns = piece_of(builder_, Extent::fixed(width), size,
                                take_digit(builder_, row, tiled_.tiles_in_a_row()));
  tile.pixel_rows =
      piece_of(builder_, Extent::fixed(product.m / width), std::max<int64_t>(size / width, 1), row);
  tile.rows = {
      builder_.let("start", tile.pixel_rows.start * width + tile.pixel_columns.start),
      {builder_.let("extent", tile.pixel_rows.extent.count * tile.pixel_columns.extent.count),
       size}};
}

Chunk TileWalk::chunk(const Expr& round, int64_t offset) {
  const int64_t slots = tiled_.l1_slots();
  const int64_t chunks = tiled_.chunks();
  const Expr item = builder_.let("item", round * slots + offset);
  Expr trip = offset < 0 ? larger(item, 0) : item;
  Expr index = take_digit(builder_, trip, chunks);
  // The slot tells the chunk's number modulo this.
  const int64_t period = std::gcd(slots, chunks);
  const int64_t phase = (offset + slots) % period;
  if (period == chunks) index = phase;

  Chunk chunk{.tile = tile(trip)};
  chunk.exists = builder_.let("exists", both_hold(is_less(item, own_tiles_.count * chunks),
                                                  offset < 0 ? is_at_most(0, item) : 1));
  chunk.is_first = phase == 0 ? both_hold(chunk.exists, is_equal(index, 0)) : 0;
  chunk.is_last = phase == period - 1 ? both_hold(chunk.exists, is_equal(index, chunks - 1)) : 0;

  const int64_t k = tiled_.work.product.k;
  const int64_t size = tiled_.tiling.l1_k;
  const Expr part_start = chunk.tile.part * (chunks * size);
  const Expr start = builder_.let("depth", part_start + index * size);
  const bool is_even = tiled_.tiling.split_k * chunks * size == k;
  chunk.depth_left = builder_.let(
      "left", is_even ? (chunks - index) * size : smaller(part_start + chunks * size, k) - start);
  chunk.depth = {start,
                 {is_even ? size : builder_.let("extent", smaller(chunk.depth_left, size)), size}};
  if (const auto known = chunk.depth.extent.count.constant()) chunk.depth.extent.most = *known;
  const bool may_be_empty = (tiled_.tiling.split_k * chunks - 1) * size >= k;
  chunk.has_depth = both_hold(chunk.exists, may_be_empty ? is_less(0, chunk.depth_left) : 1);
  return chunk;
}

}  // namespace aicsim::kernels::schedule::cube
