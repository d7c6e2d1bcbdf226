// The way of a tile of C out of L0C: by FixPipe, or through the vector unit a slab at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernels/schedule/cube/tail.h"
#include "kernels/schedule/cube/tile_walk.h"
#include "kernels/schedule/tile_writer.h"

namespace aicsim::kernels::schedule::cube {

// In elements from the start of C, or of the partial sums of a split K.
ir::Expr result_offset(const TiledProduct& tiled, const Tile& tile);

// `into` is the address in GM of the tile's first element.
void write_fixpipe(ir::Builder& builder, const TiledProduct& tiled, const Drain& drain,
                   const Tile& tile, const std::string& sums, const ir::Expr& into,
                   const dsl::MatrixLayout& layout);

// In a mixed launch, a cube core hands its tiles to its vector cores through a few slots in GM.
class Handover {
 public:
  Handover(const TiledProduct& tiled, DType dtype, ir::Builder& builder);

  int64_t bytes() const;
  const std::string& buffer() const { return buffer_; }
  const dsl::MatrixLayout& layout() const { return layout_; }

  // These wait for the tile's slot, call the function with its offset, and tell the other side.
  using Transfer = std::function<void(const ir::Expr& offset)>;
  void send(const TileWalk& walk, const Tile& tile, const Transfer& write);
  void receive(const TileWalk& walk, const Tile& tile, const Transfer& read);

 private:
  ir::Expr offset_of(const TileWalk& walk, const Tile& tile) const;
  void signal(Pipe after, int64_t flag);

  ir::Builder& builder_;
  int64_t slots_;
  int64_t slot_elements_;
  dsl::MatrixLayout layout_;
  std::string buffer_;
};

// As much of a tile as UB holds at once. Both are multiples of 16.
struct Slab {
  int64_t rows = 0;
  int64_t columns = 0;
};

class TailWriter {
 public:
  TailWriter(const TiledProduct& tiled, const Tail& tail, const Slab& slab, ir::Builder& builder);

  // Those whose buffers in GM it has added to the kernel.
  const std::vector<std::string>& tensors() const { return values_.tensors(); }

  void write_from_l0c(const Tile& tile, const std::string& sums);
  // `workers` cores share the slabs, of which this is number `worker`.
  void write_from_gm(const Tile& tile, const Handover& handover, const ir::Expr& offset,
                     const ir::Expr& worker, int64_t workers);

 private:
  // Brings a slab's sums into UB, and returns their buffer.
  using Fetch = std::function<std::string(const Span& rows, const Span& columns)>;

  void write_slabs(const Tile& tile, const ir::Expr& worker, int64_t workers, const Fetch& fetch);
  void move_to(const Tile& tile, const Span& rows, const Span& columns);
  std::string new_slab_buffer();
  // Of rows, groups of columns and columns in a slab's buffer.
  std::vector<int64_t> slab_strides() const;

  const TiledProduct& tiled_;
  const Tail& tail_;
  Slab slab_;
  int64_t group_;
  ir::Builder& builder_;
  TiledFlow flow_;
  TileWriter values_;
};

}  // namespace aicsim::kernels::schedule::cube
