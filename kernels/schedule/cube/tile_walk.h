// The scalar arithmetic that says which tile and chunk a core has reached.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/ir/builder.h"
#include "kernels/schedule/cube/tiled_product.h"

namespace aicsim::kernels::schedule::cube {

struct Span {
  ir::Expr start;
  ir::Extent extent;
};

struct Tile {
  ir::Expr trip;  // among this core's tiles
  ir::Expr part;  // of K, if it is split
  std::vector<ir::Expr> batch;
  Span rows;
  Span columns;
  // Of a convolution's result: what `rows` covers of it.
  Span pixel_rows;
  Span pixel_columns;

  const Span& span(Side side) const { return side == Side::A ? rows : columns; }
  ir::Expr batch_offset(const Shape& strides) const;
};

struct Chunk {
  Tile tile;
  ir::Expr exists;     // it is among this core's
  ir::Expr has_depth;  // and is not past the end of K
  ir::Expr is_first;   // these two hold only if it exists
  ir::Expr is_last;
  Span depth;
  ir::Expr depth_left;  // to the end of the tile's part of K
};

// Of conditions that are 0 or 1.
ir::Expr both_hold(const ir::Expr& a, const ir::Expr& b);

// Of numbers that are not negative, without the scalar unit's slow division where possible.
ir::Expr quotient(const ir::Expr& a, const ir::Expr& b);
ir::Expr quotient_up(const ir::Expr& a, int64_t b);
ir::Extent quotient_up(const ir::Extent& a, int64_t b);

// Takes the lowest digit, in that base, off `number`.
ir::Expr take_digit(ir::Builder& builder, ir::Expr& number, const ir::Expr& base);

// Piece `index` of `whole`, which is cut into pieces of `size`.
Span piece_of(ir::Builder& builder, const ir::Extent& whole, int64_t size, const ir::Expr& index);

// In elements from the start of one matrix. `column` must start a block.
ir::Expr offset_in(const dsl::MatrixLayout& layout, const ir::Expr& row, const ir::Expr& column);

class TileWalk {
 public:
  TileWalk(const TiledProduct& tiled, ir::Builder& builder);

  const ir::Extent& own_tiles() const { return own_tiles_; }
  const ir::Expr& block() const { return block_; }
  Tile tile(const ir::Expr& trip);
  // This core's chunk number `round` x l1_slots + `offset`, which may be negative.
  Chunk chunk(const ir::Expr& round, int64_t offset);

 private:
  void place_rows(Tile& tile, const ir::Expr& index);

  const TiledProduct& tiled_;
  ir::Builder& builder_;
  ir::Expr block_;
  ir::Extent own_tiles_;
};

}  // namespace aicsim::kernels::schedule::cube
