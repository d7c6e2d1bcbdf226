#pragma once

#include "kernels/schedule/cube/tiled_product.h"

namespace aicsim::kernels::schedule::cube {

// Throws KeyError, naming the type or the instruction, if the chip cannot compute the product.
CubeFeatures checked_features(const Workload& work, const configs::Chip& chip);

// Whether the cube can be fed a matrix of this type that is stored with its rows along K.
bool can_transpose(const configs::Chip& chip, DType dtype);

}  // namespace aicsim::kernels::schedule::cube
