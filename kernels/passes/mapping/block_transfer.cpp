// Byte-exact transfers on a core whose copies move only whole blocks.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "isa/support/arithmetic.h"
#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;
using ir::Extent;

// A transfer as lists of rows, each of which a few instructions can move.
class BurstLists {
 public:
  BurstLists(ir::Builder& builder, const StridedLoop& loop, bool loads)
      : builder_(builder),
        opcode_(loads ? "copy_gm_to_ubuf" : "copy_ubuf_to_gm"),
        global_(loads ? 1 : 0),
        bases_(loop.bases),
        lists_(loop.outer) {
    const int64_t bytes = loop.row.extent.most * bytes_of(loop.dtypes[0]);
    rows_ = {Extent::fixed(1), {round_up(bytes, kBlockBytes), round_up(bytes, kBlockBytes)}};
    const int64_t widest = operand_limit(opcode_, "src_gap") * kBlockBytes;
    int64_t longest = 0;  // of the lists that one instruction takes
    for (size_t i = 0; i < loop.outer.size(); ++i) {
      const Dimension& rows = loop.outer[i];
      const auto [least, most] = std::minmax(rows.strides[0], rows.strides[1]);
      const int64_t bursts = ceil_div(rows.extent.most, period(rows));
      if (least >= bytes && most * period(rows) <= widest && bursts >= longest) {
        longest = bursts;
        rows_ = rows;
        lists_ = loop.outer_without(i);
      }
    }
  }

  const Dimension& rows() const { return rows_; }

  void for_each_list(const std::function<void(const Addresses&)>& body) const {
    for_each_point(builder_, lists_, bases_, body);
  }

  // Gaps are whole blocks, so one instruction takes the rows that are a whole period apart.
  void copy(const Addresses& list, const Expr& rows, const Expr& blocks) const {
    const int64_t step = period(rows_);
    const Extent starts{smaller(rows, step), std::min(rows_.extent.most, step)};
    builder_.loop("phase", starts, [&](const Expr& phase) {
      Dimension bursts = in_steps_of(rows_, step);
      bursts.extent.count = bursts.extent.most == 1 ? 1 : divide_up(rows - phase, step);
      for_each_piece(builder_, bursts, operand_limit(opcode_, "n_burst"),
                     {list[0] + phase * rows_.strides[0], list[1] + phase * rows_.strides[1]},
                     [&](const Addresses& at, const Expr& count) {
                       builder_.call(opcode_,
                                     {{"dst", at[0]},
                                      {"src", at[1]},
                                      {"n_burst", count},
                                      {"len_burst", blocks},
                                      {"dst_gap", bursts.strides[0] / kBlockBytes - blocks},
                                      {"src_gap", bursts.strides[1] / kBlockBytes - blocks}});
                     });
    });
  }

  void copy_all(const Expr& blocks) const {
    builder_.independent([&] {
      for_each_list([&](const Addresses& list) { copy(list, rows_.extent.count, blocks); });
    });
  }

 private:
  int64_t period(const Dimension& rows) const {
    return kBlockBytes / std::gcd(rows.strides[global_], kBlockBytes);
  }

  ir::Builder& builder_;
  std::string opcode_;
  size_t global_;
  Addresses bases_;
  std::vector<Dimension> lists_;
  Dimension rows_;
};

// An element at a time. `from` and `to` are the suffixes of ld_ and st_.
void move_elements(ir::Builder& builder, std::string_view to, std::string_view from, DType dtype,
                   const Addresses& at, const Expr& bytes) {
  const int64_t size = bytes_of(dtype);
  const Dimension elements{{bytes / size, kBlockBytes / size}, {size, size}};
  for_each_point(builder, {elements}, at, [&](const Addresses& element) {
    const Expr value = builder.call_for_value("element", fmt::format("ld_{}.s{}", from, 8 * size),
                                              {{"address", element[1]}});
    builder.call(fmt::format("st_{}.s{}", to, 8 * size),
                 {{"address", element[0]}, {"value", value}});
  });
}

class BlockStorer {
 public:
  BlockStorer(Mapper& mapper, const StridedLoop& loop)
      : mapper_(mapper),
        builder_(mapper.builder()),
        loop_(loop),
        bytes_(loop.row.extent.count * bytes_of(loop.dtypes[0])),
        most_bytes_(loop.row.extent.most * bytes_of(loop.dtypes[0])) {}

  void map() {
    if (loop_.row.extent.is_fixed() && most_bytes_ < kBlockBytes && store_packed()) return;
    Expr is_long = most_bytes_ < kBlockBytes ? 0 : is_at_most(kBlockBytes, bytes_);
    if (mapper_.least_of(bytes_) >= kBlockBytes) is_long = 1;
    if (mapper_.alignment_of(bytes_) == kBlockBytes || is_long != 0) {
      BurstLists(builder_, loop_, false).copy_all(bytes_ / kBlockBytes);
    }
    if (mapper_.alignment_of(bytes_) == kBlockBytes) return;
    const auto store_ends = [&] {
      builder_.when(is_long, [&] { store_last_blocks(); });
      builder_.when(is_equal(is_long, 0), [&] { store_elements(); });
    };
    if (loop_.row.extent.is_fixed() || is_long == 1) {
      builder_.when(bytes_ % kBlockBytes, store_ends);
      return;
    }
    // A loop of one trip or none: a branch's flags would hold up the scalar unit on every tile.
    builder_.append(ir::For{builder_.unique_name("ends"), is_less(0, bytes_ % kBlockBytes)},
                    builder_.collect(store_ends));
  }

 private:
  // Short rows that lie end to end in GM are packed into long ones first.
  bool store_packed() {
    if (loop_.outer.empty() || loop_.outer.back().strides[0] != most_bytes_) return false;
    std::vector<Extent> runs = loop_.extents();
    runs.pop_back();
    runs.back().most *= loop_.row.extent.most;
    Strided packed = mapper_.scratch("packed", loop_.dtypes[0], runs);
    packed.strides.insert(packed.strides.end() - 1, most_bytes_);
    mapper_.copy(loop_.extents(), packed, loop_.operand(1));
    mapper_.map({ir::Op::Store}, loop_over(loop_.extents(), {loop_.operand(0), packed}));
    return true;
  }

  // The loop's rows, as that many halfwords each.
  std::vector<Extent> rows_of(int64_t halfwords) const {
    std::vector<Extent> extents = loop_.extents();
    extents.back() = Extent::fixed(halfwords);
    return extents;
  }

  Strided source(DType dtype, const Expr& first_byte) const {
    Strided from = loop_.operand(1).from(first_byte);
    from.dtype = dtype;
    from.strides.back() = bytes_of(dtype);
    return from;
  }

  // Room for `halfwords` from each of the loop's rows, and for whole squares of them.
  Strided row_scratch(std::string_view hint, DType dtype, int64_t elements) {
    Strided rows =
        mapper_.scratch(hint, dtype, {Extent::fixed(squares() * kSquare), Extent::fixed(elements)});
    int64_t stride = rows.strides[0];
    rows.strides.erase(rows.strides.begin());
    for (size_t d = loop_.outer.size(); d-- > 0; stride *= loop_.outer[d].extent.most) {
      rows.strides.insert(rows.strides.begin(), stride);
    }
    return rows;
  }

  int64_t squares() const {
    int64_t rows = 1;
    for (const Dimension& dimension : loop_.outer) rows *= dimension.extent.most;
    return ceil_div(rows, kSquare);
  }

  // The last 32 bytes of each row go as one block, over some that are there already. Transposed,
  // a row's halfwords are a block apart, so the way back can start from any of them. Where a row
  // may have an odd number of bytes, each is converted to a halfword for that.
  void store_last_blocks() {
    const bool widens = mapper_.alignment_of(bytes_) == 1;
    const DType unit = widens ? DType::UInt8 : DType::UInt16;
    const int64_t block = kBlockBytes / bytes_of(unit);
    const Operation move{widens ? ir::Op::Convert : ir::Op::Copy};
    const DType halfword = widens ? DType::Float16 : DType::UInt16;
    const Strided ends = row_scratch("ends", halfword, 2 * block);
    mapper_.map(move, loop_over(rows_of(2 * block),
                                {ends, source(unit, (bytes_ / kBlockBytes - 1) * kBlockBytes)}));

    const Extent all = Extent::fixed(squares());
    const Extent square = Extent::fixed(kSquare);
    const std::vector<Extent> shape{all, Extent::fixed(2 * block), square};
    const Strided columns = mapper_.scratch("columns", halfword, shape);
    mapper_.copy(shape, columns, {halfword, ends.base, {kSquare * 4 * block, 2, 4 * block}});
    Strided last = row_scratch("last", halfword, block);
    const Expr skipped = bytes_ % kBlockBytes / bytes_of(unit) * kBlockBytes;
    mapper_.copy({all, square, Extent::fixed(block)},
                 {halfword, last.base, {kSquare * 2 * block, 2 * block, 2}},
                 {halfword, columns.base + skipped, {columns.strides[0], 2, kBlockBytes}});
    if (widens) {
      const Strided bytes = row_scratch("last", unit, block);
      mapper_.map(move, loop_over(rows_of(block), {bytes, last}));
      last = bytes;
    }

    Strided destination = loop_.operand(0).from(bytes_ - kBlockBytes);
    destination.dtype = unit;
    destination.strides.back() = bytes_of(unit);
    builder_.call("pipe_barrier", {{"pipe", ir::pipe_operand(Pipe::MTE3)}});
    BurstLists(builder_, loop_over(rows_of(block), {destination, last}), false).copy_all(1);
  }

  // Past the data cache, whose lines other cores share. The scalar unit reads a copy, or it would
  // wait for the vector unit even on the tiles that do not come here.
  void store_elements() {
    Strided copy = row_scratch("short", DType::UInt16, kSquare);
    mapper_.copy(rows_of(kSquare), copy, source(DType::UInt16, 0));
    std::vector<Dimension> rows = loop_.outer;
    for (size_t d = 0; d < rows.size(); ++d) rows[d].strides[1] = copy.strides[d];
    builder_.independent([&] {
      for_each_point(builder_, rows, {loop_.bases[0], copy.base}, [&](const Addresses& row) {
        move_elements(builder_, "dev", "ub", loop_.dtypes[0], row, bytes_);
      });
    });
  }

  static constexpr int64_t kSquare = 16;

  Mapper& mapper_;
  ir::Builder& builder_;
  const StridedLoop& loop_;
  Expr bytes_;  // in a row
  int64_t most_bytes_;
};

}  // namespace

// Rows are rounded up to whole blocks, except where that would read past the tensor, or bytes that
// another core may be storing. The scalar unit fetches the ends of those.
void map_block_load(Mapper& mapper, const StridedLoop& loop) {
  ir::Builder& builder = mapper.builder();
  const BurstLists lists(builder, loop, true);
  const Expr bytes = loop.row.extent.count * bytes_of(loop.dtypes[0]);
  if (mapper.alignment_of(bytes) == kBlockBytes) {
    lists.copy_all(bytes / kBlockBytes);
    return;
  }
  const std::string tensor = buffer_at(loop.bases[1]);
  const int64_t readable = mapper.is_stored(tensor) ? 0 : builder.kernel().buffer(tensor).bytes();
  const Dimension& rows = lists.rows();
  const Expr blocks = divide_up(bytes, kBlockBytes);
  builder.independent([&] {
    lists.for_each_list([&](const Addresses& list) {
      const Expr spare = readable - offset_in_buffer(list[1]) - blocks * kBlockBytes;
      const Expr inside =
          rows.extent.count == 1
              ? is_at_most(0, spare)
              : smaller(larger(spare + rows.strides[1], 0) / rows.strides[1], rows.extent.count);
      lists.copy(list, inside, blocks);
      const Dimension last_rows{{rows.extent.count - inside, rows.extent.most}, rows.strides};
      if (last_rows.extent.count == 0) return;
      const Addresses first{list[0] + inside * rows.strides[0], list[1] + inside * rows.strides[1]};
      for_each_point(builder, {last_rows}, first, [&](const Addresses& row) {
        const Expr whole = bytes / kBlockBytes;
        builder.when(whole, [&] {
          builder.call("copy_gm_to_ubuf", {{"dst", row[0]}, {"src", row[1]}, {"len_burst", whole}});
        });
        // An earlier fetch may have left lines that a transfer has since changed.
        builder.call("dcci", {{"address", 0}, {"entire", 1}});
        move_elements(builder, "ub", "gm", loop.dtypes[0],
                      {row[0] + whole * kBlockBytes, row[1] + whole * kBlockBytes},
                      bytes % kBlockBytes);
      });
    });
  });
}

void map_block_store(Mapper& mapper, const StridedLoop& loop) { BlockStorer(mapper, loop).map(); }

}  // namespace aicsim::kernels::passes
