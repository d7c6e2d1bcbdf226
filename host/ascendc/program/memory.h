// The memory that a host program has allocated, by the pointers that it holds. A pointer to device
// memory is the real address of the simulated bytes, as a kernel's GM_ADDR is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "host/runtime/runtime.h"

namespace aicsim::host::ascend_c {

struct Buffer {
  const std::byte* data = nullptr;
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::string name;            // that of the first parameter that it was passed as
  DType dtype = DType::UInt8;  // known only if it was an aclTensor's
  bool was_copied_to = false;
  bool was_passed = false;
  int pending_launches = 0;

  uint64_t address_of(const void* pointer) const {
    return address + (static_cast<const std::byte*>(pointer) - data);
  }
};

// Misuse throws InputError.
class ProgramMemory {
 public:
  explicit ProgramMemory(Runtime& runtime) : runtime_(runtime) {}

  Buffer& allocate(uint64_t bytes);
  void release(const void* pointer);
  // Null unless it points into device memory, or just past it.
  Buffer* find(const void* pointer);
  uint64_t bytes_in_use() const;
  // Gives it a name that no other has had, unless it has one.
  void name(Buffer& buffer, const std::string& wanted);

  void* allocate_pinned(uint64_t bytes);
  void release_pinned(void* pointer);
  // The bytes from there to the end of the aclrtMallocHost block that it is in, if it is.
  std::optional<uint64_t> pinned_room(const void* pointer) const;

 private:
  Runtime& runtime_;
  std::map<const std::byte*, Buffer> buffers_;
  std::map<const std::byte*, uint64_t> pinned_;
  std::map<std::string, int> uses_of_names_;
};

}  // namespace aicsim::host::ascend_c
