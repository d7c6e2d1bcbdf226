// A pair of accesses that nothing orders, and its wording.
#pragma once

#include <string>

#include "cores/task.h"
#include "isa/opcode.h"
#include "memory/region.h"
#include "sim/checkers/clock.h"

namespace aicsim::sim {

using memory::ByteRange;
using memory::Region;

// What is remembered of an instruction that touched memory.
struct Toucher {
  const isa::Opcode* opcode = nullptr;
  uint32_t pc = 0;
  Epoch epoch = 0;
  Pipe pipe = Pipe::S;
  isa::AccessKind kind = isa::AccessKind::Read;
  // Accesses with a bit in common are ordered by the hardware, or commute.
  uint8_t interlocks = 0;
  uint32_t dispatched = 0;  // the cycle's low bits, which give the order of one core's program
};

inline bool conflict(const Toucher& one, const Toucher& other) {
  return (one.kind != isa::AccessKind::Read || other.kind != isa::AccessKind::Read) &&
         (one.interlocks & other.interlocks) == 0;
}

struct Race {
  struct Side {
    Toucher toucher;
    const Agent* agent;
  };
  Side earlier;  // in this run
  Side later;
  Space space;
  ByteRange bytes;  // in GM, from the start of the tensor
  std::string tensor;
  Cycle cycle;
  bool is_of_cache_line = false;  // the stores are to different bytes of it
};

// Adds it to the task's findings, once for each pair of instructions.
void report_race(const Race& race, cores::Task& task);

}  // namespace aicsim::sim
