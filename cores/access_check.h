// Bounds and alignment of footprints. Whatever is wrong is thrown as an isa::Fault.
#pragma once

#include <algorithm>

#include "cores/context.h"
#include "isa/footprint.h"

namespace aicsim::cores {

// Works out an instruction's footprint and checks it. Returns the allocation that it touches in
// global memory, if any.
memory::Allocation* check_footprint(const isa::Instruction& instruction, Context& context,
                                    Cycle now, isa::Footprint& footprint);

// Adds the bytes that data lead it to, if they are in bounds. If not, it will fail as it executes.
void add_indirect_access(const isa::Instruction& instruction, const isa::CoreState& state,
                         isa::Footprint& footprint);

// The first access to a space that the footprint is known to touch.
inline const isa::Access& access_in(const isa::Footprint& footprint, Space space) {
  return *std::ranges::find(footprint, space, &isa::Access::space);
}

}  // namespace aicsim::cores
