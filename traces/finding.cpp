#include "traces/finding.h"

#include <fmt/format.h>

namespace aicsim::traces {

std::string describe(const Bytes& bytes) {
  if (bytes.space == Space::GM) {
    return fmt::format("bytes {} to {} of '{}'", bytes.first, bytes.end - 1, bytes.tensor);
  }
  return fmt::format("{} {:#x} to {:#x}", name_of(bytes.space), bytes.first, bytes.end - 1);
}

}  // namespace aicsim::traces
