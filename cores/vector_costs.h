#pragma once

#include <vector>

#include "configs/chip.h"
#include "isa/opcode.h"
#include "memory/banks.h"

namespace aicsim::cores {

// What vector instructions cost on one kind of core. Its cores share one, and so what it remembers.
class VectorCosts {
 public:
  struct Cost {
    Cycle occupancy;  // until the pipe can start the next
    Cycle latency;    // from then to the result
    Cycle conflicts;  // the part of the occupancy that is due to bank conflicts
  };

  explicit VectorCosts(const configs::CoreKind& kind);

  Cost cost_of(const isa::Opcode& opcode, const isa::Footprint& footprint);

 private:
  struct Timing {
    memory::FineCycles step_time;
    Cycle fixed;
    Cycle partial_block;
    Cycle least;
    Cycle latency;
  };

  const isa::Opcode* first_opcode_;
  std::vector<Timing> timings_;  // in the order of the instruction table
  memory::Banks banks_;
};

}  // namespace aicsim::cores
