#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_equal() {
  return comparison_operator({
      .name = "Equal",
      .description = "y = x1 == x2; false if either is NaN",
      .condition = "eq",
      .holds = [](std::partial_ordering order) { return std::is_eq(order); },
  });
}

}  // namespace aicsim::kernels::ops
