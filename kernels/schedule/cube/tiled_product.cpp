#include "kernels/schedule/cube/tiled_product.h"

#include <algorithm>
#include <array>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/cube/opcodes.h"

namespace aicsim::kernels::schedule::cube {

using dsl::fractal_depth;
using dsl::kFractalRows;

CubeFeatures::CubeFeatures(const configs::Chip& of_chip, DType dtype)
    : chip(of_chip),
      core(chip.cube_cores()),
      converts_nd(core.runs(nd_to_nz_opcode(dtype))),
      can_transpose(core.runs(transposing_opcode(dtype))),
      has_fixpipe(core.runs("copy_matrix_cc_to_gm.f32")),
      has_bias_table(converts_nd && core.runs("copy_cbuf_to_bt")),
      unfolds_whole_steps(core.runs(img2col_opcode(true, dtype))),
      widest_stride(operand_limit(img2col_opcode(false, DType::Float16), "stride_w")),
      widest_filter(operand_limit(img2col_opcode(false, DType::Float16), "filter_w")),
      longest_row(operand_limit(nd_to_nz_opcode(dtype), "src_d")) {}

const dsl::MatrixLayout& TiledProduct::layout(Side side) const {
  return side == Side::A ? work.product.a : work.product.b;
}

bool TiledProduct::is_transposed(Side side) const {
  return side == Side::A ? work.product.trans_a : !work.product.trans_b;
}

bool TiledProduct::is_staged(Side side) const {
  return !features.converts_nd && layout(side).group != fractal_depth(work.dtype);
}

int64_t TiledProduct::granule(Side side) const {
  if (!is_transposed(side)) return kFractalRows;
  return std::max({kFractalRows, fractal_depth(work.dtype), layout(side).group});
}

int64_t TiledProduct::depth_granule() const {
  int64_t granule = fractal_depth(work.dtype);
  if (work.product.window) return granule;
  for (const Side side : {Side::A, Side::B}) {
    granule = std::max(granule, is_transposed(side) ? kFractalRows : layout(side).group);
  }
  return granule;
}

bool TiledProduct::can_keep(Side side) const {
  const dsl::Product& product = work.product;
  const Shape& strides = layout(side).batch_strides;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (product.batch[axis] > 1 && strides[axis] != 0) return false;
  }
  if ((side == Side::A && product.window) || tiling.split_k > 1 || is_staged(side)) return false;
  // Cores take the tiles in turn, so each stays in its place across a band that spans them all.
  const bool changes_fastest =
      tiling.block_order == (side == Side::A ? 0 : 1) && tiling.l2_tile == tiles(side);
  return tiles(side) == 1 || (changes_fastest && tiling.cores % tiles(side) == 0);
}

// FixPipe must empty every unit that a mad fills, and a transposing load of bytes pads the mad.
bool TiledProduct::can_use_unit_flags() const {
  const bool pads_columns = is_transposed(Side::B) && bytes_of(work.dtype) == 1 &&
                            ceil_div(work.product.n, kFractalRows) % 2 != 0;
  return features.has_fixpipe && !pads_columns;
}

int64_t TiledProduct::tiles_in_a_row() const {
  return ceil_div(work.product.window.value().columns.outputs(), tiling.tile_m);
}

int64_t TiledProduct::tiles(Side side) const {
  const dsl::Product& product = work.product;
  if (side == Side::B) return ceil_div(product.n, tiling.tile_n);
  if (product.window && tiles_in_a_row() > 1) {
    return product.window->rows.outputs() * tiles_in_a_row();
  }
  return ceil_div(product.m, tiling.tile_m);
}

int64_t TiledProduct::tiles() const {
  return tiling.split_k * element_count(work.product.batch) * tiles(Side::A) * tiles(Side::B);
}

int64_t TiledProduct::most_own_tiles() const { return ceil_div(tiles(), tiling.cores); }

int64_t TiledProduct::padded(Side side) const {
  return round_up(side == Side::A ? tiling.tile_m : tiling.tile_n, granule(side));
}

int64_t TiledProduct::chunks() const {
  return ceil_div(ceil_div(work.product.k, tiling.l1_k), tiling.split_k);
}

int64_t TiledProduct::steps() const { return ceil_div(tiling.l1_k, tiling.l0_k); }

int64_t TiledProduct::l1_slots() const {
  return std::min(tiling.buffers, most_own_tiles() * chunks());
}

int64_t TiledProduct::l0_slots() const {
  return std::min({tiling.buffers, l1_slots() * steps(), int64_t{2}});
}

// Only if a tile is one chunk does its slot tell it from the next.
int64_t TiledProduct::accumulators() const {
  const int64_t bytes = l1_slots() * padded(Side::A) * padded(Side::B) * bytes_of(DType::Float32);
  return chunks() == 1 && bytes <= features.core.bytes_of(Space::L0C) ? l1_slots() : 1;
}

Patch TiledProduct::patch() const {
  const auto& [rows, columns, channels] = work.product.window.value();
  const int64_t depth = fractal_depth(work.dtype);
  const int64_t kernel_columns = std::min(columns.kernel, tiling.l1_k / depth);
  const int64_t kernel_rows = std::min(rows.kernel, tiling.l1_k / (kernel_columns * depth));
  const int64_t out_rows = std::max<int64_t>(tiling.tile_m / columns.outputs(), 1);
  const int64_t out_columns = std::min(tiling.tile_m, columns.outputs());
  const bool has_whole_rows = tiles_in_a_row() == 1 && kernel_columns == columns.kernel &&
                              columns.stride <= features.widest_stride;
  const int64_t width = has_whole_rows ? columns.size
                                       : (out_columns - 1) * columns.stride +
                                             (kernel_columns - 1) * columns.dilation + 1;
  return {std::min(rows.size, (out_rows - 1) * rows.stride + (kernel_rows - 1) * rows.dilation + 1),
          std::min(columns.size, width),
          tiling.l1_k / (kernel_rows * kernel_columns),
          kernel_rows,
          kernel_columns,
          has_whole_rows};
}

int64_t TiledProduct::l1_depth(Side side) const {
  return is_kept(side) ? round_up(work.product.k, depth_granule()) : tiling.l1_k;
}

int64_t TiledProduct::l1_elements(Side side) const {
  if (side == Side::B || !work.product.window) return padded(side) * l1_depth(side);
  const Patch most = patch();
  return most.rows * most.columns * most.channels;
}

int64_t TiledProduct::l0_elements(Side side) const { return padded(side) * tiling.l0_k; }

int64_t TiledProduct::bias_elements() const {
  constexpr int64_t kBurstElements = 32;  // of float16
  const bool uses_table = work.bias && features.has_bias_table && tiling.split_k == 1;
  return uses_table ? round_up(padded(Side::B), kBurstElements) : 0;
}

std::optional<Shortfall> TiledProduct::shortfall() const {
  constexpr int64_t kSumBytes = bytes_of(DType::Float32);
  const int64_t size = bytes_of(work.dtype);
  int64_t l1 = l1_slots() * round_up(bias_elements() * kSumBytes, kFractalBytes);
  int64_t staging = 0;
  for (const Side side : {Side::A, Side::B}) {
    l1 += (is_kept(side) ? 1 : l1_slots()) * round_up(l1_elements(side) * size, kFractalBytes);
    if (is_staged(side)) staging += l1_elements(side) * size;
  }
  const std::array<Shortfall, 6> needs{{
      {Space::L0C, padded(Side::A) * padded(Side::B) * kSumBytes},
      {Space::L0A, l0_slots() * l0_elements(Side::A) * size},
      {Space::L0B, l0_slots() * l0_elements(Side::B) * size},
      {Space::BT, bias_elements() * kSumBytes},
      {Space::L1, l1},
      {Space::UB, 2 * staging},  // the other half is for the results
  }};
  for (const Shortfall& need : needs) {
    if (need.needed > features.core.bytes_of(need.space)) return need;
  }
  return std::nullopt;
}

}  // namespace aicsim::kernels::schedule::cube
