// Bounds and alignment of footprints. Whatever is wrong is thrown as an isa::Fault.
#pragma once

#include "cores/context.h"
#include "isa/footprint.h"

namespace aicsim::cores {

// Works out an instruction's footprint and checks it. Returns the allocation that it touches in
// global memory, if any.
memory::Allocation* check_footprint(const isa::Instruction& instruction, Context& context,
                                    Cycle now, isa::Footprint& footprint);

}  // namespace aicsim::cores
