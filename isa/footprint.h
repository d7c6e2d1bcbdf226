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
  uint8_t operand;  // its index in the opcode, for messages
  // If not 0, an element has this many bits and MASK leaves out some of every repeat's.
  uint8_t masked_bits;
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

// A `mad` that adds to fewer fractals than this needs a barrier after the one before it.
inline constexpr int64_t kFractalsThatNeedNoBarrier = 10;

// What an instruction does about the full bit of each 512 bytes of L0C that it touches. `mad` waits
// until it is clear and FixPipe until it is set.
enum class UnitFlag : uint8_t { Ignore = 0, Wait = 2, WaitAndFlip = 3 };

// What the time of an Action::Move or Action::Matrix depends on. A Transfer from L0C sets it too.
struct Work {
  Space from;  // a fill has its destination in both, and `mad` has L0A and L0C
  Space to;
  UnitFlag unit_flag;
  uint64_t bytes;   // written
  uint64_t bursts;  // the separate pieces that they come in
  // `mad`: fractals along each axis.
  uint32_t m;
  uint32_t k;
  uint32_t n;
  // img2col: the horizontal stride, which is 0 for other moves, and the rows of the output map that
  // each fractal spans, summed over the fractals that span more than one.
  uint32_t window_stride;
  uint64_t window_rows;
};

// Empty for an instruction that does nothing. An operand that is read and written appears twice.
// A transfer's destination comes first, its source second, and then any tables that it reads.
struct Footprint {
  static constexpr size_t kMostAccesses = 6;
  std::array<Access, kMostAccesses> accesses;
  uint32_t count = 0;
  // How many times the vector unit does the instruction's work: its repeats as the mask mode
  // decides them, 256 B pieces of a copy within UB, or records merged.
  uint64_t steps = 0;
  Work work;  // unset if the footprint is empty

  const Access* begin() const { return accesses.data(); }
  const Access* end() const { return accesses.data() + count; }
};

}  // namespace aicsim::isa
