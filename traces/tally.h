// Sums over every record of a run, which take no more room as the run gets longer.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "isa/dtype.h"
#include "traces/causes.h"
#include "traces/interval_union.h"
#include "traces/recorder.h"

namespace aicsim::traces {

inline constexpr size_t kDTypeCount = static_cast<size_t>(DType::Bool) + 1;

// A pipe can wait for a flag from each pipe, for Pipe::All to drain, or for other cores.
inline constexpr size_t kOtherCores = kPipeCount + 1;
inline constexpr size_t kAwaitedCount = kOtherCores + 1;

// Each cycle of a pipe is counted at most once.
struct PipeTally {
  CyclesByCause busy;  // empty for the scalar unit
  std::array<Cycle, kAwaitedCount> waiting{};
  std::array<uint64_t, kAwaitedCount> waits{};
  uint64_t work_instructions = 0;
  uint64_t bytes = 0;
  Cycle counted_to = 0;
};

// What the vector unit or the cube computed.
struct ArithmeticTally {
  std::array<Cycle, kDTypeCount> cycles{};  // by the type of the sources
  uint64_t float_instructions = 0;
  uint64_t integer_instructions = 0;
  uint64_t float_operations = 0;
  uint64_t operations = 0;  // one for each vector lane, two for each multiply-add
  std::array<uint64_t, kSpaceCount> bytes_read{};
  std::array<uint64_t, kSpaceCount> bytes_written{};
};

struct CoreTally {
  std::array<PipeTally, kPipeCount> pipes;
  ArithmeticTally vector;
  ArithmeticTally cube;
  std::array<std::array<uint64_t, kSpaceCount>, kSpaceCount> path_bytes{};  // [from][to]
  uint64_t scalar_bytes_read = 0;                                           // in UB
  uint64_t scalar_bytes_written = 0;

  CoreTally& operator+=(const CoreTally& other);
};

// A run of scalar instructions counts as the first of them.
struct StatementTally {
  Pipe pipe = Pipe::S;
  uint64_t calls = 0;
  Cycle cycles = 0;        // from start to end, each call in full
  Cycle union_cycles = 0;  // the same, with overlapping calls on one core counted once
  Cycle line_cycles = 0;   // what it added to that union for its source line
  Cycle added_cycles = 0;  // that it added to its pipe's time
  Cycle conflict_cycles = 0;
  Cycle overhead_cycles = 0;
  uint64_t bytes = 0;
  uint64_t bursts = 0;  // in GM
};

struct Signal {
  Cycle at = 0;
  uint16_t core = 0;
  Pipe pipe = Pipe::S;
  uint8_t id = 0;
};

struct LaunchTally {
  std::vector<CoreTally> cores;            // by number
  std::vector<StatementTally> statements;  // by program counter, over all cores
  std::vector<Signal> signals;             // between cores; only the first million
};

class Tally {
 public:
  // A core's launches come in order.
  void add(const Record& record, size_t index, const RecordedLaunch& launch);

  // Empty where no record came.
  const LaunchTally& launch(size_t index) const;
  const CoreTally& core(size_t launch, int core) const;
  const StatementTally& statement(size_t launch, uint32_t pc) const;

 private:
  struct CoreHistory {
    std::vector<Cycle> last_ends;  // by program counter
    std::vector<IntervalUnion> lines;
  };

  size_t line_of(size_t index, const RecordedLaunch& launch, uint32_t pc);

  std::vector<LaunchTally> launches_;
  std::vector<CoreHistory> histories_;
  std::map<std::pair<std::string, int>, size_t> line_numbers_;  // from 1
  std::vector<std::vector<size_t>> lines_;                      // by launch and program counter
};

// Whatever does not depend on the data in a core's buffers. Empty if the instruction is at fault.
void find_footprint(const isa::Instruction& instruction, isa::Footprint& footprint);

}  // namespace aicsim::traces
