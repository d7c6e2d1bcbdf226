#include "memory/mapping.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "isa/support/arithmetic.h"
#include "isa/support/input_error.h"

namespace aicsim::memory {
namespace {

constexpr uint64_t kHugePageBytes = uint64_t{2} << 20;

}  // namespace

Mapping::Mapping(uint64_t bytes, uint64_t guard_bytes) {
  // Clearing a huge page takes about as long as faulting in a quarter of it page by page.
  const bool huge = bytes >= kHugePageBytes / 2;
  const uint64_t usable =
      huge ? round_up(bytes, kHugePageBytes) + kHugePageBytes
           : round_up(std::max<uint64_t>(bytes, 1), static_cast<uint64_t>(getpagesize()));
  length_ = usable + guard_bytes;
  start_ = mmap(nullptr, length_, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start_ == MAP_FAILED) {
    throw InputError(fmt::format("this computer cannot map {} bytes of simulated memory: {}", bytes,
                                 std::generic_category().message(errno)));
  }
  data_ = static_cast<std::byte*>(start_);
  if (guard_bytes > 0) mprotect(data_ + usable, guard_bytes, PROT_NONE);
  if (huge) {
    const auto address = reinterpret_cast<uintptr_t>(start_);
    data_ += round_up(address, kHugePageBytes) - address;
    madvise(data_, usable - kHugePageBytes, MADV_HUGEPAGE);  // only advice: it may be refused
  }
}

Mapping::~Mapping() {
  if (start_ != nullptr) munmap(start_, length_);
}

Mapping::Mapping(Mapping&& other) noexcept
    : start_(std::exchange(other.start_, nullptr)), length_(other.length_), data_(other.data_) {}

Mapping& Mapping::operator=(Mapping&& other) noexcept {
  std::swap(start_, other.start_);
  std::swap(length_, other.length_);
  std::swap(data_, other.data_);
  return *this;
}

}  // namespace aicsim::memory
