#pragma once

#include <array>
#include <cstdint>

#include "isa/machine.h"

namespace aicsim::memory {

// When the latest chunk that began at each address is served. Cores that share data cut it up
// alike, so one look-up for a chunk stands for one for each of its lines.
class RecentChunks {
 public:
  // 0 for an address that is new, or that another has since displaced.
  Cycle& served_at(uint64_t address) {
    Entry& entry = entries_[(address * 0x9E3779B97F4A7C15U) >> (64 - kIndexBits)];
    if (entry.address != address) entry = {address, 0};
    return entry.served;
  }

  void clear() { entries_ = {}; }

 private:
  struct Entry {
    uint64_t address;
    Cycle served;
  };

  static constexpr int kIndexBits = 10;
  std::array<Entry, size_t{1} << kIndexBits> entries_{};
};

}  // namespace aicsim::memory
