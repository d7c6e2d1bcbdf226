// A vector instruction walks two dimensions, blocks and repeats. This picks which of a tile's they
// should be, by the cycles that each choice would take.
#include <algorithm>
#include <array>
#include <numeric>

#include "isa/support/arithmetic.h"
#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;
using ir::Extent;

enum class Walk : uint8_t {
  AlongRows,      // an instruction for each row
  RowsAsRepeats,  // an instruction for each repeat's worth of columns
  RowsAsBlocks,   // an instruction for each block's worth of columns
  RowsAsBoth,     // the same for up to eight rows, with another dimension as the repeats
};

struct WalkChoice {
  Walk walk = Walk::AlongRows;
  size_t rows = 0;  // which outer dimension
  int64_t cycles = 0;
  size_t repeats = 0;  // likewise, for RowsAsBoth
};

class ElementwiseMapper {
 public:
  ElementwiseMapper(ir::Builder& builder, const std::string& opcode, const StridedLoop& loop,
                    const ir::NamedOperands& fixed, const configs::CoreKind& core)
      : builder_(builder), opcode_(opcode), loop_(loop), fixed_(fixed), core_(core) {
    if (loop.bases.size() == 2) names_ = {"dst", "src"};
    if (loop.bases.size() == 3) names_ = {"dst", "src0", "src1"};
    for (const DType dtype : loop.dtypes) lanes_ = std::min(lanes_, kRepeatBytes / bytes_of(dtype));
  }

  void map() {
    WalkChoice best{Walk::AlongRows, 0, cycles(loop_.outer, 1, ceil_div(row_elements(), lanes_))};
    for (size_t rows = 0; rows < loop_.outer.size() && loop_.row.extent.is_fixed(); ++rows) {
      for (const auto& choice : {as_repeats(rows), as_blocks(rows), as_both(rows)}) {
        if (choice && choice->cycles < best.cycles) best = *choice;
      }
    }
    switch (best.walk) {
      case Walk::AlongRows:
        return walk_along_rows();
      case Walk::RowsAsRepeats:
        return walk_rows_as_repeats(best.rows);
      case Walk::RowsAsBlocks:
        return walk_rows_as_blocks(best.rows);
      case Walk::RowsAsBoth:
        return walk_rows_as_both(best.rows, best.repeats);
    }
  }

 private:
  int64_t row_elements() const { return loop_.row.extent.most; }
  int64_t block_elements() const { return lanes_ / kBlocksPerRepeat; }

  int64_t cycles(const std::vector<Dimension>& loops, int64_t instructions, int64_t each) const {
    // The scalar unit works out each address, counts and branches.
    const int64_t to_issue = core_.scalar.taken_branch + core_.scalar.alu * std::ssize(names_) * 2;
    for (const Dimension& dimension : loops) instructions *= dimension.extent.most;
    return instructions * std::max(each, to_issue) + instructions;
  }

  bool repeat_strides_fit(const Dimension& rows, int64_t rows_a_repeat) const {
    for (size_t i = 0; i < names_.size(); ++i) {
      const int64_t blocks = rows.strides[i] * rows_a_repeat / kBlockBytes;
      if (blocks > operand_limit(opcode_, names_[i] + "_rep")) return false;
    }
    return true;
  }

  std::optional<WalkChoice> as_repeats(size_t index) const {
    const Dimension& rows = loop_.outer[index];
    if (!repeat_strides_fit(rows, 1)) return std::nullopt;
    return WalkChoice{
        Walk::RowsAsRepeats, index,
        cycles(loop_.outer_without(index), ceil_div(row_elements(), lanes_), rows.extent.most)};
  }

  // The cycles of a repeat whose blocks are eight of these rows; nullopt if they cannot be.
  std::optional<int64_t> turns_as_blocks(const Dimension& rows) const {
    if (!has_one_width() || row_elements() % block_elements() != 0) return std::nullopt;
    // The blocks of a repeat that fall in one bank group take turns.
    const int64_t groups = core_.buffers[index_of(Space::UB)].bank_groups;
    int64_t turns = 1;
    for (size_t i = 0; i < names_.size(); ++i) {
      const int64_t blocks = rows.strides[i] / kBlockBytes;
      if (blocks > operand_limit(opcode_, names_[i] + "_blk")) return std::nullopt;
      if (blocks > 0) turns = std::max(turns, kBlocksPerRepeat * std::gcd(blocks, groups) / groups);
    }
    return turns;
  }

  bool has_one_width() const {
    return bytes_of(loop_.dtypes.front()) == bytes_of(loop_.dtypes.back());
  }

  std::optional<WalkChoice> as_blocks(size_t index) const {
    const Dimension& rows = loop_.outer[index];
    const auto turns = turns_as_blocks(rows);
    if (!turns || !repeat_strides_fit(rows, kBlocksPerRepeat)) return std::nullopt;
    return WalkChoice{Walk::RowsAsBlocks, index,
                      cycles(loop_.outer_without(index), row_elements() / block_elements(),
                             *turns * ceil_div(rows.extent.most, kBlocksPerRepeat))};
  }

  std::optional<WalkChoice> as_both(size_t index) const {
    const Dimension& rows = loop_.outer[index];
    const auto turns = turns_as_blocks(rows);
    std::optional<WalkChoice> best;
    for (size_t other = 0; turns && rows.extent.is_fixed() && other < loop_.outer.size(); ++other) {
      if (other == index || !repeat_strides_fit(loop_.outer[other], 1)) continue;
      const int64_t time =
          cycles(without_both(index, other),
                 row_elements() / block_elements() * ceil_div(rows.extent.most, kBlocksPerRepeat),
                 *turns * loop_.outer[other].extent.most);
      if (!best || time < best->cycles) best = {Walk::RowsAsBoth, index, time, other};
    }
    return best;
  }

  std::vector<Dimension> without_both(size_t a, size_t b) const {
    std::vector<Dimension> others = loop_.outer_without(std::max(a, b));
    others.erase(others.begin() + static_cast<ptrdiff_t>(std::min(a, b)));
    return others;
  }

  // The first `count` runs of `elements` along a row.
  Dimension columns(int64_t elements, int64_t count) const {
    Dimension result{Extent::fixed(count), loop_.row.strides};
    for (int64_t& stride : result.strides) stride *= elements;
    return result;
  }

  std::vector<int64_t> along_row_block_strides() const {
    std::vector<int64_t> strides;
    for (const int64_t stride : loop_.row.strides) strides.push_back(stride == 0 ? 0 : kBlockBytes);
    return strides;
  }

  void issue(const Addresses& at, const Expr& repeats, const std::vector<int64_t>& block_strides,
             const std::vector<int64_t>& repeat_strides) {
    ir::NamedOperands operands = fixed_;
    operands.emplace_back("repeat", repeats);
    for (size_t i = 0; i < names_.size(); ++i) {
      operands.emplace_back(names_[i], at[i]);
      operands.emplace_back(names_[i] + "_blk", block_strides[i] / kBlockBytes);
      operands.emplace_back(names_[i] + "_rep", repeat_strides[i] / kBlockBytes);
    }
    builder_.call(opcode_, operands);
  }

  void walk_along_rows() {
    const int64_t count = row_elements();
    const bool needs_no_counter =
        loop_.row.extent.is_fixed() &&
        (count < lanes_ ||
         (count % lanes_ == 0 && count / lanes_ <= operand_limit(opcode_, "repeat")));
    if (needs_no_counter) {
      enable_lanes(builder_, std::min(count, lanes_));
    } else {
      enable_elements(builder_, loop_.row.extent.count);
    }
    for_each_point(builder_, loop_.outer, loop_.bases, [&](const Addresses& at) {
      issue(at, needs_no_counter ? ceil_div(count, lanes_) : 1, along_row_block_strides(),
            columns(lanes_, 1).strides);
    });
  }

  void walk_rows_as_repeats(size_t index) {
    const Dimension& rows = loop_.outer[index];
    const auto write_columns = [&](int64_t first, int64_t lanes, int64_t count) {
      if (lanes == 0 || count == 0) return;
      Addresses bases = loop_.bases;
      for (size_t i = 0; i < bases.size(); ++i) bases[i] = bases[i] + first * loop_.row.strides[i];
      std::vector<Dimension> loops = loop_.outer_without(index);
      loops.push_back(columns(lanes, count));
      enable_lanes(builder_, lanes);
      for_each_point(builder_, loops, bases, [&](const Addresses& column) {
        for_each_piece(builder_, rows, operand_limit(opcode_, "repeat"), column,
                       [&](const Addresses& at, const Expr& repeats) {
                         issue(at, repeats, along_row_block_strides(), rows.strides);
                       });
      });
    };
    const int64_t tail = row_elements() % lanes_;
    write_columns(0, lanes_, row_elements() / lanes_);
    write_columns(row_elements() - tail, tail, 1);
  }

  void walk_rows_as_blocks(size_t index) {
    const Dimension& rows = loop_.outer[index];
    std::vector<int64_t> repeat_strides = rows.strides;
    for (int64_t& stride : repeat_strides) stride *= kBlocksPerRepeat;
    std::vector<Dimension> loops = loop_.outer_without(index);
    loops.push_back(columns(block_elements(), row_elements() / block_elements()));
    enable_elements(builder_, rows.extent.count * block_elements());
    for_each_point(builder_, loops, loop_.bases,
                   [&](const Addresses& at) { issue(at, 1, rows.strides, repeat_strides); });
  }

  void walk_rows_as_both(size_t index, size_t other) {
    const Dimension& rows = loop_.outer[index];
    const Dimension& repeats = loop_.outer[other];
    const auto write_rows = [&](int64_t first, int64_t blocks, int64_t count) {
      if (blocks == 0 || count == 0) return;
      Addresses bases = loop_.bases;
      for (size_t i = 0; i < bases.size(); ++i) bases[i] = bases[i] + first * rows.strides[i];
      std::vector<Dimension> loops = without_both(index, other);
      loops.push_back({Extent::fixed(count), in_steps_of(rows, kBlocksPerRepeat).strides});
      loops.push_back(columns(block_elements(), row_elements() / block_elements()));
      enable_lanes(builder_, blocks * block_elements());
      for_each_point(builder_, loops, bases, [&](const Addresses& column) {
        for_each_piece(builder_, repeats, operand_limit(opcode_, "repeat"), column,
                       [&](const Addresses& at, const Expr& steps) {
                         issue(at, steps, rows.strides, repeats.strides);
                       });
      });
    };
    const int64_t tail = rows.extent.most % kBlocksPerRepeat;
    write_rows(0, kBlocksPerRepeat, rows.extent.most / kBlocksPerRepeat);
    write_rows(rows.extent.most - tail, tail, 1);
  }

  ir::Builder& builder_;
  const std::string& opcode_;
  const StridedLoop& loop_;
  const ir::NamedOperands& fixed_;
  const configs::CoreKind& core_;
  std::vector<std::string> names_{"dst"};
  int64_t lanes_ = kRepeatBytes;
};

int64_t low_bits(int64_t count) {
  return count >= 64 ? -1 : static_cast<int64_t>((uint64_t{1} << std::max<int64_t>(count, 0)) - 1);
}

}  // namespace

void enable_lanes(ir::Builder& builder, int64_t lanes) {
  builder.call("set_mask_norm");
  builder.call("set_vector_mask", {{"high", low_bits(lanes - 64)}, {"low", low_bits(lanes)}});
}

void enable_in_blocks(ir::Builder& builder, DType dtype, uint64_t pattern, int64_t blocks) {
  const int64_t lanes = kBlockBytes / bytes_of(dtype);
  std::array<uint64_t, 2> words{};
  for (int64_t first = 0; first < blocks * lanes; first += lanes) {
    words[first / 64] |= pattern << (first % 64);
  }
  builder.call("set_mask_norm");
  builder.call("set_vector_mask",
               {{"high", static_cast<int64_t>(words[1])}, {"low", static_cast<int64_t>(words[0])}});
}

void enable_elements(ir::Builder& builder, const Expr& count) {
  builder.call("set_mask_count");
  builder.call("set_vector_mask", {{"high", 0}, {"low", count}});
}

void map_elementwise(ir::Builder& builder, const std::string& opcode, const StridedLoop& loop,
                     const ir::NamedOperands& fixed, const configs::CoreKind& core) {
  ElementwiseMapper(builder, opcode, loop, fixed, core).map();
}

}  // namespace aicsim::kernels::passes
