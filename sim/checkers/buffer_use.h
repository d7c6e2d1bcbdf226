// What the race checker needs to know of one instruction's accesses to its core's buffers.
#pragma once

#include <array>
#include <cstdint>

#include "sim/checkers/race.h"

namespace aicsim::sim {

struct BufferUse {
  struct Part {
    uint32_t first;
    uint32_t end;
    Space space;
    isa::AccessKind kind;
    uint8_t interlocks;
    bool is_dense;
  };

  BufferUse() {}  // NOLINT(modernize-use-equals-default): filling it takes longer than the check

  Clock known;  // by its pipe, as it starts
  Toucher toucher;
  uint32_t count = 0;
  std::array<Part, isa::Footprint::kMostAccesses> parts;  // the writes first
  union {
    std::array<Region, isa::Footprint::kMostAccesses> regions;  // of the parts that are not dense
  };
};

}  // namespace aicsim::sim
