// A core's way to global memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/footprint.h"

namespace aicsim::memory {

// Equal runs of bytes, evenly spaced.
struct Runs {
  uint64_t address = 0;
  uint64_t bytes = 0;  // of each, and never 0
  uint64_t stride = 0;
  uint32_t count = 1;
};

struct Request {
  isa::AccessKind kind = isa::AccessKind::Read;
  Runs runs;
  Cycle issue_cycles = 0;  // that the core takes to ask for all of it
};

class Port {
 public:
  virtual ~Port() = default;

  // Takes the time of a request made at `now`, and returns the cycle when it is complete. Requests
  // must be made in the order of their cycles, across all cores.
  virtual Cycle transact(const Request& request, Cycle now) = 0;

  // The bytes at an address within an allocation. The caller moves them when their time comes.
  virtual std::byte* bytes_at(uint64_t address) = 0;
};

}  // namespace aicsim::memory
