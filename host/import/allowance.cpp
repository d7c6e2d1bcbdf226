#include "host/import/allowance.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "host/import/lowering/algebra.h"
#include "host/runs/host_memory.h"

namespace aicsim::host::importer {
namespace {

thread_local Allowance* current_allowance = nullptr;

void require_memory(double bytes, std::string_view what) {
  static const auto kMemory = static_cast<double>(host_memory_bytes());
  if (bytes <= kMemory) return;
  refuse("{} would take the import to {} of memory, and this computer has {}", what,
         describe_bytes(bytes), describe_bytes(kMemory));
}

}  // namespace

Allowance::Allowance() : outer_(std::exchange(current_allowance, this)) {}
Allowance::~Allowance() { current_allowance = outer_; }

void Allowance::keep_bytes(int64_t bytes, std::string_view what) {
  const int64_t kept = current_allowance ? current_allowance->kept_bytes_ : 0;
  require_memory(static_cast<double>(kept + 2 * bytes), what);  // most are copied on the way
  if (current_allowance != nullptr) current_allowance->kept_bytes_ += bytes;
}

void Allowance::require_entries(double count) {
  constexpr double kCopies = 4;
  const int64_t kept = current_allowance ? current_allowance->kept_bytes_ : 0;
  require_memory(static_cast<double>(kept) + kCopies * sizeof(int64_t) * count,
                 "the values that it needs worked out");
}

void make_room_for(const TensorDesc& desc) {
  check_size(desc, Emptiness::Allowed);
  Allowance::keep_bytes(desc.bytes(), "a constant of " + describe(desc));
}

void repeat_last_element(std::vector<std::byte>& bytes, const TensorDesc& desc) {
  make_room_for(desc);
  const auto width = static_cast<size_t>(bytes_of(desc.dtype));
  const size_t last = std::max(bytes.size(), width) - width;
  bytes.resize(static_cast<size_t>(desc.bytes()));
  for (size_t done = width; last + done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[last + done], &bytes[last], std::min(done, bytes.size() - last - done));
  }
}

}  // namespace aicsim::host::importer
