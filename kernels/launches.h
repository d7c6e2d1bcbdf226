#pragma once

#include "kernels/compiled.h"

namespace aicsim::kernels {

// Adds the launches and workspaces of `next`. Workspaces of one name become one.
void append_launches(Compiled& compiled, Compiled next);

}  // namespace aicsim::kernels
