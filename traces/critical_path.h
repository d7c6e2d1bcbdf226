// The chain of instructions that sets a run's time: each was waiting for the one before it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "traces/causes.h"
#include "traces/run_view.h"
#include "traces/tally.h"

namespace aicsim::traces {

// The stretches follow one another from the run's first cycle to its last.
struct Stretch {
  Cycle cycles = 0;
  uint32_t statement = kNoStatement;
  uint16_t core = 0;
  Pipe pipe = Pipe::S;
  Cause cause = Cause::Launch;
};

// Where the path passes from one pipe to another, at a flag or at a barrier on all pipes.
struct Handover {
  Pipe from = Pipe::S;  // Pipe::All for a barrier, or for a flag from other cores
  Pipe to = Pipe::S;
  uint64_t count = 0;
  Cycle waited = 0;
};

struct CriticalPath {
  std::vector<Stretch> stretches;
  CyclesByCause parts;  // they add up to the run's cycles
  std::vector<CyclesByCause> by_statement;
  std::vector<Cycle> by_core;              // without the launch
  std::map<uint32_t, Handover> handovers;  // by the statement that waited
};

CriticalPath find_critical_path(const RunView& run, const Tally& tally);

}  // namespace aicsim::traces
