#pragma once

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

Operator make_decode_bbox_v2();

}  // namespace aicsim::kernels::ops
