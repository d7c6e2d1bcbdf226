// Reductions along rows. Long rows are shortened first, in scratch buffers.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/support/arithmetic.h"
#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;
using ir::Extent;
using ir::Op;

class RowReducer {
 public:
  RowReducer(Mapper& mapper, Op combine, const StridedLoop& loop)
      : mapper_(mapper),
        builder_(mapper.builder()),
        combine_(combine),
        loop_(loop),
        dtype_(loop.dtypes[0]),
        size_(bytes_of(dtype_)),
        block_(kBlockBytes / size_),
        length_(loop.row.extent.most),
        lists_(loop.outer),
        rows_{Extent::fixed(1), {size_, kRepeatBytes}} {
    if (lists_.empty()) return;
    rows_ = lists_.back();
    lists_.pop_back();
  }

  void map() {
    constexpr int64_t kValueOnly = 2;
    ir::NamedOperands order;
    if (combine_ != Op::Add) order.emplace_back("order", kValueOnly);
    const bool by_repeat = order.empty() ? mapper_.runs(opcode("vc"))
                                         : mapper_.runs_with(opcode("vc"), "order", kValueOnly);
    const bool by_block = results_fill_blocks() && rows_.extent.is_fixed() && has_fast_blocks();
    const bool by_column = results_fill_blocks() && mapper_.runs(opcode("v"));
    const int64_t lanes = block_ * kBlocksPerRepeat;
    const int64_t rows = rows_.extent.most;
    // The instruction that reduces a whole repeat is slow, but has the least to set up.
    const bool prefers_repeats =
        by_repeat && (by_block ? rows < kBlocksPerRepeat : !by_column || rows < lanes);
    const int64_t longest = prefers_repeats ? lanes : block_;
    if (length_ > longest) {
      const bool folds_once = has_fast_blocks() && length_ > lanes && length_ <= 2 * lanes;
      const Strided shorter = has_fast_blocks() && !folds_once
                                  ? reduce_each_block()
                                  : fold_into_scratch(folds_once ? lanes : longest);
      RowReducer(mapper_, combine_,
                 loop_over(extents(rows_.extent, Extent::fixed(length_)), {operand(0), shorter}))
          .map();
    } else if (prefers_repeats) {
      reduce_repeats(opcode("vc"), size_, order);
    } else if (by_block) {
      reduce_blocks();
    } else if (by_column) {
      reduce_columns();
    } else {
      map_to_scalar_unit(builder_, {Op::Reduce, std::string(ir::name_of(combine_))}, loop_);
    }
  }

 private:
  std::string opcode(std::string_view prefix) const {
    return fmt::format("{}{}.{}", prefix, ir::name_of(combine_), suffix_of(dtype_));
  }

  // Whether reducing each block of a repeat takes no longer than folding it would.
  bool has_fast_blocks() const {
    const configs::VectorTiming& timing =
        mapper_.core().vector.timing_of(fmt::format("vcg{}", ir::name_of(combine_)));
    return size_ == 4 && mapper_.runs(opcode("vcg")) && timing.repeat_cycles <= 2;
  }

  bool results_fill_blocks() const {
    return rows_.strides[0] == size_ &&
           mapper_.alignment_of(offset_in_buffer(loop_.bases[0])) == kBlockBytes &&
           std::all_of(lists_.begin(), lists_.end(),
                       [](const Dimension& list) { return list.strides[0] % kBlockBytes == 0; });
  }

  std::vector<Extent> extents(const Extent& rows, const Extent& columns) const {
    std::vector<Extent> all;
    for (const Dimension& list : lists_) all.push_back(list.extent);
    all.insert(all.end(), {rows, columns});
    return all;
  }

  Strided operand(size_t index) const {
    Strided result = loop_.operand(index);
    if (loop_.outer.empty()) result.strides.insert(result.strides.begin(), rows_.strides[index]);
    return result;
  }

  // A repeat for each row. `unit` is the size of a repeat's results.
  void reduce_repeats(const std::string& name, int64_t unit, const ir::NamedOperands& fixed) {
    builder_.independent([&] {
      enable_lanes(builder_, length_);
      for_each_point(builder_, lists_, loop_.bases, [&](const Addresses& bases) {
        for_each_piece(builder_, rows_, operand_limit(name, "repeat"), bases,
                       [&](const Addresses& at, const Expr& repeats) {
                         ir::NamedOperands operands = fixed;
                         operands.insert(operands.end(),
                                         {{"dst", at[0]},
                                          {"src", at[1]},
                                          {"repeat", repeats},
                                          {"dst_rep", rows_.strides[0] / unit},
                                          {"src_rep", rows_.strides[1] / kBlockBytes}});
                         builder_.call(name, operands);
                       });
      });
    });
  }

  // These two return the shorter rows, and leave their length in `length_`.
  Strided reduce_each_block() {
    const int64_t lanes = block_ * kBlocksPerRepeat;
    const int64_t results = ceil_div(length_, block_);
    Strided blocks =
        mapper_.scratch("blocks", dtype_, extents(rows_.extent, Extent::fixed(results)));
    const auto reduce_part = [&](int64_t first, int64_t repeats, int64_t width) {
      if (repeats == 0 || width == 0) return;
      Strided to = blocks.from(first * kBlockBytes);
      Strided from = operand(1).from(first * kRepeatBytes);
      to.strides.back() = kBlockBytes;
      from.strides.back() = kRepeatBytes;
      StridedLoop loop = loop_over(extents(rows_.extent, Extent::fixed(repeats)), {to, from});
      loop.outer.push_back(std::exchange(loop.row, {Extent::fixed(width), {0, size_}}));
      std::iter_swap(loop.outer.end() - 1,
                     std::max_element(loop.outer.begin(), loop.outer.end(), [](auto& a, auto& b) {
                       return a.extent.most < b.extent.most;
                     }));
      RowReducer(mapper_, combine_, loop).reduce_repeats(opcode("vcg"), kBlockBytes, {});
    };
    builder_.independent([&] {
      reduce_part(0, length_ / lanes, lanes);
      reduce_part(length_ / lanes, 1, length_ % lanes);
    });
    length_ = results;
    return blocks;
  }

  Strided fold_into_scratch(int64_t unit) {
    const int64_t kept = round_up(ceil_div(length_, 2), unit);
    const int64_t paired = length_ - kept;
    // An odd number of blocks keeps the rows out of each other's banks.
    Strided folded = mapper_.scratch(
        "fold", dtype_, extents(rows_.extent, Extent::fixed((kept / block_ | 1) * block_)));
    const Strided source = operand(1);
    if (paired < kept) {
      // An operand starts on a block, so copy from the one that the pairs end in, before they do.
      const int64_t first = paired / block_ * block_;
      mapper_.copy(extents(rows_.extent, Extent::fixed(kept - first)), folded.from(first * size_),
                   source.from(first * size_));
    }
    const std::vector pairs = extents(rows_.extent, Extent::fixed(paired));
    mapper_.map({combine_}, loop_over(pairs, {folded, source, source.from(kept * size_)}));
    length_ = fold(folded, pairs, pairs.size() - 1, kept, unit);
    return folded;
  }

  // A block for each row.
  void reduce_blocks() {
    const std::string name = opcode("vcg");
    const auto write_repeats = [&](int64_t first_row, int64_t repeats, int64_t blocks) {
      if (repeats == 0 || blocks == 0) return;
      Dimension groups = in_steps_of(rows_, kBlocksPerRepeat);
      groups.extent = Extent::fixed(repeats);
      const Addresses bases{loop_.bases[0] + first_row * size_,
                            loop_.bases[1] + first_row * rows_.strides[1]};
      enable_in_blocks(builder_, dtype_, (uint64_t{1} << length_) - 1, blocks);
      for_each_point(builder_, lists_, bases, [&](const Addresses& list) {
        for_each_piece(builder_, groups, operand_limit(name, "repeat"), list,
                       [&](const Addresses& at, const Expr& count) {
                         builder_.call(name, {{"dst", at[0]},
                                              {"src", at[1]},
                                              {"repeat", count},
                                              {"src_blk", rows_.strides[1] / kBlockBytes},
                                              {"src_rep", groups.strides[1] / kBlockBytes}});
                       });
      });
    };
    const int64_t rest = rows_.extent.most % kBlocksPerRepeat;
    builder_.independent([&] {
      write_repeats(0, rows_.extent.most / kBlocksPerRepeat, kBlocksPerRepeat);
      write_repeats(rows_.extent.most - rest, 1, rest);
    });
  }

  // Halves the `count` along one axis until at most `unit` are left, and returns how many.
  int64_t fold(const Strided& tile, std::vector<Extent> shape, size_t axis, int64_t count,
               int64_t unit) {
    while (count > unit) {
      const int64_t kept = round_up(ceil_div(count, 2), unit);
      shape[axis] = Extent::fixed(count - kept);
      mapper_.map({combine_}, loop_over(shape, {tile, tile, tile.from(kept * tile.strides[axis])}));
      count = kept;
    }
    return count;
  }

  // Transposed, rows of a block are folded as columns.
  void reduce_columns() {
    constexpr int64_t kSquare = 16;
    const int64_t count = rows_.extent.most;
    const Extent squares = Extent::fixed(round_up(count, count > block_ ? kSquare : block_));
    const Extent block = Extent::fixed(block_);
    const size_t last = lists_.size() + 1;
    const Strided rows = mapper_.scratch("rows", dtype_, extents(squares, block));
    mapper_.copy(extents(rows_.extent, block), rows, operand(1));

    const Strided columns = mapper_.scratch("columns", dtype_, extents(block, squares));
    Strided across = rows;
    std::swap(across.strides[last - 1], across.strides[last]);
    mapper_.copy(extents(block, squares), columns, across);
    fold(columns, extents(block, squares), last - 1, length_, 1);

    Strided results = operand(0);
    std::swap(results.strides[last - 1], results.strides[last]);
    mapper_.copy(extents(Extent::fixed(1), rows_.extent), results, columns);
  }

  Mapper& mapper_;
  ir::Builder& builder_;
  Op combine_;
  StridedLoop loop_;
  DType dtype_;
  int64_t size_;
  int64_t block_;
  int64_t length_;
  std::vector<Dimension> lists_;  // of rows
  Dimension rows_;
};

}  // namespace

void map_row_reduction(Mapper& mapper, ir::Op combine, const StridedLoop& loop) {
  RowReducer(mapper, combine, loop).map();
}

}  // namespace aicsim::kernels::passes
