#pragma once

#include <vector>

#include "kernels/ops/conv2d/geometry.h"

namespace aicsim::kernels::ops::conv2d {

std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs);

Algorithm img2col_algorithm();
Algorithm pointwise_algorithm();

}  // namespace aicsim::kernels::ops::conv2d
