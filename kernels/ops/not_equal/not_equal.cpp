#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_not_equal() {
  return comparison_operator({
      .name = "NotEqual",
      .description = "y = x1 != x2; true if either is NaN",
      .condition = "ne",
      .holds = [](std::partial_ordering order) { return std::is_neq(order); },
  });
}

}  // namespace aicsim::kernels::ops
