#include "isa/vector/repeats.h"

#include <fmt/format.h>

#include <cstring>

namespace aicsim::isa {
namespace {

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
