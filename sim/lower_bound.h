#pragma once

#include <cstdint>
#include <span>

#include "configs/chip.h"
#include "isa/instruction_source.h"

namespace aicsim::sim {

// Cycles that a launch cannot beat, found in a small part of the time that it takes to simulate.
// It follows two blocks through their pipes, flags and barriers as if memory answered at once and
// no queue filled. It stops following one that comes to depend on a value.
Cycle lower_bound(const isa::Kernel& kernel, uint32_t blocks, std::span<const uint64_t> arguments,
                  const configs::Chip& chip);

}  // namespace aicsim::sim
