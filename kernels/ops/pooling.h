#pragma once

#include <string>

#include "kernels/ops/operator.h"
#include "kernels/schedule/window/window.h"

namespace aicsim::kernels::ops {

// All of MaxPool or AvgPool but its aliases and description.
Operator pooling_operator(const std::string& name, window::Combine combine);

}  // namespace aicsim::kernels::ops
