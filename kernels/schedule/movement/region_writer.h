#pragma once

#include <cstdint>

#include "kernels/ir/builder.h"
#include "kernels/schedule/movement/plan.h"

namespace aicsim::kernels::movement {

// The type of a kernel's buffers.
DType dtype_of(Unit unit);

// Writes the loop over one core's tiles of a region: those from `first_tile` on, `setting.cores`
// apart. The kernel must have the region's tensors as buffers of the same names.
void write_region(ir::Builder& builder, const RegionPlan& plan, const Setting& setting,
                  const ir::Expr& first_tile);

}  // namespace aicsim::kernels::movement
