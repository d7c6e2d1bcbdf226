// The bytes of global memory, and which tensor is where.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/machine.h"
#include "memory/mapping.h"

namespace aicsim::memory {

// Added to an address, this makes an access go round L2.
inline constexpr uint64_t kBypassL2 = uint64_t{1} << 48;

struct Allocation {
  // What a timing-only launch may make of the bytes.
  enum class Values : uint8_t {
    Unset,  // nothing has written them, perhaps because nothing needed to
    Known,
    Skipped,  // a timing-only launch would have written them
  };

  uint64_t address = 0;
  uint64_t bytes = 0;
  uint64_t mapped_bytes = 0;  // covers a block read past the end, and whole cache lines
  Values values = Values::Unset;
  std::string name;
  Mapping storage;

  void note_kernel_write(bool timing_only) {
    if (timing_only) {
      values = Values::Skipped;
    } else if (values == Values::Unset) {
      values = Values::Known;
    }
  }
};

class GlobalMemory {
 public:
  explicit GlobalMemory(uint64_t capacity) : capacity_(capacity) {}

  // Throws InputError when the chip's memory is full.
  uint64_t allocate(uint64_t bytes, const std::string& name);
  void release(uint64_t address);

  // The allocation that starts at `address`. Throws std::invalid_argument if none does.
  Allocation& at(uint64_t address);
  // The last one that starts at or below `address`, which may be past its end; or null.
  Allocation* find_below(uint64_t address);
  // The one that an access at `address` was most likely meant for; null if none is close.
  const Allocation* find_near(uint64_t address) const;
  // The same for a pointer of the host's.
  const Allocation* find_near(const std::byte* pointer) const;

 private:
  uint64_t capacity_;
  uint64_t used_ = 0;
  std::vector<Allocation> allocations_;  // by address
};

}  // namespace aicsim::memory
