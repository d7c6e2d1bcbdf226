#pragma once

#include <vector>

#include "kernels/ops/channels.h"

namespace aicsim::kernels::ops::batch_norm {

Outputs compute(const OpCall& call);
std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs);

}  // namespace aicsim::kernels::ops::batch_norm
