#pragma once

#include <string>

#include "kernels/ir/builder.h"
#include "kernels/schedule/movement/tile.h"

namespace aicsim::kernels::movement {

// Turns a source's `transferred` buffer into `cells`, or `cells` into a destination's.
void write_transposes(ir::Builder& builder, const Side& side, End end, Unit unit,
                      const std::string& transferred, const std::string& cells);

}  // namespace aicsim::kernels::movement
