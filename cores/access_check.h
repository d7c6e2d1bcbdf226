// Bounds and alignment of footprints. Whatever is wrong is thrown as an isa::Fault.
#pragma once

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

}  // namespace aicsim::cores
