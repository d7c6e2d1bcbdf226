#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_greater_equal() {
  return comparison_operator({
      .name = "GreaterEqual",
      .description = "y = x1 >= x2; false if either is NaN",
      .condition = "ge",
      .holds = [](std::partial_ordering order) { return std::is_gteq(order); },
  });
}

}  // namespace aicsim::kernels::ops
