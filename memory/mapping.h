#pragma once

#include <cstddef>
#include <cstdint>

namespace aicsim::memory {

// Zeroed host memory that costs nothing until it is touched. A large one is backed by huge pages,
// which saves 511 page faults in 512.
class Mapping {
 public:
  // Throws InputError if the host has no room. Touching the `guard_bytes` after it is a crash.
  explicit Mapping(uint64_t bytes, uint64_t guard_bytes = 0);
  ~Mapping();
  Mapping(Mapping&& other) noexcept;
  Mapping& operator=(Mapping&& other) noexcept;

  std::byte* data() const { return data_; }

 private:
  void* start_ = nullptr;
  size_t length_ = 0;
  std::byte* data_ = nullptr;
};

}  // namespace aicsim::memory
