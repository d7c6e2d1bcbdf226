#pragma once

#include <array>

#include "traces/run_view.h"
#include "traces/tally.h"

namespace aicsim::traces {

// Every cycle of a pipe, from its core's start to its end.
struct PipeTime {
  Cycle total = 0;
  CyclesByCause busy;
  std::array<Cycle, kAwaitedCount> waiting{};
  Cycle queue_full = 0;  // of the scalar unit, with an instruction to dispatch
  Cycle idle = 0;        // with an empty queue; or for the scalar unit, between blocks

  PipeTime& operator+=(const PipeTime& other);
  Cycle waiting_within_core() const;
  // What it would take with nothing to wait for, and all latency hidden.
  Cycle demand() const {
    return busy.total() - busy[Cause::MemoryLatency] - busy[Cause::ResultLatency];
  }
};

// All zero if the core has no such pipe.
PipeTime split_pipe_time(const configs::CoreKind& kind, const CoreCounters& counters,
                         const CoreTally& tally, Pipe pipe);

// Over all cores and launches.
PipeTime split_pipe_time(const RunView& run, const Tally& tally, Pipe pipe);

}  // namespace aicsim::traces
