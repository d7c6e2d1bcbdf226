#pragma once

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

// Conv2D on the vector unit, where each group has one input channel.
Algorithm depthwise_algorithm();

}  // namespace aicsim::kernels::ops
