// Operands as the disassembler, messages and the manual print them.
#pragma once

#include <cstdint>
#include <string>

#include "isa/opcode.h"

namespace aicsim::isa {

// Text that assembles to `value`. A label is printed as L and its program counter.
std::string operand_text(const OperandSpec& spec, int64_t value);

// "0 to 255", or "one of V, M, MTE1" for a pipe.
std::string range_text(const OperandSpec& spec);

}  // namespace aicsim::isa
