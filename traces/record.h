// The one stream of events that every picture of a run is drawn from.
#pragma once

#include <cstdint>
#include <string>

#include "isa/instruction_source.h"
#include "isa/machine.h"

namespace aicsim::traces {

// The parts of a pipe's instruction, from its start to its end, that are not useful work.
struct Delays {
  uint32_t blocked = 0;     // at the start, waiting for a unit flag between pipes M and FIX
  uint32_t conflict = 0;    // bank conflicts
  uint32_t overhead = 0;    // a transfer's port, beyond what long aligned bursts would need
  uint32_t contention = 0;  // queueing behind other requests at L2 and HBM
  uint32_t latency = 0;     // at the end, when the pipe is already free for the next instruction
};

// One instruction of a pipe, or one unbroken run of scalar instructions. Cycles count from the
// start of the launch. A pipe's records arrive in program order, each as soon as its end is known.
struct Record {
  const isa::Instruction* instruction = nullptr;  // null for a scalar run; valid during the call
  uint32_t pc = 0;
  uint32_t block = 0;
  uint16_t core = 0;
  Pipe pipe = Pipe::S;
  uint64_t count = 1;        // instructions
  Cycle dispatched = 0;      // entered the pipe's queue
  Cycle start = 0;           // left it; a wait or a barrier then blocks until `end`
  Cycle end = 0;             // completed
  uint64_t flag_serial = 0;  // the same non-zero number on a set_flag and the wait_flag it ends
  uint64_t bytes = 0;        // moved from one memory to another
  Delays delays;
};

// Attaching a listener never changes a cycle count.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_record(const Record& record) = 0;
};

}  // namespace aicsim::traces
