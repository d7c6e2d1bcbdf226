// The four stages of a step, which takes one tile of queries against one tile of keys:
//
//   cube: scores = Q K^T > vector: weights = exp(scores - max) > cube: weights V > vector: add up
//
// Every tile is whole, padded with zeros where a tensor ends. Between the stages it stays in the
// cube's layout, [groups of 16 columns][rows][16], so that no stage rearranges it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "configs/chip.h"
#include "isa/support/arithmetic.h"
#include "kernels/ops/flash_attention_score/problem.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::ops::attention {

using tik::Expr;
using tik::Tensor;

// `whole` in tiles of one size, a multiple of 16.
struct Cut {
  int64_t whole = 0;
  int64_t tile = 0;

  bool operator==(const Cut&) const = default;
  int64_t tiles() const { return ceil_div(whole, tile); }
  int64_t last() const { return whole - (tiles() - 1) * tile; }
  int64_t groups() const { return tile / kFractalRows; }
  tik::Count in_tile(const Expr& index) const {
    return {last() == tile || tiles() == 1 ? last() : smaller(whole - index * tile, tile), tile};
  }
};

struct Plan : Problem {
  Cut queries;
  Cut keys;
  Cut depth;  // of a head of query and key
  Cut width;  // of a head of value
  int64_t blocks = 1;
  // The first tiles of queries take each step twice, the second time for what rounding the weights
  // to 16 bits lost.
  int64_t refined_tiles = 0;
  int64_t lag = 0;      // steps from making the weights to adding up their product
  int64_t sharers = 1;  // vector cores that split a tile's rows

  // An item is a tile of the output, and takes a step for each tile of keys that it sees.
  int64_t items() const { return query.batch * query.heads * queries.tiles() * width.tiles(); }
  int64_t rows_each() const { return queries.tile / sharers; }
  int64_t block_elements() const { return kBlockBytes / bytes_of(dtype); }
};

// Where a stage is in its block's sequence of steps.
struct Step {
  Expr batch;
  Expr head;
  Expr query_tile;
  Expr width_tile;
  Expr key_tile;
  Expr is_refinement;
  Expr is_first;  // of its item
  Expr is_last;
  Expr slot;  // 0 to Plan::lag, in turn
};

// In the order of the launch's arguments.
struct Arguments {
  Tensor query;
  Tensor key;
  Tensor value;
  std::optional<Tensor> mask;
  Tensor softmax_max;
  Tensor softmax_sum;
  Tensor out;
};

// The matrix of `tensor` that the step's head uses.
inline Tensor matrix_of(const Tensor& tensor, const Heads& heads, const Plan& plan,
                        const Step& step) {
  const Expr head = heads.heads == 1 ? 0 : step.head / (plan.query.heads / heads.heads);
  return (tensor + (step.batch * heads.batch_stride + head * heads.head_stride))
      .view({heads.length, heads.size}, {heads.row_stride, 1});
}

// Results are in L0C until the next call of the same function.
class CubeStages {
 public:
  CubeStages(tik::Kernel& kernel, const Plan& plan, Arguments arguments);

  Tensor score(const Step& step);
  // `weights` is in GM or UB, as [groups of a block's columns][rows][a block].
  Tensor weigh_values(const Tensor& weights);
  // Loads the values that `weigh_values` takes next, which need not wait for the weights.
  void fetch_values(const Step& step);
  const Tensor& scores() const { return scores_; }
  const Tensor& product() const { return product_; }

 private:
  Tensor load_tile(const std::string& name, const Tensor& matrix, const Cut& rows,
                   const Expr& row_tile, const Cut& columns, const Expr& column_tile);
  void load_through_ub(const Tensor& tile, const Tensor& source, const Cut& columns,
                       const Expr& column_tile, const Expr& is_partial);
  void load_left(const Tensor& left, const Tensor& tile);
  Tensor operand(const std::string& name, Space space, int64_t rows, int64_t columns);

  tik::Kernel& k_;
  const Plan& plan_;
  Arguments arguments_;
  Tensor queries_;
  Tensor keys_;
  Tensor weights_;
  Tensor values_;
  Tensor scores_;
  Tensor product_;
};

// Tiles are in UB, as float32 [groups][this core's rows * 16].
class VectorStages {
 public:
  VectorStages(tik::Kernel& kernel, const Plan& plan, Arguments arguments, Expr first_row);

  // Returns the weights in the inputs' type, as [groups of a block's columns][rows * a block].
  Tensor softmax(const Step& step, const Tensor& scores);
  // Stores the output after an item's last step, which overwrites `product`.
  void accumulate(const Step& step, const Tensor& product);

 private:
  Tensor floats(const std::string& name, const Shape& shape);
  Expr first_query(const Step& step) const;
  tik::Count real_rows(const Step& step) const;
  Tensor as_tile(const Tensor& matrix, int64_t groups) const;
  void narrow(const Tensor& dst, const Tensor& src);
  Tensor spread(const Tensor& per_row);
  Tensor reduce_rows(tik::Op op, const Tensor& tile, const Tensor& scratch);
  void write_diagonal();
  void hide_later_keys(const Step& step, const Tensor& scores, int64_t shift);
  void hide_masked_keys(const Step& step, const Tensor& scores, const Heads& layout,
                        const Tensor& mask);
  void hide_padding(const Tensor& scores);
  void keep_rounding_error(const Tensor& weights, const Tensor& exact);
  void store(const Step& step, const Tensor& scratch);

  tik::Kernel& k_;
  const Plan& plan_;
  Arguments arguments_;
  Expr first_row_;  // of this core's share of a tile
  int64_t rows_;
  Tensor max_;
  Tensor sum_;
  Tensor total_;
  // A row for each slot, from the softmax to the accumulation.
  Tensor corrections_;
  Tensor final_max_;
  Tensor final_sum_;
  Tensor diagonal_;  // column - row, for one group
};

void write_kernel(tik::Kernel& kernel, const Plan& plan);

}  // namespace aicsim::kernels::ops::attention
