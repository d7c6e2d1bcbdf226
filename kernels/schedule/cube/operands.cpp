// From GM into L1, whatever the layout.
#include "kernels/schedule/cube/operands.h"

#include <utility>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/cube/opcodes.h"

namespace aicsim::kernels::schedule::cube {

using ir::Expr;
using ir::Extent;

Operand::Operand(const TiledProduct& tiled, ir::Builder& builder, Side side, std::string tensor)
    : tiled_(tiled), builder_(builder), side_(side), tensor_(std::move(tensor)) {
  const std::string stem = side == Side::A ? "a" : "b";
  const int64_t elements = tiled.l1_elements(side);
  for (int64_t slot = 0; slot < (tiled.is_kept(side) ? 1 : tiled.l1_slots()); ++slot) {
    l1_buffers_.push_back(builder.buffer(stem + ".l1", Space::L1, dtype(), elements));
  }
  if (tiled.is_staged(side)) staging_ = builder.buffer(stem + ".nd", Space::UB, dtype(), elements);
}

const std::string& Operand::l1_buffer(int64_t slot) const {
  return l1_buffers_[static_cast<size_t>(slot) % l1_buffers_.size()];
}

Expr Operand::address_in_gm(const L1Load& load, const Expr& row, const Expr& column) const {
  const Expr within = offset_in(tiled_.layout(side_), load.rows.start + row, column);
  return Expr::address_of(tensor_) + (load.matrix + within) * bytes_of(dtype());
}

void Operand::load_directly(const L1Load& load) {
  const int64_t group = tiled_.layout(side_).group;
  const int64_t depth = dsl::fractal_depth(dtype());
  const Expr into = Expr::address_of(load.buffer) + load.first_row * kBlockBytes;
  if (group == depth) {
    load_fractals(load, into);
  } else if (group == 0) {
    convert_rows(load, into, load.columns);
  } else {
    // A group that is wider than a fractal is an ND matrix of its own.
    builder_.loop("group", quotient_up(load.columns.extent, group), [&](const Expr& index) {
      const Span piece = piece_of(builder_, load.columns.extent, group, index);
      convert_rows(load, into + index * load.pitch * (group / depth * kBlockBytes),
                   {load.columns.start + piece.start, piece.extent});
    });
  }
}

void Operand::load_fractals(const L1Load& load, const Expr& into) {
  const int64_t depth = dsl::fractal_depth(dtype());
  const int64_t stored_rows = tiled_.layout(side_).group_stride / depth;
  const Extent groups = quotient_up(load.columns.extent, depth);
  const Expr& rows = load.rows.extent.count;
  const Expr from = address_in_gm(load, 0, load.columns.start);
  if (stored_rows <= operand_limit("copy_gm_to_cbuf", "src_gap")) {
    builder_.call("copy_gm_to_cbuf", {{"dst", into},
                                      {"src", from},
                                      {"n_burst", groups.count},
                                      {"len_burst", rows},
                                      {"src_gap", stored_rows - rows},
                                      {"dst_gap", load.pitch - rows}});
    return;
  }
  builder_.loop("group", groups, [&](const Expr& index) {
    builder_.call("copy_gm_to_cbuf", {{"dst", into + index * load.pitch * kBlockBytes},
                                      {"src", from + index * (stored_rows * kBlockBytes)},
                                      {"len_burst", rows}});
  });
}

void Operand::convert_rows(const L1Load& load, const Expr& into, const Span& columns) {
  const std::string opcode = nd_to_nz_opcode(dtype());
  const int64_t stride = tiled_.layout(side_).row_stride;
  const auto convert = [&](const Expr& row, const Expr& rows, int64_t row_stride) {
    builder_.call(opcode, {{"dst", into + row * kBlockBytes},
                           {"src", address_in_gm(load, row, columns.start)},
                           {"n", rows},
                           {"d", columns.extent.count},
                           {"src_d", row_stride},
                           {"dst_c0_stride", load.pitch}});
  };
  if (stride <= tiled_.features.longest_row) {
    convert(0, load.rows.extent.count, stride);
  } else {
    builder_.loop("row", load.rows.extent,
                  [&](const Expr& row) { convert(row, 1, columns.extent.most); });
  }
}

void Operand::load_through_ub(const Expr& condition, const L1Load& load) {
  const dsl::MatrixLayout& layout = tiled_.layout(side_);
  const int64_t depth = dsl::fractal_depth(dtype());
  const Extent groups = quotient_up(load.columns.extent, depth);
  const Expr offset = load.matrix + offset_in(layout, load.rows.start, load.columns.start);
  builder_.when(condition, [&] {
    builder_.append(ir::TileOp{.op = ir::Op::Load,
                               .extents = {load.rows.extent, load.columns.extent},
                               .destination = {staging_, 0, {groups.most * depth, 1}},
                               .sources = {{tensor_, offset, {layout.row_stride, 1}}}});
  });
  builder_.when(condition, [&] {
    builder_.independent([&] {
      builder_.loop("group", groups, [&](const Expr& index) {
        builder_.call("copy_ubuf_to_cbuf",
                      {{"dst", Expr::address_of(load.buffer) +
                                   (index * load.pitch + load.first_row) * kBlockBytes},
                       {"src", Expr::address_of(staging_) + index * kBlockBytes},
                       {"n_burst", load.rows.extent.count},
                       {"len_burst", 1},
                       {"src_gap", groups.most - 1}});
      });
    });
  });
}

}  // namespace aicsim::kernels::schedule::cube
