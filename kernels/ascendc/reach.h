// The bytes that an instruction touches, measured from its operands, so that it also tells what the
// same instruction touches at other addresses.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "isa/opcode.h"

namespace aicsim::ascendc {

class Reach {
 public:
  struct Part {
    uint64_t offset;  // of its first byte, from the operand's value
    uint64_t extent;
    uint8_t operand;
    Space space;
    bool writes;
  };

  // Nullopt if the instruction is illegal.
  static std::optional<Reach> of(const isa::Opcode& opcode, std::span<const int64_t> operands,
                                 const isa::CoreState& state);

  std::span<const Part> parts() const { return std::span(parts_).first(count_); }
  // Whether it holds for the same instruction at any addresses, under these registers.
  bool holds_under(const isa::ControlRegisters& control) const;

 private:
  isa::ControlRegisters control_;
  bool follows_operands_ = true;  // and no register but those
  uint8_t count_ = 0;
  std::array<Part, isa::Footprint::kMostAccesses> parts_{};
};

inline bool Reach::holds_under(const isa::ControlRegisters& control) const {
  return follows_operands_ && std::memcmp(&control, &control_, sizeof control) == 0;
}

}  // namespace aicsim::ascendc
