#pragma once

#include <cstdint>

#include "configs/chip.h"
#include "memory/mapping.h"

namespace aicsim::memory {

// Which lines L2 holds: set-associative, least recently used out first. The bytes themselves stay
// in global memory, since no core can tell the difference.
class L2Tags {
 public:
  struct Outcome {
    uint64_t misses = 0;
    uint64_t write_backs = 0;  // dirty lines pushed out
  };

  // `rows` ranges of `count` consecutive lines, which start `stride` lines apart.
  struct Lines {
    uint64_t first = 0;
    uint64_t count = 0;
    uint64_t rows = 1;
    uint64_t stride = 0;
  };

  explicit L2Tags(const configs::L2Description& description);

  // Reads or writes lines, and keeps them.
  Outcome touch(const Lines& lines, bool write);
  Outcome touch(uint64_t first_line, uint64_t count, bool write) {
    return touch({first_line, count}, write);
  }
  // Drops those lines, dirty or not.
  void invalidate(uint64_t first_line, uint64_t count);
  void clear();

 private:
  // Calls visit(set, tag) for each line.
  template <typename Visit>
  void walk(const Lines& lines, Visit visit);

  const uint64_t ways_;
  const uint64_t sets_;
  // Each set's ways, the newest first: tag << 1 | dirty, or 0 if empty.
  Mapping entries_;
  bool empty_ = true;
};

}  // namespace aicsim::memory
