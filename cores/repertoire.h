#pragma once

#include <cstdint>
#include <vector>

#include "configs/chip.h"
#include "isa/opcode.h"

namespace aicsim::cores {

// Which instructions one kind of core runs, quick enough to ask of every one. The host refuses a
// program beforehand; this catches operands in registers, and sources that are not programs.
class Repertoire {
 public:
  explicit Repertoire(const configs::CoreKind& kind);

  // Throws isa::Fault unless the core can run it.
  void check(const isa::Instruction& instruction) const {
    if (restricted_[static_cast<size_t>(instruction.opcode - first_opcode_)] != 0) {
      check_closely(instruction);
    }
  }

 private:
  static constexpr uint8_t kLacking = 1;
  static constexpr uint8_t kLimited = 2;

  void check_closely(const isa::Instruction& instruction) const;

  const configs::CoreKind& kind_;
  const isa::Opcode* first_opcode_;
  std::vector<uint8_t> restricted_;  // in the order of the instruction table
};

}  // namespace aicsim::cores
