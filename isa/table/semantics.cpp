#include "isa/table/semantics.h"

#include <fmt/format.h>

namespace aicsim::isa {

std::byte* checked_ub_at(const CoreState& state, std::string_view what, uint64_t address,
                         uint64_t bytes, uint64_t alignment) {
  const uint64_t size = state.buffers[index_of(Space::UB)].size();
  if (address > size || bytes > size - address) {
    throw Fault(
        Fault::Kind::OutOfBounds,
        fmt::format("{} is {} bytes at {:#x}, but UB ends at {:#x}", what, bytes, address, size));
  }
  if (address % alignment != 0) {
    throw Fault(
        Fault::Kind::Misaligned,
        fmt::format("{} is at {:#x}, which is not a multiple of {}", what, address, alignment));
  }
  return ub_at(state, address);
}

}  // namespace aicsim::isa
