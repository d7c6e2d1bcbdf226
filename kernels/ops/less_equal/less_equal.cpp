#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_less_equal() {
  return comparison_operator({
      .name = "LessEqual",
      .description = "y = x1 <= x2; false if either is NaN",
      .condition = "le",
      .holds = [](std::partial_ordering order) { return std::is_lteq(order); },
  });
}

}  // namespace aicsim::kernels::ops
