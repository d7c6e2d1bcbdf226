#include <algorithm>

#include "kernels/ops/flash_attention_score/stages.h"

namespace aicsim::kernels::ops::attention {
namespace {

using tik::Op;

constexpr int64_t kFloatsInBlock = kBlockBytes / bytes_of(DType::Float32);
// A row's maximum starts here and a hidden score lies far below, so its weight is 0 even in a row
// with nothing else, and no infinity is ever subtracted from another.
constexpr double kLowestMax = -0x1p126;
constexpr double kHidden = -0x1p127;

}  // namespace

VectorStages::VectorStages(tik::Kernel& kernel, const Plan& plan, Arguments arguments,
                           Expr first_row)
    : k_(kernel),
      plan_(plan),
      arguments_(std::move(arguments)),
      first_row_(std::move(first_row)),
      rows_(plan.rows_each()),
      max_(floats("max", {rows_})),
      sum_(floats("sum", {rows_})),
      total_(floats("total", {plan.width.groups(), rows_ * kFractalRows})),
      corrections_(floats("corrections", {plan.lag + 1, rows_})),
      final_max_(floats("final_max", {plan.lag + 1, rows_})),
      final_sum_(floats("final_sum", {plan.lag + 1, rows_})),
      diagonal_(floats("diagonal", {rows_, kFractalRows})) {
  if (plan.causal_shift) k_.on(tik::Core::Vector, [&] { write_diagonal(); });
}

Tensor VectorStages::floats(const std::string& name, const Shape& shape) {
  return k_.tensor(name, Space::UB, DType::Float32, shape);
}

Expr VectorStages::first_query(const Step& step) const {
  return step.query_tile * plan_.queries.tile + first_row_;
}

// At most 0 if they are all padding.
tik::Count VectorStages::real_rows(const Step& step) const {
  if (plan_.queries.last() == plan_.queries.tile) return rows_;
  return {smaller(plan_.queries.whole - first_query(step), rows_), rows_};
}

// A row-major matrix, seen in the order of a tile.
Tensor VectorStages::as_tile(const Tensor& matrix, int64_t groups) const {
  return matrix.view({groups, rows_, kFractalRows}, {kFractalRows, matrix.strides[0], 1});
}

// Each row's value 16 times, which then broadcasts over a tile's groups.
Tensor VectorStages::spread(const Tensor& per_row) {
  const Tensor blocks = floats("blocks", {rows_, kFloatsInBlock});
  const Tensor group = floats("spread", {rows_, kFractalRows});
  k_.splat(blocks, per_row);
  k_.copy(group, blocks.slice(1, 0, 1));
  return group.view({rows_ * kFractalRows});
}

// Folds the groups in half until one is left, so that only that one needs work across lanes.
Tensor VectorStages::reduce_rows(Op op, const Tensor& tile, const Tensor& scratch) {
  Tensor left = tile;
  for (int64_t groups = plan_.keys.groups(); groups > 1; groups /= 2) {
    const int64_t half = groups / 2;
    k_.compute(op, scratch.slice(0, 0, half), {left.slice(0, 0, half), left.slice(0, half, half)});
    if (groups % 2 != 0) k_.compute(op, scratch[0], {scratch[0], left[groups - 1]});
    left = scratch;
  }
  const Tensor pairs = left.view({2, rows_, kFloatsInBlock}, {kFloatsInBlock, kFractalRows, 1});
  const Tensor blocks = floats("folded", {rows_, kFloatsInBlock});
  Tensor per_row = floats("per_row", {rows_});
  k_.compute(op, blocks, {pairs[0], pairs[1]});
  const char* const by_blocks = op == Op::Max ? "vcgmax.f32" : "vcgadd.f32";
  if (k_.core().runs(by_blocks)) {
    k_.mask_lanes(kFloatsInBlock * kBlocksPerRepeat);
    k_.call(by_blocks, {{"dst", per_row}, {"src", blocks}, {"repeat", rows_ / kBlocksPerRepeat}});
  } else {
    k_.reduce(op, per_row, blocks);
  }
  return per_row;
}

void VectorStages::write_diagonal() {
  for (int64_t column = 0; column < kFractalRows; ++column)
    k_.store(diagonal_.at({0, column}), column);
  for (int64_t done = 1; done < rows_; done *= 2) {
    const int64_t more = std::min(done, rows_ - done);
    k_.compute(Op::Sub, diagonal_.slice(0, done, more), {diagonal_.slice(0, 0, more), done});
  }
}

void VectorStages::hide_later_keys(const Step& step, const Tensor& scores, int64_t shift) {
  // The last of the tile's columns that this core's first row sees.
  const Expr last_seen = first_query(step) + shift - step.key_tile * plan_.keys.tile;
  const Expr first_group = larger(last_seen + 1, 0) / kFractalRows;
  k_.for_range(plan_.keys.groups() - first_group, [&](const Expr& i) {
    const Expr group = first_group + i;
    const Tensor excess = floats("excess", {rows_ * kFractalRows});
    const Expr offset = k_.call("cvt_s642f32", {{"a", group * kFractalRows - last_seen}});
    k_.mask_count(rows_ * kFractalRows);
    k_.call("vadds", {{"dst", excess}, {"src", diagonal_}, {"scalar", offset}});
    k_.compute(Op::Relu, excess, {excess});
    k_.mask_count(rows_ * kFractalRows);
    k_.call("vaxpy", {{"dst", scores[group]}, {"src", excess}, {"scalar", kHidden}});
  });
}

void VectorStages::hide_masked_keys(const Step& step, const Tensor& scores, const Heads& layout,
                                    const Tensor& mask) {
  // An odd number of blocks of bytes, so that a column does not lie in a few banks.
  const int64_t pitch = (ceil_div(plan_.keys.tile, kBlockBytes) | 1) * kBlockBytes;
  const int64_t rows = layout.length == 1 ? 1 : rows_;
  const Tensor bytes = k_.tensor("mask", Space::UB, DType::UInt8, {rows, pitch});
  const Tensor halves = k_.tensor("mask.f16", Space::UB, DType::Float16, {rows, pitch});
  const Tensor penalty = floats("penalty", {rows, pitch});
  const std::vector<tik::Count> shape{rows == 1 ? 1 : real_rows(step),
                                      plan_.keys.in_tile(step.key_tile)};
  const Tensor source = matrix_of(mask, layout, plan_, step) +
                        (first_query(step) * layout.row_stride + step.key_tile * plan_.keys.tile);
  k_.when(is_less(0, shape[0].count),
          [&] { k_.copy(bytes.view(shape, bytes.strides), source.view(shape, source.strides)); });
  k_.cast(halves, bytes);
  k_.cast(penalty, halves);
  k_.compute(Op::Mul, penalty, {penalty, kHidden});
  const Tensor tile = scores.view({plan_.keys.groups(), rows_, kFractalRows});
  k_.compute(Op::Add, tile,
             {tile, as_tile(penalty.view({rows_, pitch}, {rows == 1 ? 0 : pitch, 1}),
                            plan_.keys.groups())});
}

void VectorStages::hide_padding(const Tensor& scores) {
  const int64_t real = plan_.keys.last();
  const int64_t used = ceil_div(real, kFractalRows);
  k_.fill(scores.slice(0, used, plan_.keys.groups() - used), kHidden);
  if (real % kFractalRows == 0) return;
  constexpr uint64_t kEachRowOfARepeat = 0x0001'0001'0001'0001;
  const uint64_t padding = 0xFFFF & (0xFFFF << real % kFractalRows);
  k_.call("set_mask_norm");
  k_.call("set_vector_mask", {{"high", 0}, {"low", padding * kEachRowOfARepeat}});
  k_.call("vector_dup", {{"dst", scores[used - 1]}, {"scalar", kHidden}, {"repeat", rows_ / 4}});
}

Tensor VectorStages::softmax(const Step& step, const Tensor& scores) {
  k_.when(step.is_first, [&] {
    k_.fill(max_, kLowestMax);
    k_.fill(sum_, 0);
  });
  if (plan_.scale != 1) k_.compute(Op::Mul, scores, {scores, plan_.scale});
  if (plan_.causal_shift) hide_later_keys(step, scores, *plan_.causal_shift);
  if (plan_.mask) hide_masked_keys(step, scores, *plan_.mask, arguments_.mask.value());
  k_.when(is_less(plan_.keys.in_tile(step.key_tile).count, plan_.keys.tile),
          [&] { hide_padding(scores); });

  const int64_t groups = plan_.keys.groups();
  const Tensor new_max =
      reduce_rows(Op::Max, scores, floats("maxima", {ceil_div(groups, 2), rows_ * kFractalRows}));
  const Tensor correction = corrections_[step.slot];
  k_.compute(Op::Max, new_max, {new_max, max_});
  k_.compute(Op::Sub, correction, {max_, new_max});
  const Tensor offsets = spread(new_max);
  k_.copy(max_, new_max);
  k_.compute(Op::Exp, correction, {correction});
  k_.compute(Op::Sub, scores, {scores, offsets});
  k_.compute(Op::Mul, sum_, {sum_, correction});
  k_.compute(Op::Exp, scores, {scores});

  const int64_t block = plan_.block_elements();
  Tensor weights =
      k_.tensor("weights", Space::UB, plan_.dtype, {plan_.keys.tile / block, rows_ * block});
  if (plan_.dtype == DType::Float32) {
    k_.copy(weights.view({groups, 2, rows_, block}),
            scores.view({groups, 2, rows_, block}, {rows_ * kFractalRows, block, kFractalRows, 1}));
  } else {
    narrow(weights, scores);
  }
  k_.when(step.is_refinement, [&] { keep_rounding_error(weights, scores); });
  // Outside the branch, so that the next scores may load once its first instruction has read these.
  const Tensor sums =
      reduce_rows(Op::Add, scores, floats("sums", {ceil_div(groups, 2), rows_ * kFractalRows}));
  k_.when(is_equal(step.is_refinement, 0), [&] { k_.compute(Op::Add, sum_, {sum_, sums}); });
  k_.when(step.is_last, [&] {
    k_.copy(final_max_[step.slot], max_);
    k_.copy(final_sum_[step.slot], sum_);
  });
  return weights;
}

void VectorStages::keep_rounding_error(const Tensor& weights, const Tensor& exact) {
  k_.for_range(plan_.keys.groups(), [&](const Expr& group) {
    const Tensor rounded = floats("rounded", {rows_ * kFractalRows});
    k_.cast(rounded, weights[group]);
    k_.compute(Op::Sub, exact[group], {exact[group], rounded});
  });
  narrow(weights, exact);
}

void VectorStages::narrow(const Tensor& dst, const Tensor& src) {
  k_.cast(dst, src, plan_.dtype == DType::BFloat16 ? "r" : "");
}

void VectorStages::accumulate(const Step& step, const Tensor& product) {
  k_.when(
      step.is_first, [&] { k_.copy(total_, product); },
      [&] {
        k_.compute(Op::Mul, total_, {total_, spread(corrections_[step.slot])});
        k_.compute(Op::Add, total_, {total_, product});
      });
  store(step, product);
}

void VectorStages::store(const Step& step, const Tensor& scratch) {
  const tik::Count rows = real_rows(step);
  k_.when(step.is_last & is_less(0, rows.count), [&] {
    // A row's sum is at least 1, or else 0 because it sees no key.
    const Tensor sum = final_sum_[step.slot];
    const Tensor max = final_max_[step.slot];
    const Tensor factor = floats("factor", {rows_});
    const Tensor divisor = floats("divisor", {rows_});
    k_.compute(Op::Min, factor, {sum, 1});
    k_.compute(Op::Max, divisor, {sum, 1});
    k_.compute(Op::Mul, max, {max, factor});
    k_.compute(Op::Div, factor, {factor, divisor});

    const int64_t groups = plan_.width.groups();
    Tensor result = scratch.view({rows_, plan_.width.tile});
    k_.compute(
        Op::Mul, as_tile(result, groups),
        {total_.view({groups, rows_, kFractalRows}), spread(factor).view({rows_, kFractalRows})});
    const Tensor out =
        k_.tensor("out", Space::UB, plan_.dtype, {rows_, plan_.width.tile}, {.single = true});
    if (plan_.dtype == DType::Float32) {
      k_.copy(out, result);
    } else {
      narrow(out, result);
    }
    const std::vector<tik::Count> shape{rows, plan_.width.in_tile(step.width_tile)};
    const Tensor target = matrix_of(arguments_.out, plan_.out, plan_, step)[first_query(step)] +
                          step.width_tile * plan_.width.tile;
    k_.copy(target.view(shape, {plan_.out.row_stride, 1}), out.view(shape, out.strides));

    k_.when(is_equal(step.width_tile, 0), [&] {
      const Expr first =
          (step.batch * plan_.out.heads + step.head) * plan_.out.length + first_query(step);
      for (const auto& [to, from] :
           {std::pair(arguments_.softmax_max, max), std::pair(arguments_.softmax_sum, sum)}) {
        const Tensor blocks = k_.tensor("statistic", Space::UB, DType::Float32,
                                        {rows_, kStatisticCopies}, {.single = true});
        k_.splat(blocks, from);
        k_.data_move(to + first * kStatisticCopies, blocks, 1, rows.count);
      }
    });
  });
}

}  // namespace aicsim::kernels::ops::attention
