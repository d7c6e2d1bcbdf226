#include <fmt/format.h>

#include <algorithm>

#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;

constexpr int64_t kBitsAtAddressInRegister = 2;  // a mode of vsel

// A comparison writes a bit for each element to UB. vsel finds them through CMPMASK, which can only
// be loaded from UB, so their address goes there first.
void select_by_stream(ir::Builder& builder, const std::string& compare, const Operation& select,
                      const StridedLoop& loop) {
  const int64_t lanes = kRepeatBytes / bytes_of(loop.dtypes[1]);
  Dimension repeats = in_steps_of(loop.row, lanes);
  const std::string bits =
      builder.buffer("bits", Space::UB, DType::UInt8, repeats.extent.most * lanes / 8);
  const Expr pointer =
      Expr::address_of(builder.buffer("bits.address", Space::UB, DType::UInt32, 8));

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
      operands.emplace_back(select.literal ? "src" : "src0", at[1]);
      operands.emplace_back(select.literal ? "scalar" : "src1",
                            select.literal ? static_cast<int64_t>(*select.literal) : at[2]);
      builder.call(compare, operands);
    });
  });
  builder.call("set_cmpmask", {{"src", pointer}});
  builder.call("pipe_barrier", {{"pipe", ir::pipe_operand(Pipe::V)}});

  enable_elements(builder, loop.row.extent.count);
  ir::Call choice = ir::make_call(fmt::format("vsel.{}", suffix_of(loop.dtypes[1])),
                                  {{"dst", loop.bases[0]},
                                   {"src0", loop.bases[loop.bases.size() - 2]},
                                   {"src1", loop.bases.back()},
                                   {"mode", kBitsAtAddressInRegister}});
  choice.also_reads = {bits};
  builder.append(std::move(choice));
}

// CMPMASK holds the bits of one repeat, so each takes a comparison and a selection of its own.
void select_by_register(ir::Builder& builder, const std::string& compare, const StridedLoop& loop) {
  const int64_t lanes = kRepeatBytes / bytes_of(loop.dtypes[1]);
  const auto block_stride = [&](size_t operand) { return loop.row.strides[operand] == 0 ? 0 : 1; };
  const auto write_repeat = [&](const Addresses& at) {
    builder.call(compare, {{"src0", at[1]},
                           {"src1", at[2]},
                           {"src0_blk", block_stride(1)},
                           {"src1_blk", block_stride(2)}});
    builder.call(fmt::format("vsel.{}", suffix_of(loop.dtypes[1])),
                 {{"dst", at[0]},
                  {"src0", at[3]},
                  {"src1", at[4]},
                  {"src0_blk", block_stride(3)},
                  {"src1_blk", block_stride(4)}});
  };
  const ir::Extent& elements = loop.row.extent;
  Dimension whole = in_steps_of(loop.row, lanes);
  whole.extent = {elements.count / lanes, elements.most / lanes};
  enable_lanes(builder, lanes);
  for_each_point(builder, {whole}, loop.bases, write_repeat);
  builder.when(elements.count % lanes, [&] {
    Addresses rest = loop.bases;
    for (size_t i = 0; i < rest.size(); ++i) {
      rest[i] = rest[i] + whole.extent.count * whole.strides[i];
    }
    enable_elements(builder, elements.count % lanes);
    write_repeat(rest);
  });
}

}  // namespace

void map_select(Mapper& mapper, const Operation& select, const StridedLoop& loop) {
  const DType dtype = loop.dtypes[1];
  const auto comparison = [&](std::string_view form) {
    return fmt::format("{}_{}.{}", form, select.mode, suffix_of(dtype));
  };
  const std::string choice = fmt::format("vsel.{}", suffix_of(dtype));
  const std::string to_stream = comparison(select.literal ? "vcmpvs" : "vcmpv");
  // A stream takes whole repeats, which only a single row has room for.
  const bool streams =
      loop.outer.empty() && mapper.runs(to_stream) &&
      mapper.runs_with(choice, "mode", kBitsAtAddressInRegister) &&
      std::find(loop.row.strides.begin(), loop.row.strides.end(), 0) == loop.row.strides.end();
  if (!streams && !(mapper.runs(comparison("vcmp")) && mapper.runs(choice))) {
    map_to_scalar_unit(mapper.builder(), select, loop);
    return;
  }
  if (!streams && select.literal) {
    const std::vector<ir::Extent> extents = loop.extents();
    map_select(mapper, {select.op, select.mode},
               loop_over(extents, {loop.operand(0), loop.operand(1),
                                   mapper.constant(dtype, *select.literal, extents.size()),
                                   loop.operand(2), loop.operand(3)}));
    return;
  }
  // Nothing would order a selection's write after its comparison's read.
  const std::string result = buffer_at(loop.bases[0]);
  if (!streams && (result == buffer_at(loop.bases[1]) || result == buffer_at(loop.bases[2]))) {
    const std::vector<ir::Extent> extents = loop.extents();
    const Strided chosen = mapper.scratch("chosen", loop.dtypes[0], extents);
    map_select(mapper, select,
               loop_over(extents, {chosen, loop.operand(1), loop.operand(2), loop.operand(3),
                                   loop.operand(4)}));
    mapper.copy(extents, loop.operand(0), chosen);
    return;
  }
  if (streams) {
    select_by_stream(mapper.builder(), to_stream, select, loop);
    return;
  }
  mapper.builder().independent([&] {
    for_each_point(mapper.builder(), loop.outer, loop.bases, [&](const Addresses& at) {
      select_by_register(mapper.builder(), comparison("vcmp"), {loop.dtypes, at, {}, loop.row});
    });
  });
}

}  // namespace aicsim::kernels::passes
