#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "configs/chip.h"
#include "memory/port.h"

namespace aicsim::memory {

// A scalar unit's private write-back cache of global memory. It holds its own copy of the bytes and
// nothing keeps it coherent, so a kernel that forgets dcci sees stale values, as on silicon.
class DataCache {
 public:
  struct Found {
    std::byte* bytes;  // at the address asked for
    Cycle done;
  };

  DataCache(const configs::DataCacheDescription& description, Port& port);

  // Empties it. Without values it keeps only the time.
  void reset(bool with_values);

  // If so, access() does not use the port.
  bool holds(uint64_t address) const;
  bool is_empty() const { return lines_.empty(); }
  Found access(uint64_t address, bool write, Cycle now);

  // Write back and drop one line, or all of them. Return the cycle when that is complete.
  Cycle clean(uint64_t address, Cycle now);
  Cycle clean_all(Cycle now);
  bool empty() const { return lines_.empty(); }

 private:
  static constexpr uint64_t kNoLine = ~uint64_t{0};

  struct Line {
    uint64_t address = kNoLine;
    uint64_t last_use = 0;
    bool dirty = false;
  };

  size_t first_way(uint64_t address) const { return address / line_bytes_ % sets_ * ways_; }
  // Its index, or lines_.size().
  size_t find(uint64_t address) const;
  Cycle evict(size_t index, Cycle now);

  Port& port_;
  const uint64_t line_bytes_;
  const size_t ways_;
  const size_t sets_;
  const Cycle latency_;
  bool with_values_ = true;
  uint64_t uses_ = 0;
  // Both stay empty until the first access, which most kernels never make.
  std::vector<Line> lines_;
  std::vector<std::byte> bytes_;
};

}  // namespace aicsim::memory
