#pragma once

#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

std::vector<Algorithm> group_norm_algorithms();

}  // namespace aicsim::kernels::ops
