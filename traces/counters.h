#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "isa/machine.h"

namespace aicsim::traces {

struct PipeCounters {
  uint64_t instructions = 0;
  Cycle busy_cycles = 0;  // with at least one instruction in flight; waiting is not work
  Cycle conflict_cycles = 0;
  Cycle full_cycles = 0;  // for which the scalar unit waited for room in this pipe's queue
  uint64_t l2_hits = 0;   // in lines
  uint64_t l2_misses = 0;
  Cycle unit_wait_cycles = 0;  // idle, with an instruction that waits for a unit flag

  // What the vendor's profiler reports: that wait is inside the instruction, unlike a flag's.
  Cycle active_cycles() const { return busy_cycles + unit_wait_cycles; }
};

struct CoreCounters {
  int core = 0;
  Cycle start = 0;
  Cycle end = 0;
  std::array<PipeCounters, kPipeCount> pipes{};
};

struct MemoryCounters {
  std::array<std::array<uint64_t, kSpaceCount>, kSpaceCount> path_bytes{};  // [from][to]
  uint64_t l2_read_hits = 0;                                                // in lines
  uint64_t l2_read_misses = 0;
  uint64_t l2_write_hits = 0;
  uint64_t l2_write_misses = 0;
  uint64_t hbm_read_bytes = 0;
  uint64_t hbm_write_bytes = 0;
};

// Of one launch.
struct Counters {
  std::vector<CoreCounters> cores;  // those that ran a block
  MemoryCounters memory;
};

}  // namespace aicsim::traces
