#include "kernels/schedule/movement/transposes.h"

#include <array>

namespace aicsim::kernels::movement {
namespace {

using ir::Expr;

constexpr int64_t kSquareSide = 16;

// The blocks that one operand of a transpose names, and how it moves on. All count blocks.
struct Square {
  std::string buffer;
  std::array<int64_t, kSquareSide> blocks{};
  int64_t along_row = 0;
  int64_t to_next_row = 0;
  int64_t high = 0;  // the half of each block, for bytes
};

// With bytes, an instruction takes half of the lanes and half of a block's columns.
std::array<Square, 2> squares_of(const Side& side, End end, Unit unit, int64_t lane_half,
                                 int64_t column_half) {
  const int64_t lane_blocks = side.lane_stride / unit.in_block();
  Square rows{.along_row = 1, .to_next_row = unit.lanes() * lane_blocks, .high = column_half};
  Square cells{
      .along_row = unit.lanes(), .to_next_row = unit.lanes() * side.row_blocks, .high = lane_half};
  for (int64_t i = 0; i < kSquareSide; ++i) {
    // With 32 bits, it works on two squares of 8: its sources give one and then the other, and its
    // results alternate. Cells of two blocks alternate too.
    const bool undoes_pairs = unit.bytes == 4 && end == End::Destination;
    const int64_t lane = undoes_pairs ? i % 2 * 8 + i / 2 : lane_half * kSquareSide + i;
    rows.blocks[static_cast<size_t>(i)] = lane * lane_blocks;
    cells.blocks[static_cast<size_t>(i)] =
        undoes_pairs ? i % 8 * 2 + i / 8 : column_half * kSquareSide + i;
  }
  return {rows, cells};
}

void set_addresses(ir::Builder& builder, int64_t first_register, const Square& square,
                   const Expr& offset) {
  const Expr base = Expr::address_of(square.buffer) + offset * kBlockBytes;
  for (size_t half = 0; half < 2; ++half) {
    ir::NamedOperands operands{{"va", first_register + static_cast<int64_t>(half)}};
    for (size_t i = 0; i < 8; ++i) {
      operands.emplace_back("a" + std::to_string(i),
                            base + square.blocks[8 * half + i] * kBlockBytes);
    }
    builder.call("set_va_reg_sb", operands);
  }
}

// Repeats cover the longer of the side's two dimensions, as new addresses are slow to set.
void transpose_squares(ir::Builder& builder, const Side& side, Unit unit, const Square& from,
                       const Square& to) {
  constexpr int64_t kToRegister = 0;
  constexpr int64_t kFromRegister = 2;
  const bool repeats_along_row = side.row_blocks >= side.rows;
  const auto repeated = repeats_along_row ? &Square::along_row : &Square::to_next_row;
  const auto looped = repeats_along_row ? &Square::to_next_row : &Square::along_row;
  const int64_t repeats = std::max(side.rows, side.row_blocks);
  // A single repeat would step before it starts.
  ir::NamedOperands operands{{"dst_va", kToRegister},
                             {"src_va", kFromRegister},
                             {"repeat", repeats},
                             {"dst_rep", repeats == 1 ? 0 : to.*repeated},
                             {"src_rep", repeats == 1 ? 0 : from.*repeated}};
  if (unit.bytes == 1)
    operands.insert(operands.end(), {{"dst_high", to.high}, {"src_high", from.high}});
  builder.loop("square", ir::Extent::fixed(std::min(side.rows, side.row_blocks)),
               [&](const Expr& i) {
                 set_addresses(builder, kToRegister, to, i * (to.*looped));
                 set_addresses(builder, kFromRegister, from, i * (from.*looped));
                 ir::Call call = ir::make_call(transpose_opcode(unit), operands);
                 call.also_reads = {from.buffer};
                 call.also_writes = {to.buffer};
                 builder.append(std::move(call));
               });
}

}  // namespace

void write_transposes(ir::Builder& builder, const Side& side, End end, Unit unit,
                      const std::string& transferred, const std::string& cells) {
  const int64_t halves = unit.bytes == 1 ? 2 : 1;
  for (int64_t part = 0; part < halves * halves; ++part) {
    std::array<Square, 2> squares = squares_of(side, end, unit, part / halves, part % halves);
    squares[0].buffer = transferred;
    squares[1].buffer = cells;
    if (end == End::Destination) std::swap(squares[0], squares[1]);
    builder.independent([&] { transpose_squares(builder, side, unit, squares[0], squares[1]); });
  }
}

}  // namespace aicsim::kernels::movement
