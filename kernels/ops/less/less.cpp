#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_less() {
  return comparison_operator({
      .name = "Less",
      .description = "y = x1 < x2; false if either is NaN",
      .condition = "lt",
      .holds = [](std::partial_ordering order) { return std::is_lt(order); },
  });
}

}  // namespace aicsim::kernels::ops
