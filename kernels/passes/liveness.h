#pragma once

#include <map>
#include <string>

#include "kernels/ir/kernel.h"

namespace aicsim::kernels::passes {

// From one statement to another, both included, in the order that they are written.
struct LiveRange {
  int first = 0;
  int last = 0;

  bool overlaps(const LiveRange& other) const { return first <= other.last && other.first <= last; }
};

// For each buffer that an instruction uses. A buffer that a transfer uses in a loop is live all
// through that loop, since sharing it would make the pipes wait for each other.
std::map<std::string, LiveRange> find_live_ranges(const ir::Kernel& kernel);

}  // namespace aicsim::kernels::passes
