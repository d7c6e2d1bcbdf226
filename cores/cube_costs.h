// What the instructions of the cube and of the paths between a core's buffers cost.
#pragma once

#include "configs/chip.h"
#include "isa/opcode.h"
#include "memory/dma_engine.h"

namespace aicsim::cores {

struct WorkCost {
  Cycle occupancy = 0;  // until the pipe can start the next
  Cycle latency = 0;    // from then to the result
};

// These take a footprint that is not empty.
WorkCost matrix_cost(const configs::CoreKind& kind, const isa::Instruction& instruction,
                     const isa::Work& work);
WorkCost move_cost(const configs::CoreKind& kind, const isa::Footprint& footprint);
// What a transfer's path adds to the figures of its pipe.
memory::DmaEngine::Path transfer_path(const configs::CoreKind& kind, const isa::Opcode& opcode,
                                      const isa::Footprint& footprint);

inline uint64_t bytes_in(const isa::Access& access) {
  return access.run_bytes * access.runs * access.repeats;
}

}  // namespace aicsim::cores
