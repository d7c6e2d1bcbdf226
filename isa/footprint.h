// The bytes that an instruction reads and writes, as strided intervals.
#pragma once

#include <array>
#include <cstdint>

#include "isa/machine.h"

namespace aicsim::isa {

enum class AccessKind : uint8_t { Read, Write, Atomic };

// Run j of repeat r covers `run_bytes` from base + r * repeat_stride + j * run_stride. A vector
// operand has a run for each block and a transfer one for each burst.
struct Access {
  Space space;
  AccessKind kind;
  uint8_t operand;     // its index in the opcode, for messages
  uint16_t alignment;  // what `base` must be a multiple of
  uint32_t runs;
  uint32_t repeats;
  uint64_t base;
  uint64_t run_bytes;
  uint64_t run_stride;
  uint64_t repeat_stride;
  // From `base` to just past the last byte touched. A mask can make it less than the pattern's.
  uint64_t extent;
};

// Empty for an instruction that does nothing. An operand that is read and written appears twice.
struct Footprint {
  static constexpr size_t kMostAccesses = 6;
  std::array<Access, kMostAccesses> accesses;
  uint32_t count = 0;
  // How many times the vector unit does the instruction's work: its repeats as the mask mode
  // decides them, 256 B pieces of a copy within UB, or records merged.
  uint64_t steps = 0;

  const Access* begin() const { return accesses.data(); }
  const Access* end() const { return accesses.data() + count; }
};

}  // namespace aicsim::isa
