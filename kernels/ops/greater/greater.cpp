#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_greater() {
  return comparison_operator({
      .name = "Greater",
      .description = "y = x1 > x2; false if either is NaN",
      .condition = "gt",
      .holds = [](std::partial_ordering order) { return std::is_gt(order); },
  });
}

}  // namespace aicsim::kernels::ops
