#pragma once

#include "kernels/schedule/cube/tiled_product.h"

namespace aicsim::kernels::schedule::cube {

// Throws KeyError, naming the type or the instruction, if the chip cannot compute the product.
CubeFeatures checked_features(const Workload& work, const configs::Chip& chip);

}  // namespace aicsim::kernels::schedule::cube
