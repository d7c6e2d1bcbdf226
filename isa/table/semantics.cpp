#include "isa/table/semantics.h"

#include <fmt/format.h>

#include "isa/numerics/atomic.h"
#include "isa/table/transfers.h"

namespace aicsim::isa {

std::byte* checked_ub_at(const CoreState& state, std::string_view what, uint64_t address,
                         uint64_t bytes, uint64_t alignment) {
  const uint64_t size = state.buffers[index_of(Space::UB)].size();
  if (address > size || bytes > size - address) {
    throw Fault(
        Fault::Kind::OutOfBounds,
        fmt::format("{} is {} bytes at {:#x}, but UB ends at {:#x}", what, bytes, address, size));
  }
  if (address % alignment != 0) {
    throw Fault(
        Fault::Kind::Misaligned,
        fmt::format("{} is at {:#x}, which is not a multiple of {}", what, address, alignment));
  }
  return ub_at(state, address);
}

void keep_atomic_elements_whole(const Instruction& in, uint64_t& first, uint64_t& bytes) {
  const uint64_t element = atomic_element_bytes(in.control.ctrl);
  const uint64_t end = round_up(first + bytes, element);
  first = round_up(first, element);
  bytes = end - first;
}

void require_multiple(const Instruction& in, size_t operand, uint64_t multiple,
                      std::string_view why) {
  if (operand_of(in, operand) % multiple == 0) return;
  throw Fault(Fault::Kind::Illegal,
              fmt::format("{} is {}, but must be a multiple of {}{}",
                          in.opcode->operands[operand].name, in.operands[operand], multiple, why));
}

UnitFlag unit_flag_of(const Instruction& in, size_t operand) {
  if (in.operands[operand] != 1) return static_cast<UnitFlag>(in.operands[operand]);
  throw Fault(Fault::Kind::Illegal, "unit_flag is 1, but must be 0, 2 or 3");
}

}  // namespace aicsim::isa
