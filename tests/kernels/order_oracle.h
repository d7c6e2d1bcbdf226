#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/program.h"

namespace aicsim::kernels::testing {

struct OracleOptions {
  bool stores_once = true;
  uint32_t subblocks = 1;  // cores that run each block
};

// A slow judge of synchronisation that knows nothing of timing or of the compiler. It follows each
// block's instructions with a vector clock for each pipe, and describes the first of these that it
// finds: two accesses to a word of a buffer that nothing orders, a flag that may be set twice, a
// wait with no set or a set with no wait, or a byte of GM that is written twice. Empty if there is
// none.
std::string find_ordering_fault(const isa::Program& program, uint32_t blocks,
                                const std::vector<uint64_t>& arguments,
                                const OracleOptions& options = {});

}  // namespace aicsim::kernels::testing
