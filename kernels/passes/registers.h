#pragma once

#include <vector>

#include "isa/program.h"

namespace aicsim::kernels::passes {

// Renumbers a program's registers, of which it may use any number, into those that the core has.
// Each must be written before it is read, and every loop must be a branch back to its first
// statement. Throws InputError if they do not fit.
void assign_registers(std::vector<isa::Statement>& statements);

}  // namespace aicsim::kernels::passes
