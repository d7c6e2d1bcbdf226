#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "isa/core_state.h"

namespace aicsim::isa {

struct Opcode;

inline constexpr size_t kMaxOperands = 16;

// An instruction on its way to a pipe, every operand a number. Floats are raw bits.
struct Instruction {
  const Opcode* opcode = nullptr;
  uint32_t pc = 0;
  bool has_unknown_data = false;  // a timing-only run does not know a value that it carries
  std::array<int64_t, kMaxOperands> operands;  // in the opcode's order
  ControlRegisters control;                    // see latch_registers()
  CubeRegisters cube;                          // last, as most instructions never touch it
};

// The kernel did something that has no meaning. The core adds which instruction it was.
class Fault : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    OutOfBounds,
    Misaligned,
    Illegal,      // an operand out of range, a division by zero
    NeedsValues,  // a timing-only run came to depend on a value that it had skipped
  };

  Fault(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// One line of assembly.
std::string to_string(const Instruction& instruction);

}  // namespace aicsim::isa
