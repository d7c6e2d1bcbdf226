#include <fmt/format.h>

#include <algorithm>

#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {

// A row is a burst, and the longest dimension whose gaps fit the operands is the list of bursts.
void map_transfer(Mapper& mapper, ir::Op op, const StridedLoop& loop) {
  ir::Builder& builder = mapper.builder();
  const bool loads = op == ir::Op::Load;
  const size_t global = loads ? 1 : 0;
  const size_t local = 1 - global;
  const int64_t size = bytes_of(loop.dtypes[0]);
  const ir::Expr row_bytes = loop.row.extent.count * size;

  // Only the byte-granular form leaves the bytes after a tail alone.
  const std::string plain = loads ? "copy_gm_to_ubuf" : "copy_ubuf_to_gm";
  const bool is_whole_blocks = loop.outer.empty() && loop.row.extent.is_fixed() &&
                               loop.row.extent.most * size % kBlockBytes == 0;
  if (is_whole_blocks) {
    builder.independent([&] {
      builder.call(
          plain,
          {{"dst", loop.bases[0]}, {"src", loop.bases[1]}, {"len_burst", row_bytes / kBlockBytes}});
    });
    return;
  }
  const std::string opcode = fmt::format("{}_align_b{}", plain, 8 * std::min<int64_t>(size, 4));
  if (!mapper.runs(opcode)) {
    (loads ? map_block_load : map_block_store)(mapper, loop);
    return;
  }
  const std::string global_gap = loads ? "src_gap" : "dst_gap";
  const std::string local_gap = loads ? "dst_gap" : "src_gap";

  std::optional<size_t> bursts;
  for (size_t i = 0; i < loop.outer.size(); ++i) {
    const int64_t pitch = loop.outer[i].strides[global];
    const bool fits =
        pitch >= loop.row.extent.most * size && pitch <= operand_limit(opcode, global_gap);
    if (fits && (!bursts || loop.outer[i].extent.most >= loop.outer[*bursts].extent.most))
      bursts = i;
  }
  const auto copy = [&](const Addresses& at, ir::NamedOperands operands) {
    operands.insert(operands.end(), {{"dst", at[0]}, {"src", at[1]}, {"len_burst", row_bytes}});
    builder.call(opcode, operands);
  };
  builder.independent([&] {
    if (!bursts) {
      for_each_point(builder, loop.outer, loop.bases, [&](const Addresses& at) { copy(at, {}); });
      return;
    }
    const Dimension& rows = loop.outer[*bursts];
    for_each_point(builder, loop.outer_without(*bursts), loop.bases, [&](const Addresses& bases) {
      for_each_piece(builder, rows, operand_limit(opcode, "n_burst"), bases,
                     [&](const Addresses& at, const ir::Expr& count) {
                       copy(at, {{"n_burst", count},
                                 {global_gap, rows.strides[global] - row_bytes},
                                 {local_gap, (rows.strides[local] - row_bytes) / kBlockBytes}});
                     });
    });
  });
}

}  // namespace aicsim::kernels::passes
