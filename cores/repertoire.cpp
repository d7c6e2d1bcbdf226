#include "cores/repertoire.h"

#include <fmt/format.h>

namespace aicsim::cores {

Repertoire::Repertoire(const configs::CoreKind& kind)
    : kind_(kind), first_opcode_(isa::all_opcodes().data()) {
  for (const isa::Opcode& opcode : isa::all_opcodes()) {
    restricted_.push_back(kind.runs(opcode) ? 0 : kLacking);
  }
  for (const configs::OperandLimit& limit : kind.limits) {
    restricted_[static_cast<size_t>(limit.opcode - first_opcode_)] |= kLimited;
  }
}

void Repertoire::check_closely(const isa::Instruction& instruction) const {
  const isa::Opcode& opcode = *instruction.opcode;
  std::optional<std::string> cause;
  if ((restricted_[static_cast<size_t>(&opcode - first_opcode_)] & kLacking) != 0) {
    cause = kind_.why_not(opcode);
  }
  for (const configs::OperandLimit& limit : kind_.limits) {
    if (cause || limit.opcode != &opcode) continue;
    cause = kind_.why_not(opcode, limit.operand, instruction.operands[limit.operand]);
  }
  if (cause) {
    throw isa::Fault(isa::Fault::Kind::Illegal, fmt::format("a {} core {}", kind_.name, *cause));
  }
}

}  // namespace aicsim::cores
