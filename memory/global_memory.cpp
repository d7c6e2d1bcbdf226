#include "memory/global_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "isa/support/arithmetic.h"
#include "isa/support/input_error.h"

namespace aicsim::memory {
namespace {

constexpr uint64_t kAllocationAlignment = 512;
// Above anything that an offset or a count mistaken for an address is likely to be.
constexpr uint64_t kFirstAddress = uint64_t{1} << 32;
// Unused addresses after each allocation, so that a kernel that strays does not land in the next.
// The host's copy has them too, since native kernels do their arithmetic on its pointers.
constexpr uint64_t kGuardBytes = uint64_t{16} << 20;

template <typename Start>
const Allocation* nearest_of(const std::vector<Allocation>& allocations, uint64_t address,
                             Start start_of) {
  const Allocation* nearest = nullptr;
  uint64_t least = kGuardBytes;
  for (const Allocation& allocation : allocations) {
    const uint64_t start = start_of(allocation);
    const uint64_t end = start + allocation.bytes;
    const uint64_t distance = address < start ? start - address : std::max(address, end) - end;
    if (distance < least) {
      nearest = &allocation;
      least = distance;
    }
  }
  return nearest;
}

}  // namespace

uint64_t GlobalMemory::allocate(uint64_t bytes, const std::string& name) {
  if (bytes > capacity_ - used_) {
    throw InputError(
        fmt::format("the chip's memory is full: '{}' needs {} bytes, and {} of {} are free", name,
                    bytes, capacity_ - used_, capacity_));
  }
  const uint64_t mapped_bytes = round_up(bytes + kBlockBytes, kAllocationAlignment);
  uint64_t address = kFirstAddress;
  auto next = allocations_.begin();
  for (; next != allocations_.end() && address + mapped_bytes + kGuardBytes > next->address;
       ++next) {
    address = next->address + next->mapped_bytes + kGuardBytes;
  }
  allocations_.insert(next, {.address = address,
                             .bytes = bytes,
                             .mapped_bytes = mapped_bytes,
                             .name = name,
                             .storage = Mapping(mapped_bytes, kGuardBytes)});
  used_ += bytes;
  return address;
}

void GlobalMemory::release(uint64_t address) {
  const Allocation& allocation = at(address);
  used_ -= allocation.bytes;
  allocations_.erase(allocations_.begin() + (&allocation - allocations_.data()));
}

Allocation& GlobalMemory::at(uint64_t address) {
  Allocation* allocation = find_below(address);
  if (allocation == nullptr || allocation->address != address) {
    throw std::invalid_argument(fmt::format("no allocation starts at {:#x}", address));
  }
  return *allocation;
}

Allocation* GlobalMemory::find_below(uint64_t address) {
  const auto above = std::ranges::upper_bound(allocations_, address, {}, &Allocation::address);
  return above == allocations_.begin() ? nullptr : &*(above - 1);
}

const Allocation* GlobalMemory::find_near(uint64_t address) const {
  return nearest_of(allocations_, address, [](const Allocation& one) { return one.address; });
}

const Allocation* GlobalMemory::find_near(const std::byte* pointer) const {
  return nearest_of(allocations_, reinterpret_cast<uintptr_t>(pointer), [](const Allocation& one) {
    return reinterpret_cast<uintptr_t>(one.storage.data());
  });
}

}  // namespace aicsim::memory
