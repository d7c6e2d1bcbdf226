// Reductions along rows of at most a repeat.
#include <fmt/format.h>

#include <algorithm>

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
    const bool by_block =
        results_fill_blocks() && rows_.extent.is_fixed() && mapper_.runs(opcode("vcg"));
    if (by_block && (!by_repeat || rows_.extent.most >= kBlocksPerRepeat)) {
      reduce_blocks();
    } else if (by_repeat) {
      reduce_repeats(opcode("vc"), size_, order);
    } else if (results_fill_blocks() && mapper_.runs(opcode("v"))) {
      reduce_columns();
    } else {
      map_to_scalar_unit(builder_, {Op::Reduce, std::string(ir::name_of(combine_))}, loop_);
    }
  }

 private:
  std::string opcode(std::string_view prefix) const {
    return fmt::format("{}{}.{}", prefix, ir::name_of(combine_), suffix_of(dtype_));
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

  // A block for each row, which is several times faster. Longer rows take two steps.
  void reduce_blocks() {
    const std::string name = opcode("vcg");
    if (length_ > block_) {
      const std::vector partial = extents(rows_.extent, Extent::fixed(ceil_div(length_, block_)));
      const Strided blocks = mapper_.scratch("blocks", dtype_, partial);
      Strided firsts = blocks;
      firsts.strides.back() = 0;
      RowReducer(mapper_, combine_,
                 loop_over(extents(rows_.extent, loop_.row.extent), {firsts, operand(1)}))
          .reduce_repeats(name, kBlocksPerRepeat * size_, {});
      RowReducer(mapper_, combine_, loop_over(partial, {operand(0), blocks})).reduce_blocks();
      return;
    }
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

  // With no reduction instruction: fold each row into a block, and transpose the blocks.
  void reduce_columns() {
    constexpr int64_t kSquare = 16;
    const Extent squares =
        Extent::fixed(round_up(rows_.extent.most, rows_.extent.most > block_ ? kSquare : block_));
    const Extent block = Extent::fixed(block_);
    const size_t last = lists_.size() + 1;
    const std::vector all = extents(rows_.extent, Extent::fixed(round_up(length_, block_)));
    // An odd number of blocks keeps the rows out of each other's banks.
    const Strided rows = mapper_.scratch(
        "rows", dtype_, extents(squares, Extent::fixed((ceil_div(length_, block_) | 1) * block_)));
    mapper_.copy(all, rows, operand(1));
    const int64_t left = fold(rows, all, last, length_, block_);

    const Strided columns = mapper_.scratch("columns", dtype_, extents(block, squares));
    Strided across = rows;
    std::swap(across.strides[last - 1], across.strides[last]);
    mapper_.copy(extents(block, squares), columns, across);
    fold(columns, extents(block, squares), last - 1, left, 1);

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
