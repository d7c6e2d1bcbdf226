#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/opcode.h"

namespace aicsim::isa {

// These stand for the registers and the stack of compiled C++, whose real form is not public.
inline constexpr int kRegisterCount = 256;

struct SourceLine {
  std::string file;  // empty if unknown
  int line = 0;

  bool operator==(const SourceLine&) const = default;
};

struct Operand {
  bool is_register = false;
  int64_t value = 0;  // the register's number, or the operand itself

  bool operator==(const Operand&) const = default;
};

// An instruction as written. Any operand but a pipe or a label may be a register.
struct Statement {
  const Opcode* opcode = nullptr;
  std::vector<Operand> operands;  // all of the opcode's, in its order
  SourceLine source;

  bool operator==(const Statement&) const = default;
};

// What every block of a launch runs. It ends at `end` or past its last statement.
struct Program {
  std::string name;
  std::string core = "vector";  // the kind of core that runs it
  std::vector<Statement> statements;
  bool is_padded = false;  // it counts on a block of spare room after each tensor in GM

  bool operator==(const Program&) const = default;
};

}  // namespace aicsim::isa
