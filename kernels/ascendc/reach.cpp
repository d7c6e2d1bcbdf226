#include "kernels/ascendc/reach.h"

#include <algorithm>

namespace aicsim::ascendc {

std::optional<Reach> Reach::of(const isa::Opcode& opcode, std::span<const int64_t> operands,
                               const isa::CoreState& state) {
  isa::Instruction instruction;
  instruction.opcode = &opcode;
  std::ranges::copy(operands, instruction.operands.begin());
  isa::latch_registers(instruction, state);
  isa::Footprint footprint;
  try {
    opcode.footprint(instruction, state, footprint);
  } catch (const isa::Fault&) {
    return std::nullopt;
  }

  Reach reach;
  reach.control_ = state.control;
  reach.follows_operands_ = !opcode.uses_cube_registers;
  for (const isa::Access& access : footprint) {
    reach.follows_operands_ &= opcode.operands[access.operand].is_address();
    reach.parts_[reach.count_++] = {
        .offset = access.base - static_cast<uint64_t>(operands[access.operand]),
        .extent = access.extent,
        .operand = access.operand,
        .space = access.space,
        .writes = access.kind != isa::AccessKind::Read};
  }
  return reach;
}

}  // namespace aicsim::ascendc
