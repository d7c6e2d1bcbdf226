#include "host/ascendc/program/memory.h"

#include <fmt/format.h>

#include <cstdlib>

#include "isa/support/input_error.h"

namespace aicsim::host::ascend_c {

Buffer& ProgramMemory::allocate(uint64_t bytes) {
  if (bytes == 0) throw InputError("the size is 0");
  const uint64_t address = runtime_.allocate(bytes, "device memory");
  const std::byte* data = runtime_.device().bytes_to_read(address).data();
  return buffers_[data] = {data, address, bytes};
}

void ProgramMemory::release(const void* pointer) {
  const Buffer* buffer = find(pointer);
  if (buffer == nullptr || buffer->data != pointer)
    throw InputError("this is not the start of device memory that is still allocated");
  runtime_.release(buffer->address);
  buffers_.erase(static_cast<const std::byte*>(pointer));
}

Buffer* ProgramMemory::find(const void* pointer) {
  const auto above = buffers_.upper_bound(static_cast<const std::byte*>(pointer));
  if (above == buffers_.begin()) return nullptr;
  Buffer& buffer = std::prev(above)->second;
  return buffer.address_of(pointer) - buffer.address <= buffer.bytes ? &buffer : nullptr;
}

uint64_t ProgramMemory::bytes_in_use() const {
  uint64_t bytes = 0;
  for (const auto& [data, buffer] : buffers_) bytes += buffer.bytes;
  return bytes;
}

void ProgramMemory::name(Buffer& buffer, const std::string& wanted) {
  if (!buffer.name.empty()) return;
  const int use = ++uses_of_names_[wanted];
  buffer.name = use == 1 ? wanted : fmt::format("{}.{}", wanted, use);
  runtime_.device().rename(buffer.address, buffer.name);
}

void* ProgramMemory::allocate_pinned(uint64_t bytes) {
  if (bytes == 0) throw InputError("the size is 0");
  void* pointer = std::calloc(bytes, 1);
  if (pointer == nullptr) throw InputError(fmt::format("the host does not have {} bytes", bytes));
  pinned_[static_cast<const std::byte*>(pointer)] = bytes;
  return pointer;
}

void ProgramMemory::release_pinned(void* pointer) {
  if (pinned_.erase(static_cast<const std::byte*>(pointer)) == 0)
    throw InputError("this is not the start of aclrtMallocHost's memory that is still allocated");
  runtime_.synchronize();  // a copy may still need it
  std::free(pointer);
}

std::optional<uint64_t> ProgramMemory::pinned_room(const void* pointer) const {
  const auto above = pinned_.upper_bound(static_cast<const std::byte*>(pointer));
  if (above == pinned_.begin()) return std::nullopt;
  const auto& [first, bytes] = *std::prev(above);
  const uint64_t offset = static_cast<const std::byte*>(pointer) - first;
  return offset < bytes ? std::optional(bytes - offset) : std::nullopt;
}

}  // namespace aicsim::host::ascend_c
