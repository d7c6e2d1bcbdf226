// Moving elements within their blocks, which only the transposing instructions can do.
#include <fmt/format.h>

#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;
using ir::Extent;

constexpr int64_t kSquareBlocks = 16;

// scatter_vnchwconv over every point of `squares`, whose strides are the destination's and the
// source's. `to` and `from` are the blocks of the first square.
void transpose_squares(ir::Builder& builder, const std::string& opcode,
                       const std::vector<Dimension>& squares, const Addresses& to,
                       const Addresses& from) {
  StridedLoop loop{.outer = {squares.begin(), squares.end() - 1}, .row = squares.back()};
  loop.merge_dimensions();
  loop.outer.push_back(loop.row);
  const auto longest = std::max_element(loop.outer.begin(), loop.outer.end(), [](auto& a, auto& b) {
    return a.extent.most < b.extent.most;
  });
  const Dimension repeats = *longest;
  loop.outer.erase(longest);

  const auto write_piece = [&](const Addresses& offsets, const Expr& count) {
    for (size_t va = 0; va < 4; ++va) {
      ir::NamedOperands operands{{"va", static_cast<int64_t>(va)}};
      for (size_t i = 0; i < 8; ++i) {
        operands.emplace_back(fmt::format("a{}", i),
                              (va < 2 ? to : from)[va % 2 * 8 + i] + offsets[va / 2]);
      }
      builder.call("set_va_reg_sb", operands);
    }
    // A single repeat would step before it starts.
    const Expr steps = is_less(1, count);
    ir::Call call =
        ir::make_call(opcode, {{"dst_va", 0},
                               {"src_va", 2},
                               {"repeat", count},
                               {"dst_rep", steps * (repeats.strides[0] / kBlockBytes)},
                               {"src_rep", steps * (repeats.strides[1] / kBlockBytes)}});
    call.also_reads = {buffer_at(from[0])};
    call.also_writes = {buffer_at(to[0]), buffer_at(to[1])};
    builder.append(std::move(call));
  };
  builder.independent([&] {
    for_each_point(builder, loop.outer, {0, 0}, [&](const Addresses& offsets) {
      for_each_piece(builder, repeats, operand_limit(opcode, "repeat"), offsets, write_piece);
    });
  });
}

// Element j of the destination's row i is element i of the source's row j.
class Transposer {
 public:
  Transposer(Mapper& mapper, const StridedLoop& loop)
      : mapper_(mapper),
        loop_(loop),
        i_(loop.outer.back()),
        j_(loop.row),
        block_(kBlockBytes / bytes_of(loop.dtypes[0])) {}

  void map() {
    const std::string opcode = fmt::format("scatter_vnchwconv_b{}", bits_of(loop_.dtypes[0]));
    if (j_.extent.most % kSquareBlocks != 0 || !mapper_.runs(opcode)) {
      transpose_halves();
      return;
    }
    const int64_t row_blocks = kSquareBlocks / block_;
    Addresses to;
    Addresses from;
    for (int64_t k = 0; k < kSquareBlocks; ++k) {
      to.push_back(loop_.bases[0] +
                   (k / row_blocks * i_.strides[0] + k % row_blocks * kBlockBytes));
      from.push_back(loop_.bases[1] + k * j_.strides[1]);
    }
    transpose_squares(mapper_.builder(), opcode, squares(kSquareBlocks), to, from);
  }

 private:
  std::vector<Dimension> squares(int64_t source_rows) const {
    std::vector<Dimension> all(loop_.outer.begin(), loop_.outer.end() - 1);
    all.insert(all.end(), {in_steps_of(j_, source_rows), in_steps_of(i_, block_)});
    return all;
  }

  // 32-bit elements with the 16-bit instruction. With each source row given twice, an element's low
  // half fills both halves of its place in one block, and its high half in the next.
  void transpose_halves() {
    std::vector<Dimension> all = squares(block_);
    std::vector<Extent> extents;
    extents.reserve(all.size() + 1);
    for (const Dimension& dimension : all) extents.push_back(dimension.extent);
    extents.push_back(Extent::fixed(block_ * block_));
    const Strided high = mapper_.scratch("high", loop_.dtypes[0], extents);
    bool is_in_place = true;
    for (size_t d = 0; d < all.size(); ++d) {
      is_in_place =
          is_in_place && (all[d].extent.most == 1 || all[d].strides[0] == high.strides[d]);
      all[d].strides[0] = high.strides[d];
    }
    is_in_place = is_in_place && i_.strides[0] == kBlockBytes;
    const Expr low =
        is_in_place ? loop_.bases[0] : mapper_.scratch("low", loop_.dtypes[0], extents).base;
    Addresses to;
    Addresses from;
    for (int64_t k = 0; k < kSquareBlocks; ++k) {
      to.push_back((k % 2 == 0 ? low : high.base) + k / 2 * kBlockBytes);
      from.push_back(loop_.bases[1] + k / 2 * j_.strides[1]);
    }
    transpose_squares(mapper_.builder(), "scatter_vnchwconv_b16", all, to, from);
    merge_high_halves(loop_over(extents, {{high.dtype, low, high.strides}, high}));
    if (is_in_place) return;

    Strided destination = loop_.operand(0);
    destination.strides.insert(destination.strides.end() - 2, kBlockBytes);
    Strided merged{high.dtype, low, high.strides};
    merged.strides[merged.strides.size() - 2] = kBlockBytes;
    extents[extents.size() - 2] = i_.extent;
    extents.back() = Extent::fixed(block_);
    mapper_.copy(extents, destination, merged);
  }

  // The loop's rows are whole repeats.
  void merge_high_halves(const StridedLoop& loop) {
    constexpr uint64_t kOddLanes = 0xAAAA;
    ir::Builder& builder = mapper_.builder();
    builder.independent([&] {
      enable_in_blocks(builder, DType::UInt16, kOddLanes);
      for_each_point(builder, loop.outer, loop.bases, [&](const Addresses& row) {
        for_each_piece(
            builder, in_steps_of(loop.row, block_ * kBlocksPerRepeat),
            operand_limit("vor.u16", "repeat"), row, [&](const Addresses& at, const Expr& repeats) {
              builder.call("vor.u16",
                           {{"dst", at[0]}, {"src0", at[1]}, {"src1", at[1]}, {"repeat", repeats}});
            });
      });
    });
  }

  Mapper& mapper_;
  const StridedLoop& loop_;
  const Dimension& i_;
  const Dimension& j_;
  int64_t block_;
};

}  // namespace

bool map_transposition(Mapper& mapper, const StridedLoop& loop) {
  const int64_t size = bytes_of(loop.dtypes[0]);
  if (loop.outer.empty() || (size != 2 && size != 4)) return false;
  const Dimension& i = loop.outer.back();
  const int64_t block = kBlockBytes / size;
  if (loop.row.strides[0] != size || i.strides[1] != size || i.extent.most % block != 0 ||
      loop.row.extent.most % block != 0 || loop.row.strides[1] % kBlockBytes != 0) {
    return false;
  }
  Transposer(mapper, loop).map();
  return true;
}

void map_splat(Mapper& mapper, const StridedLoop& loop) {
  ir::Builder& builder = mapper.builder();
  const DType dtype = loop.dtypes[0];
  const std::string opcode = fmt::format("vbrcb.b{}", bits_of(dtype));
  if (mapper.runs(opcode)) {
    // An even number of repeats keeps a 16-bit source on a block.
    const int64_t limit = operand_limit(opcode, "repeat") / 2 * 2;
    builder.independent([&] {
      for_each_point(builder, loop.outer, loop.bases, [&](const Addresses& row) {
        for_each_piece(
            builder, in_steps_of(loop.row, kBlocksPerRepeat), limit, row,
            [&](const Addresses& at, const Expr& repeats) {
              builder.call(opcode, {{"dst", at[0]}, {"src", at[1]}, {"repeat", repeats}});
            });
      });
    });
    return;
  }
  // The transpose of a matrix whose rows are all the source.
  const int64_t block = kBlockBytes / bytes_of(dtype);
  std::vector<Extent> extents = loop.extents();
  extents.push_back(Extent::fixed(block));
  Strided destination = loop.operand(0);
  destination.strides.push_back(bytes_of(dtype));
  Strided source = loop.operand(1);
  source.strides.push_back(0);
  const auto transpose = [&](const std::vector<Extent>& shape, const Strided& to) {
    StridedLoop square{{dtype, dtype}, {to.base, source.base}};
    for (size_t d = 0; d < shape.size(); ++d)
      square.outer.push_back({shape[d], {to.strides[d], source.strides[d]}});
    square.row = square.outer.back();
    square.outer.pop_back();
    Transposer(mapper, square).map();
  };
  if (loop.row.extent.most % block == 0) {
    transpose(extents, destination);
    return;
  }
  std::vector<Extent> padded = extents;
  padded[padded.size() - 2].most = round_up(loop.row.extent.most, block);
  const Strided blocks = mapper.scratch("blocks", dtype, padded);
  transpose(padded, blocks);
  mapper.copy(extents, destination, blocks);
}

}  // namespace aicsim::kernels::passes
