#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "configs/chip.h"
#include "isa/footprint.h"
#include "memory/bandwidth.h"

namespace aicsim::memory {

// How long a buffer's banks take to serve a vector instruction. In a cycle each group gives one
// block and takes one, and a bank that is being written cannot be read. A repeat's write comes a
// fixed time after its last read, and has priority. Not modelled: conflicts between one instruction
// and the next, or with a transfer.
//
// A pattern is played out cycle by cycle once, and the answer remembered.
class Banks {
 public:
  Banks(const configs::BufferDescription& buffer, Cycle write_delay);

  // The cycles that the footprint's steps take, when the unit can do one every `step_time`.
  Cycle cycles(const isa::Footprint& footprint, FineCycles step_time);

 private:
  // An operand that moves on with each step, in blocks.
  struct Stream {
    uint32_t base = 0;
    uint32_t run_stride = 0;
    uint32_t repeat_stride = 0;
    uint8_t runs = 0;
    uint8_t run_blocks = 0;
    uint16_t is_write = 0;

    bool operator==(const Stream&) const = default;
  };

  static constexpr size_t kMostStreams = 4;

  struct Pattern {
    uint64_t steps = 0;
    FineCycles step_time = 0;
    std::array<Stream, kMostStreams> streams{};  // the unused ones have no runs

    bool operator==(const Pattern&) const = default;
  };

  struct Answer {
    Pattern pattern;
    Cycle cycles = 0;
  };

  struct Bank {
    uint8_t group;
    uint8_t index;  // within the group
  };

  // The banks that one step reads or writes, and that have yet to be served.
  struct Wanted {
    static constexpr size_t kMostPerStream = 16;
    std::array<Bank, kMostStreams * kMostPerStream> banks;
    size_t count = 0;
  };

  Stream stream_of(const isa::Access& access) const;
  void want(const Pattern& pattern, uint64_t step, bool write, Wanted& wanted) const;
  Cycle play(const Pattern& pattern) const;

  const uint32_t groups_;
  const uint32_t bank_blocks_;  // consecutive blocks before each group moves to its next bank
  const Cycle write_delay_;
  std::vector<Answer> answers_;  // direct-mapped
};

}  // namespace aicsim::memory
