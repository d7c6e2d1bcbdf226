// How many cycles each thing that a user could change costs. docs/report.md gives the rules.
#pragma once

#include <cstdint>
#include <vector>

#include "host/runs/run.h"
#include "traces/run_view.h"

namespace aicsim::host {

struct Analysis;

enum class LossKind : uint8_t {
  NoOverlap,
  BankConflict,
  ShortBursts,
  ScalarOverhead,
  ResultLatency,
  MemoryTraffic,
  UnevenCores,
  IdleCores,
  Launch,
};

struct Loss {
  LossKind kind = LossKind::NoOverlap;
  Cycle cycles = 0;
  size_t launch = 0;                          // in which it is largest
  uint32_t statement = traces::kNoStatement;  // that is most to blame there
};

// One of each kind that costs anything, the largest first.
std::vector<Loss> find_losses(const Run& run, const Analysis& analysis);

// The pipe of any core that has the most to do.
struct Bottleneck {
  Pipe pipe = Pipe::S;
  Cycle demand = 0;
  Cycle result_latency = 0;
  Cycle core_cycles = 0;  // of its core, once that is running
};
Bottleneck bottleneck_of(const Analysis& analysis, size_t launch);

// How long the traffic keeps HBM, and L2, occupied.
Cycle hbm_cycles(const configs::Chip& chip, const traces::MemoryCounters& traffic);
Cycle l2_cycles(const configs::Chip& chip, const traces::MemoryCounters& traffic);

// The cycles that a launch's cores of one kind spend on their own work.
struct Balance {
  const configs::CoreKind* kind = nullptr;  // the slowest core's
  int cores = 0;
  int slowest_core = 0;
  Cycle slowest = 0;
  Cycle all = 0;
  int best_cores = 0;  // with which sharing that work out evenly and starting them takes least

  Cycle average() const { return cores == 0 ? 0 : all / cores; }
};
Balance balance_of(const Analysis& analysis, size_t launch);

}  // namespace aicsim::host
