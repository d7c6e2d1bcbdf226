#include <algorithm>

#include "kernels/ops/flash_attention_score/stages.h"

namespace aicsim::kernels::ops::attention {

// The two products take turns, so one copy of each operand keeps the cube and its loads overlapped.
CubeStages::CubeStages(tik::Kernel& kernel, const Plan& plan, Arguments arguments)
    : k_(kernel),
      plan_(plan),
      arguments_(std::move(arguments)),
      queries_(operand("queries.a", Space::L0A, plan.queries.tile, plan.depth.tile)),
      keys_(operand("keys.b", Space::L0B, plan.depth.tile, plan.keys.tile)),
      weights_(operand("weights.a", Space::L0A, plan.queries.tile, plan.keys.tile)),
      values_(operand("values.b", Space::L0B, plan.keys.tile, plan.width.tile)),
      scores_(operand("scores.c", Space::L0C, plan.queries.tile, plan.keys.tile)),
      product_(operand("product.c", Space::L0C, plan.queries.tile, plan.width.tile)) {}

Tensor CubeStages::operand(const std::string& name, Space space, int64_t rows, int64_t columns) {
  return k_.tensor(name, space, space == Space::L0C ? DType::Float32 : plan_.dtype,
                   {rows, columns});
}

// For cores with no load that makes fractals.
void CubeStages::load_through_ub(const Tensor& tile, const Tensor& source, const Cut& columns,
                                 const Expr& column_tile, const Expr& is_partial) {
  const int64_t groups = tile.shape[0].most;
  const int64_t rows = tile.shape[1].most;
  const int64_t block = plan_.block_elements();
  const Tensor staged = k_.tensor("staged", Space::UB, plan_.dtype, {rows, columns.tile});
  k_.when(is_partial, [&] { k_.fill(staged, 0); });
  k_.copy(staged.view(source.shape, staged.strides), source);

  // A load fills whole blocks, with whatever it likes.
  const int64_t in_last_block = columns.last() % block;
  k_.when(in_last_block == 0 ? 0 : is_equal(column_tile, columns.tiles() - 1), [&] {
    constexpr int64_t kRowsAtOnce = 128;
    k_.call("set_mask_norm");
    k_.call("set_vector_mask", {{"high", 0}, {"low", (1 << block) - (1 << in_last_block)}});
    for (int64_t row = 0; row < rows; row += kRowsAtOnce) {
      k_.call("vector_dup", {{"dst", staged[row] + (columns.last() - in_last_block)},
                             {"scalar", 0},
                             {"repeat", std::min(rows - row, kRowsAtOnce)},
                             {"dst_rep", groups}});
    }
  });
  k_.independent([&] {
    k_.for_range(groups, [&](const Expr& group) {
      k_.data_move(tile[group], staged + group * block, rows, 1, groups - 1);
    });
  });
}

// Into L1, as [groups of a block's columns][rows][a block].
Tensor CubeStages::load_tile(const std::string& name, const Tensor& matrix, const Cut& rows,
                             const Expr& row_tile, const Cut& columns, const Expr& column_tile) {
  const int64_t block = plan_.block_elements();
  Tensor tile = k_.tensor(name, Space::L1, plan_.dtype, {columns.tile / block, rows.tile, block});
  const tik::Count height = rows.in_tile(row_tile);
  const tik::Count width = columns.in_tile(column_tile);
  const Tensor source =
      matrix.slice(0, row_tile * rows.tile, height).slice(1, column_tile * columns.tile, width);
  const Expr is_short = is_less(height.count, rows.tile);
  if (!k_.core().runs("copy_gm_to_cbuf_multi_nd2nz_b16")) {
    load_through_ub(tile, source, columns, column_tile,
                    is_short | is_less(width.count, columns.tile));
    return tile;
  }
  // The load itself pads its last block with zeros.
  k_.when(is_short | is_at_most(width.count, columns.tile - block), [&] {
    k_.call("create_cbuf_matrix",
            {{"dst", tile}, {"value", 0}, {"repeat", tile.shape[0].most}, {"length", rows.tile}});
  });
  const auto load = [&](const Expr& first, const Expr& count, int64_t pitch) {
    k_.call("copy_gm_to_cbuf_multi_nd2nz", {{"dst", tile + first * block},
                                            {"src", source[first]},
                                            {"n", count},
                                            {"d", width.count},
                                            {"src_d", pitch},
                                            {"dst_c0_stride", rows.tile}});
  };
  constexpr int64_t kWidestPitch = 65535;
  if (source.strides[0] <= kWidestPitch) {
    load(0, height.count, source.strides[0]);
  } else {
    k_.independent([&] { k_.for_range(height.count, [&](const Expr& row) { load(row, 1, 1); }); });
  }
  return tile;
}

// L1 has its fractals column by column, and L0A row by row.
void CubeStages::load_left(const Tensor& left, const Tensor& tile) {
  const int64_t row_groups = plan_.queries.groups();
  k_.independent([&] {
    k_.for_range(row_groups, [&](const Expr& group) {
      k_.call("load_cbuf_to_ca", {{"dst", left[group * kFractalRows]},
                                  {"src", tile},
                                  {"index", group},
                                  {"repeat", tile.shape[0].most},
                                  {"src_stride", row_groups}});
    });
  });
}

Tensor CubeStages::score(const Step& step) {
  const Tensor query = matrix_of(arguments_.query, plan_.query, plan_, step);
  const Tensor key = matrix_of(arguments_.key, plan_.key, plan_, step);
  k_.for_range(plan_.depth.tiles(), [&](const Expr& part) {
    k_.when(plan_.depth.tiles() > 1 ? 1 : step.is_first, [&] {
      load_left(queries_,
                load_tile("queries", query, plan_.queries, step.query_tile, plan_.depth, part));
    });
    // The keys' fractals, as they lie, are those of their transpose in L0B.
    const Tensor keys = load_tile("keys", key, plan_.keys, step.key_tile, plan_.depth, part);
    const int64_t fractals = keys.shape[0].most * plan_.keys.groups();
    constexpr int64_t kFractalsAtOnce = 128;
    k_.independent([&] {
      for (int64_t first = 0; first < fractals; first += kFractalsAtOnce) {
        k_.call("load_cbuf_to_cb", {{"dst", keys_ + first * kFractalRows * plan_.block_elements()},
                                    {"src", keys},
                                    {"index", first},
                                    {"repeat", std::min(fractals - first, kFractalsAtOnce)}});
      }
    });
    k_.call("mad", {{"c", scores_},
                    {"a", queries_},
                    {"b", keys_},
                    {"m", plan_.queries.tile},
                    {"k", plan_.depth.tile},
                    {"n", plan_.keys.tile},
                    {"init", is_equal(part, 0)}});
  });
  return scores_;
}

void CubeStages::fetch_values(const Step& step) {
  const Tensor values = load_tile("values", matrix_of(arguments_.value, plan_.value, plan_, step),
                                  plan_.keys, step.key_tile, plan_.width, step.width_tile);
  if (plan_.dtype == DType::Float32) {
    // As a map one pixel high under a filter of one pixel, which this load transposes.
    k_.call("set_fmatrix", {{"value", plan_.keys.tile | (1 << 16)}});
    k_.call("img2colv2_cbuf_to_cb", {{"dst", values_},
                                     {"src", values},
                                     {"step_k", plan_.width.tile},
                                     {"step_m", plan_.keys.tile},
                                     {"channels", plan_.width.tile}});
    return;
  }
  k_.independent([&] {
    k_.for_range(plan_.keys.groups(), [&](const Expr& group) {
      k_.call("load_cbuf_to_cb", {{"dst", values_[group * kFractalRows]},
                                  {"src", values},
                                  {"index", group},
                                  {"repeat", plan_.width.groups()},
                                  {"src_stride", plan_.keys.groups()},
                                  {"transpose", 1}});
    });
  });
}

Tensor CubeStages::weigh_values(const Tensor& weights) {
  const int64_t block = plan_.block_elements();
  const int64_t groups = plan_.keys.tile / block;
  const Tensor tile =
      k_.tensor("weights", Space::L1, plan_.dtype, {groups, plan_.queries.tile, block});
  k_.data_move(tile, weights, 1, groups * plan_.queries.tile);
  load_left(weights_, tile);
  k_.call("mad", {{"c", product_},
                  {"a", weights_},
                  {"b", values_},
                  {"m", plan_.queries.tile},
                  {"k", plan_.keys.tile},
                  {"n", plan_.width.tile},
                  {"init", 1}});
  return product_;
}

}  // namespace aicsim::kernels::ops::attention
