// Transposes of 16 blocks.
#include <algorithm>

#include "isa/support/arithmetic.h"
#include "isa/vector/lanewise.h"

namespace aicsim::isa {
namespace {

constexpr size_t kSide = 16;
constexpr size_t kSquareBytes = kSide * kBlockBytes;
using SquareAddresses = std::array<uint64_t, kSide>;

void square_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  footprint.steps = 1;
  add_access(footprint, in, 0, kBlockBytes, kBlockBytes, {kSide, kBlockBytes});
  add_access(footprint, in, 1, kBlockBytes, kBlockBytes, {kSide, kBlockBytes});
}

uint64_t transpose_square(const Instruction& in, CoreState& state) {
  using Square = std::array<std::array<uint16_t, kSide>, kSide>;
  static_assert(sizeof(Square) == kSquareBytes);
  auto square = read_as<Square>(ub_at(state, operand_of(in, 1)));
  for (size_t row = 0; row < kSide; ++row) {
    for (size_t column = 0; column < row; ++column)
      std::swap(square[row][column], square[column][row]);
  }
  write_as(ub_at(state, operand_of(in, 0)), square);
  return 0;
}

uint64_t set_block_addresses(const Instruction& in, CoreState& state) {
  auto& addresses = state.block_addresses[operand_of(in, 0)];
  for (size_t i = 0; i < addresses.size(); ++i)
    addresses[i] = static_cast<uint32_t>(in.operands[i + 1]);
  return 0;
}

// One side of a scatter_vnchwconv: 0 is dst and 1 is src.
struct ScatteredBlocks {
  ScatteredBlocks(const Instruction& in, const CoreState& state, size_t side)
      : stride(operand_of(in, 3 + side) * kBlockBytes),
        bytes(element_bytes(in) == 1 ? kBlockBytes / 2 : kBlockBytes),
        start(element_bytes(in) == 1 ? operand_of(in, 5 + side) * bytes : 0) {
    for (size_t i = 0; i < kSide; ++i) {
      blocks[i] = state.block_addresses[operand_of(in, side) + i / 8][i % 8];
      // The hardware steps before a single repeat, though not before the first of several.
      if (in.operands[2] == 1) blocks[i] += stride;
    }
  }

  SquareAddresses blocks;
  uint64_t stride;
  uint64_t bytes;  // used of each block: half of it, for b8
  uint64_t start;
};

// An access can describe only evenly spaced blocks. One or two cover the usual layouts; any
// other is given as the whole stretch that it lies in.
void add_scattered(Footprint& footprint, const Instruction& in, const CoreState& state,
                   size_t side) {
  ScatteredBlocks scattered(in, state, side);
  SquareAddresses& blocks = scattered.blocks;
  std::sort(blocks.begin(), blocks.end());
  const auto evenly_spaced = [&](size_t first, size_t step, size_t count) {
    for (size_t i = 2; i < count; ++i) {
      if (blocks[first + i * step] - blocks[first] != i * (blocks[first + step] - blocks[first]))
        return false;
    }
    return true;
  };
  const auto add = [&](uint64_t base, Spaced runs) {
    Access& access = add_access(footprint, in, side, kBlockBytes, kBlockBytes, runs,
                                {operand_of(in, 2), scattered.stride});
    access.kind = side == 0 ? AccessKind::Write : AccessKind::Read;
    access.base = base;
    access.extent -= kBlockBytes - scattered.start - scattered.bytes;
  };
  for (const uint64_t block : blocks) {
    checked_ub_at(state, side == 0 ? "a block of dst_va" : "a block of src_va", block, 0,
                  kBlockBytes);
  }
  constexpr size_t kHalf = kSide / 2;
  if (evenly_spaced(0, 1, kSide)) {
    add(blocks[0], {kSide, blocks[1] - blocks[0]});
  } else if (evenly_spaced(0, 2, kHalf) && evenly_spaced(1, 2, kHalf)) {
    add(blocks[0], {kHalf, blocks[2] - blocks[0]});
    add(blocks[1], {kHalf, blocks[3] - blocks[1]});
  } else if (evenly_spaced(0, 1, kHalf) && evenly_spaced(kHalf, 1, kHalf)) {
    add(blocks[0], {kHalf, blocks[1] - blocks[0]});
    add(blocks[kHalf], {kHalf, blocks[kHalf + 1] - blocks[kHalf]});
  } else {
    add(blocks[0], {ceil_div(blocks.back() - blocks[0], kBlockBytes) + 1, kBlockBytes});
  }
}

void scatter_footprint(const Instruction& in, const CoreState& state, Footprint& footprint) {
  clear(footprint);
  footprint.steps = operand_of(in, 2);
  if (footprint.steps == 0) return;
  add_scattered(footprint, in, state, 0);
  add_scattered(footprint, in, state, 1);
}

// The source blocks are the rows of a matrix, and the destination blocks hold its transpose.
uint64_t transpose_scattered(const Instruction& in, CoreState& state) {
  const uint64_t size = element_bytes(in);
  const ScatteredBlocks dst(in, state, 0);
  const ScatteredBlocks src(in, state, 1);
  const auto block_of = [&](const ScatteredBlocks& side, size_t block, uint64_t repeat) {
    return side.start + checked_ub_at(state,
                                      &side == &dst ? "a block of dst_va" : "a block of src_va",
                                      side.blocks[block] + repeat * side.stride,
                                      side.start + side.bytes, kBlockBytes);
  };
  std::array<std::byte, kSquareBytes> transposed;
  for (uint64_t r = 0; r < operand_of(in, 2); ++r) {
    for (size_t row = 0; row < kSide; ++row) {
      const std::byte* from = block_of(src, row, r);
      for (size_t column = 0; column < src.bytes / size; ++column) {
        std::memcpy(&transposed[(column * kSide + row) * size], from + column * size, size);
      }
    }
    for (size_t block = 0; block < kSide; ++block) {
      std::memcpy(block_of(dst, block, r), &transposed[block * dst.bytes], dst.bytes);
    }
  }
  return 0;
}

std::vector<RowOperand> block_address_operands() {
  std::vector<RowOperand> operands{operand::up_to("va", 7)};
  for (const std::string_view name : {"a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7"}) {
    operands.push_back({{.name = name, .min = 0, .max = UINT32_MAX, .is_bits = true}});
  }
  return operands;
}

}  // namespace

Section transpose_section() {
  using namespace operand;
  const std::vector<RowOperand> scatter_operands{
      up_to("dst_va", 6), up_to("src_va", 6), repeat_operand(),
      up_to("dst_rep", 65535).otherwise(0), up_to("src_rep", 65535).otherwise(0)};
  std::vector<RowOperand> byte_operands = scatter_operands;
  byte_operands.insert(byte_operands.end(), {flag("dst_high"), flag("src_high")});
  return {
      "Transposes",
      "These ignore the mask. Each of the registers VA0 to VA7, written 0 to 7, holds the UB "
      "addresses of 8 blocks. `dst_va` and `src_va` name one and also use the next.",
      {
          {.mnemonic = "vtranspose",
           .operands = {writes("dst"), reads("src")},
           .variants = sized('.', {16}),
           .footprint = square_footprint,
           .execute = transpose_square,
           .summary = "Transpose a contiguous 16 x 16 matrix"},
          {.mnemonic = "set_va_reg_sb",
           .operands = block_address_operands(),
           .variants = {{"", DType::UInt32}},
           .steers_addresses = true,
           .execute = set_block_addresses,
           .summary = "Set a VA register"},
          {.mnemonic = "scatter_vnchwconv",
           .operands = scatter_operands,
           .variants = sized('_', {16, 32}),
           .footprint = scatter_footprint,
           .execute = transpose_scattered,
           .summary = "Take the 16 source blocks as rows, and write the transpose through the 16 "
                      "destination blocks in order. Repeat r adds r strides, in blocks, to every "
                      "address; but when `repeat` is 1, that one repeat adds one stride"},
          {.mnemonic = "scatter_vnchwconv",
           .operands = byte_operands,
           .variants = sized('_', {8}),
           .footprint = scatter_footprint,
           .execute = transpose_scattered,
           .summary = "The same, on the low or high half of each block"},
      }};
}

}  // namespace aicsim::isa
