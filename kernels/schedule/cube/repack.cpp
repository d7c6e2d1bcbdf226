#include "kernels/schedule/cube/repack.h"

#include <utility>

#include "isa/support/arithmetic.h"

namespace aicsim::kernels::schedule::cube {
namespace {

bool must_be_turned(const TiledProduct& tiled, Side side) {
  return tiled.is_transposed(side) && !tiled.features.can_transpose;
}

}  // namespace

RepackChoices repack_choices(const Workload& work, const CubeFeatures& features) {
  const TiledProduct tiled{work, features};
  RepackChoices choices;
  for (const Side side : {Side::A, Side::B}) {
    const dsl::MatrixLayout& layout = tiled.layout(side);
    const bool is_nd = layout.group == 0;
    // Only a load that converts leaves zeros after a feature map's last channel.
    const bool lacks_zeros =
        side == Side::A && work.product.window && is_nd && !features.converts_nd;
    const bool is_needed = must_be_turned(tiled, side) || lacks_zeros;
    if (is_needed) choices.needed |= side_bit(side);
    if (is_needed || is_nd) choices.possible |= side_bit(side);
    if (is_nd && (layout.row_stride * bytes_of(work.dtype) % kBlockBytes != 0 ||
                  layout.row_stride > features.longest_row)) {
      choices.useful |= side_bit(side);
    }
  }
  return choices;
}

Repacked repack(Workload& work, Side side, const CubeFeatures& features) {
  const TiledProduct tiled{work, features};
  dsl::Product& product = work.product;
  dsl::MatrixLayout& layout = side == Side::A ? product.a : product.b;
  const bool turns = must_be_turned(tiled, side);
  int64_t rows = side == Side::A ? product.m : product.n;
  int64_t columns = product.k;
  if (side == Side::A && product.window) {
    rows = product.window->rows.size * product.window->columns.size;
    columns = product.window->channels;
  } else if (tiled.is_transposed(side) && !turns) {
    std::swap(rows, columns);
  }

  const int64_t k0 = dsl::fractal_depth(work.dtype);
  movement::Move box;
  if (!turns) {
    box.axes = {{rows, layout.row_stride, k0}};
  } else {
    const int64_t group = layout.group != 0 ? layout.group : rows;
    box.axes = {{rows / group, layout.group_stride, group * k0}, {group, 1, k0}};
    (side == Side::A ? product.trans_a : product.trans_b) = side == Side::B;
  }
  dsl::MatrixLayout packed{k0, k0, rows * k0, Shape(product.batch.size())};
  int64_t elements = rows * round_up(columns, k0);
  for (size_t axis = product.batch.size(); axis-- > 0;) {
    if (layout.batch_strides[axis] == 0) continue;
    box.axes.push_back({product.batch[axis], layout.batch_strides[axis], elements});
    packed.batch_strides[axis] = elements;
    elements *= product.batch[axis];
  }
  const int64_t column_stride = turns ? layout.row_stride : 1;
  layout = packed;
  return {into_blocks(box, columns, column_stride, k0, rows * k0), elements};
}

std::vector<movement::Move> into_blocks(const movement::Move& box, int64_t channels, int64_t stride,
                                        int64_t c0, int64_t block_stride) {
  std::vector<movement::Move> moves;
  const int64_t whole = channels / c0;
  if (whole > 0) {
    std::vector<movement::Axis>& axes = moves.emplace_back(box).axes;
    axes.insert(axes.end(), {{whole, c0 * stride, block_stride}, {c0, stride, 1}});
  }
  if (channels % c0 != 0) {
    movement::Move& rest = moves.emplace_back(box);
    rest.axes.push_back({channels % c0, stride, 1, 0, c0 - channels % c0});
    rest.from_offset += whole * c0 * stride;
    rest.to_offset += whole * block_stride;
  }
  return moves;
}

}  // namespace aicsim::kernels::schedule::cube
