// The one stream of events that every picture of a run is drawn from.
#pragma once

#include <cstdint>
#include <string>

#include "isa/instruction_source.h"
#include "isa/machine.h"

namespace aicsim::traces {

// One instruction of a pipe, or one unbroken run of scalar instructions. Cycles count from the
// start of the launch. A pipe's records arrive in program order.
struct Record {
  const isa::Instruction* instruction = nullptr;  // null for a scalar run; valid during the call
  uint32_t pc = 0;
  uint32_t block = 0;
  uint16_t core = 0;
  Pipe pipe = Pipe::S;
  uint64_t count = 1;         // instructions
  Cycle dispatched = 0;       // entered the pipe's queue
  Cycle start = 0;            // left it; a wait or a barrier then blocks until `end`
  Cycle end = 0;              // completed
  uint64_t flag_serial = 0;   // the same non-zero number on a set_flag and the wait_flag it ends
  Cycle conflict_cycles = 0;  // lost to bank conflicts
  uint64_t bytes = 0;         // moved by a transfer
};

// Attaching a listener never changes a cycle count.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_record(const Record& record) = 0;
};

}  // namespace aicsim::traces
