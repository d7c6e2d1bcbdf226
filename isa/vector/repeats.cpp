#include "isa/vector/repeats.h"

#include <fmt/format.h>

#include <cstring>

namespace aicsim::isa {
namespace {

// From the start of a repeat to just past the last byte that `mask` touches.
uint64_t repeat_extent(const Strided& operand, LaneMask mask) {
  if (operand.block_stride == 0) {
    const unsigned per_block = operand.lanes_per_block();
    for (unsigned shift = 64; shift >= per_block; shift /= 2) mask |= mask >> shift;
    mask &= first_lanes(per_block);
  }
  const unsigned last_bit = lanes_spanned(mask) * operand.bits - 1;
  return last_bit / kBlockBits * operand.block_stride + last_bit % kBlockBits / 8 + 1;
}

// Calls visit(UB address, offset in the repeat, bytes) for each stretch of enabled lanes in a
// block.
template <class Visit>
void for_each_stretch(const Strided& operand, uint64_t repeat, LaneMask mask, Visit visit) {
  const unsigned per_block = operand.lanes_per_block();
  const auto whole_block = static_cast<uint64_t>(first_lanes(per_block));
  uint64_t address = operand.base + repeat * operand.repeat_stride;
  for (size_t offset = 0; mask != 0; mask >>= per_block) {
    uint64_t lanes = static_cast<uint64_t>(mask) & whole_block;
    if (lanes == whole_block) {
      visit(address, offset, kBlockBytes);
      lanes = 0;
    }
    while (lanes != 0) {
      const auto first = static_cast<unsigned>(std::countr_zero(lanes));
      const auto count = static_cast<unsigned>(std::countr_one(lanes >> first));
      const unsigned start = first * operand.bits / 8;
      visit(address + start, offset + start, count * operand.bits / 8);
      lanes &= ~static_cast<uint64_t>(first_lanes(first + count));
    }
    address += operand.block_stride;
    offset += kBlockBytes;
  }
}

}  // namespace

void throw_count_too_large(uint64_t elements) {
  throw Fault(
      Fault::Kind::Illegal,
      fmt::format("the mask is in counter mode and asks for {} elements, but the most is {}; "
                  "set the count with 'set_vector_mask 0, COUNT'",
                  elements, kMostCountedElements));
}

Access& add_lanes(Footprint& footprint, const Instruction& in, const Strided& operand,
                  const Repeats& repeats) {
  Access& access = add_access(footprint, in, operand.operand, kBlockBytes, kBlockBytes,
                              {repeats.lanes * operand.bits / kBlockBits, operand.block_stride},
                              {repeats.count, operand.repeat_stride});
  if (repeats.last == first_lanes(repeats.lanes)) return access;

  const uint64_t last_start = (repeats.count - 1) * operand.repeat_stride;
  access.extent = last_start + repeat_extent(operand, repeats.last);
  if (repeats.count > 1 && repeats.body != repeats.last) {
    access.extent = std::max(
        access.extent, last_start - operand.repeat_stride + repeat_extent(operand, repeats.body));
  }
  return access;
}

void read_repeat(const CoreState& state, const Strided& operand, uint64_t repeat, LaneMask mask,
                 RepeatData& data) {
  for_each_stretch(operand, repeat, mask, [&](uint64_t address, size_t offset, size_t bytes) {
    std::memcpy(data.bytes.data() + offset, ub_at(state, address), bytes);
  });
}

void write_repeat(CoreState& state, const Strided& operand, uint64_t repeat, LaneMask mask,
                  const RepeatData& data) {
  for_each_stretch(operand, repeat, mask, [&](uint64_t address, size_t offset, size_t bytes) {
    std::memcpy(ub_at(state, address), data.bytes.data() + offset, bytes);
  });
}

}  // namespace aicsim::isa
