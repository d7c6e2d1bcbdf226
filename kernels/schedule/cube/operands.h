// The way of A and B from GM through L1 into L0A and L0B.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/ir/builder.h"
#include "kernels/schedule/cube/tile_walk.h"

namespace aicsim::kernels::schedule::cube {

// A block of a matrix in GM, on its way to becoming NZ in L1.
struct L1Load {
  ir::Expr matrix;  // the offset of the matrix in its tensor
  Span rows;
  Span columns;
  std::string buffer;
  ir::Expr first_row;  // in the buffer
  ir::Expr pitch;      // the rows in each of the buffer's groups of columns
};

class Operand {
 public:
  // `tensor` is its buffer in GM.
  Operand(const TiledProduct& tiled, ir::Builder& builder, Side side, std::string tensor);
  virtual ~Operand() = default;

  // Into L1, if the chunk has any depth. Each pipe's work is a statement of its own, so that flags
  // can come between them.
  virtual void fetch(const Chunk& chunk, int64_t slot) = 0;
  virtual void begin_feeding(const Chunk&) {}
  // Into L0, with instructions of MTE1 alone: `depth` of the chunk, from `offset` on.
  virtual void feed(const Chunk& chunk, int64_t slot, int64_t offset, const ir::Extent& depth,
                    const ir::Expr& into) = 0;

 protected:
  const std::string& l1_buffer(int64_t slot) const;
  // With instructions of MTE2 alone.
  void load_directly(const L1Load& load);
  void load_through_ub(const ir::Expr& condition, const L1Load& load);

  const TiledProduct& tiled() const { return tiled_; }
  ir::Builder& builder() const { return builder_; }
  Side side() const { return side_; }
  DType dtype() const { return tiled_.work.dtype; }

 private:
  void load_fractals(const L1Load& load, const ir::Expr& into);
  void convert_rows(const L1Load& load, const ir::Expr& into, const Span& columns);
  ir::Expr address_in_gm(const L1Load& load, const ir::Expr& row, const ir::Expr& column) const;

  const TiledProduct& tiled_;
  ir::Builder& builder_;
  Side side_;
  std::string tensor_;
  std::vector<std::string> l1_buffers_;
  std::string staging_;
};

std::unique_ptr<Operand> make_matrix_operand(const TiledProduct& tiled, ir::Builder& builder,
                                             Side side, const std::string& tensor);
// A as the img2col matrix of a feature map.
std::unique_ptr<Operand> make_feature_map_operand(const TiledProduct& tiled, ir::Builder& builder,
                                                  const std::string& tensor);

}  // namespace aicsim::kernels::schedule::cube
