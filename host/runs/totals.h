#pragma once

#include <array>
#include <cstdint>

#include "sim/device.h"

namespace aicsim::host {

// The counters of a run's launches, summed over launches and cores.
struct Totals {
  Cycle cycles = 0;
  uint64_t instructions = 0;
  int cores = 0;            // in the widest launch
  Cycle core_cycles = 0;    // from each core's start to its end
  Cycle slowest_cores = 0;  // the same for just the slowest core of each launch
  Cycle average_cores = 0;  // and for the average one
  std::array<traces::PipeCounters, kPipeCount> pipes{};
  std::array<Cycle, kPipeCount> pipe_cycles{};  // core_cycles of just the cores with each pipe
  traces::MemoryCounters memory;

  void add(const sim::LaunchResult& launch, const configs::Chip& chip);

  // The share of the time for which the pipe was busy, on the cores that have it.
  double ratio(Pipe pipe) const;
  uint64_t gm_read_bytes() const;
  uint64_t gm_write_bytes() const;
  double l2_hit_rate() const;  // of reads and writes
  double l2_read_hit_rate() const;
};

// 0 if `whole` is.
double share(uint64_t part, uint64_t whole);

}  // namespace aicsim::host
