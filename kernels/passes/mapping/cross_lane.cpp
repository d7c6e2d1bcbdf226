// The vector instructions that do not work lane by lane.
#include <fmt/format.h>

#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;

// The row, counted in whole repeats of `lanes`.
Dimension in_repeats(const Dimension& row, int64_t lanes) {
  Dimension repeats{{divide_up(row.extent.count, lanes), ceil_div(row.extent.most, lanes)},
                    row.strides};
  for (int64_t& stride : repeats.strides) stride *= lanes;
  return repeats;
}

}  // namespace

void map_splat(ir::Builder& builder, const StridedLoop& loop) {
  const std::string opcode = fmt::format("vbrcb.b{}", bits_of(loop.dtypes[0]));
  // An even number of repeats keeps a 16-bit source on a block.
  const int64_t limit = operand_limit(opcode, "repeat") / 2 * 2;
  for_each_piece(builder, in_repeats(loop.row, kBlocksPerRepeat), limit, loop.bases,
                 [&](const Addresses& at, const Expr& repeats) {
                   builder.call(opcode, {{"dst", at[0]}, {"src", at[1]}, {"repeat", repeats}});
                 });
}

void map_row_reduction(ir::Builder& builder, ir::Op combine, const StridedLoop& loop) {
  constexpr int64_t kValueOnly = 2;
  const DType dtype = loop.dtypes[0];
  const std::string opcode = fmt::format("vc{}.{}", ir::name_of(combine), suffix_of(dtype));
  std::vector<Dimension> loops = loop.outer;
  Dimension rows{ir::Extent::fixed(1), {bytes_of(dtype), kRepeatBytes}};
  if (!loops.empty()) {
    rows = loops.back();
    loops.pop_back();
  }
  enable_lanes(builder, loop.row.extent.most);
  for_each_point(builder, loops, loop.bases, [&](const Addresses& bases) {
    for_each_piece(builder, rows, operand_limit(opcode, "repeat"), bases,
                   [&](const Addresses& at, const Expr& repeats) {
                     ir::NamedOperands operands{{"dst", at[0]},
                                                {"src", at[1]},
                                                {"repeat", repeats},
                                                {"dst_rep", rows.strides[0] / bytes_of(dtype)},
                                                {"src_rep", rows.strides[1] / kBlockBytes}};
                     if (combine != ir::Op::Add) operands.emplace_back("order", kValueOnly);
                     builder.call(opcode, operands);
                   });
  });
}

// A comparison writes a bit for each element to UB. vsel finds them through CMPMASK, which can only
// be loaded from UB, so their address goes there first.
void map_select(ir::Builder& builder, const ir::TileOp& tile, const StridedLoop& loop) {
  constexpr int64_t kBitsAtAddressInRegister = 2;
  if (!loop.outer.empty()) throw std::logic_error("a vector select needs contiguous operands");
  const std::string_view type = suffix_of(loop.dtypes[1]);
  const int64_t lanes = kRepeatBytes / bytes_of(loop.dtypes[1]);
  Dimension repeats = in_repeats(loop.row, lanes);
  const std::string bits =
      builder.buffer("bits", Space::UB, DType::UInt8, repeats.extent.most * lanes / 8);
  const Expr pointer =
      Expr::address_of(builder.buffer("bits.address", Space::UB, DType::UInt32, 8));

  const std::string compare =
      fmt::format("vcmpv{}_{}.{}", tile.literal ? "s" : "", tile.mode, type);
  Addresses bases = loop.bases;
  bases[0] = Expr::address_of(bits);
  repeats.strides[0] = lanes / 8;
  // Four repeats make whole blocks of bits.
  const int64_t limit = operand_limit(compare, "repeat") / 4 * 4;
  builder.independent([&] {
    enable_lanes(builder, 1);
    builder.call("vector_dup.u32", {{"dst", pointer}, {"scalar", bases[0]}});
    for_each_piece(builder, repeats, limit, bases, [&](const Addresses& at, const Expr& count) {
      ir::NamedOperands operands{{"dst", at[0]}, {"repeat", count}};
      operands.emplace_back(tile.literal ? "src" : "src0", at[1]);
      operands.emplace_back(tile.literal ? "scalar" : "src1",
                            tile.literal ? static_cast<int64_t>(*tile.literal) : at[2]);
      builder.call(compare, operands);
    });
  });
  builder.call("set_cmpmask", {{"src", pointer}});
  builder.call("pipe_barrier", {{"pipe", ir::pipe_operand(Pipe::V)}});

  enable_elements(builder, loop.row.extent.count);
  ir::Call select =
      ir::make_call(fmt::format("vsel.{}", type), {{"dst", loop.bases[0]},
                                                   {"src0", loop.bases[loop.bases.size() - 2]},
                                                   {"src1", loop.bases.back()},
                                                   {"mode", kBitsAtAddressInRegister}});
  select.also_reads = {bits};
  builder.append(std::move(select));
}

}  // namespace aicsim::kernels::passes
