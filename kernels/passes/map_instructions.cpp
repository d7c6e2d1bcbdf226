#include <fmt/format.h>

#include "kernels/passes/mapping/mappers.h"
#include "kernels/passes/passes.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Op;

bool is_bitwise(Op op) { return op == Op::And || op == Op::Or || op == Op::Not; }

// The vector instruction for an element-wise operation. The table may not have it.
std::string vector_opcode(const ir::TileOp& tile, const StridedLoop& loop) {
  const DType to = loop.dtypes.front();
  const DType from = loop.dtypes.back();
  switch (tile.op) {
    case Op::Convert: {
      const std::string rounding = tile.mode != "wrap" ? tile.mode : is_float(from) ? "z" : "";
      return fmt::format("vconv_{}2{}{}", suffix_of(from), suffix_of(to), rounding);
    }
    case Op::Copy:
      return fmt::format("vcopy.b{}", bits_of(to));
    case Op::Fill:
      return fmt::format("vector_dup.{}", suffix_of(to));
    case Op::LeakyRelu:
      return fmt::format("vlrelu.{}", suffix_of(to));
    default:
      return fmt::format("v{}{}.{}", ir::name_of(tile.op), tile.literal ? "s" : "", suffix_of(to));
  }
}

// Bitwise instructions are 16 bits wide, and a 32-bit element is two of theirs.
StridedLoop as_halfwords(StridedLoop loop) {
  loop.dtypes.assign(loop.dtypes.size(), DType::UInt16);
  loop.row.extent = {loop.row.extent.count * 2, loop.row.extent.most * 2};
  for (int64_t& stride : loop.row.strides) stride /= 2;
  return loop;
}

void map_lanes(ir::Builder& builder, const ir::TileOp& tile, StridedLoop loop,
               const configs::CoreKind& core) {
  if (is_bitwise(tile.op) && bytes_of(loop.dtypes[0]) == 4) loop = as_halfwords(std::move(loop));
  const std::string opcode = vector_opcode(tile, loop);
  if (isa::find_opcode(opcode) == nullptr) {
    map_to_scalar_unit(builder, tile, loop);
    return;
  }
  ir::NamedOperands fixed;
  if (tile.literal) fixed.emplace_back("scalar", static_cast<int64_t>(*tile.literal));
  if (tile.mode != "wrap") {
    map_elementwise(builder, opcode, loop, fixed, core);
    return;
  }
  const ir::Expr ctrl = builder.call_for_value("ctrl", "get_ctrl");
  builder.call("set_ctrl", {{"value", ctrl | static_cast<int64_t>(isa::kCtrlWrapConversions)}});
  map_elementwise(builder, opcode, loop, fixed, core);
  builder.call("set_ctrl", {{"value", ctrl}});
}

void map_on_one_pipe(ir::Builder& builder, const ir::TileOp& tile, const StridedLoop& loop,
                     const configs::CoreKind& core) {
  if (tile.op == Op::Load || tile.op == Op::Store) {
    map_transfer(builder, tile.op, loop);
  } else if (tile.op == Op::Splat) {
    map_splat(builder, loop);
  } else if (tile.op == Op::Reduce && is_float(loop.dtypes[0]) && tile.mode != "mul") {
    map_row_reduction(builder, ir::find_op(tile.mode).value(), loop);
  } else if (tile.op == Op::Reduce || tile.op == Op::Select) {
    map_to_scalar_unit(builder, tile, loop);
  } else {
    map_lanes(builder, tile, loop, core);
  }
}

void map_tile(ir::Builder& builder, const ir::TileOp& tile, const configs::CoreKind& core) {
  const StridedLoop loop = to_strided_loop(tile, builder.kernel());
  if (tile.op == Op::Select && is_float(loop.dtypes[1])) {
    map_select(builder, tile, loop);
  } else {
    builder.independent([&] { map_on_one_pipe(builder, tile, loop, core); });
  }
}

ir::Block map_block(ir::Builder& builder, const ir::Block& block, const configs::CoreKind& core) {
  return builder.collect([&] {
    for (const ir::Stmt& stmt : block) {
      builder.set_source(stmt.source);
      if (const auto* tile = stmt.as<ir::TileOp>()) {
        map_tile(builder, *tile, core);
      } else {
        builder.append(stmt.node, map_block(builder, stmt.body, core));
      }
    }
  });
}

}  // namespace

void map_instructions(ir::Kernel& kernel, const configs::CoreKind& core) {
  ir::Builder builder(kernel);
  kernel.body = map_block(builder, kernel.body, core);
}

}  // namespace aicsim::kernels::passes
