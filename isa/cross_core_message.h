#pragma once

#include <cstdint>

#include "isa/instruction.h"

namespace aicsim::isa {

// What `ffts_cross_core_sync` sends: 1 | mode << 4 | flag << 8.
struct CrossCoreMessage {
  int64_t mode;  // which cores meet
  int64_t flag;

  static CrossCoreMessage of(const Instruction& signal) {
    return {signal.operands[1] >> 4 & 3, signal.operands[1] >> 8 & 15};
  }
  int64_t encoded() const { return 1 | mode << 4 | flag << 8; }

  bool operator<(const CrossCoreMessage& other) const { return encoded() < other.encoded(); }
};

}  // namespace aicsim::isa
