#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_add() {
  return binary_operator({
      .name = "Add",
      .aliases = {"AddV2"},
      .description = "y = x1 + x2",
      .dtypes = arithmetic_dtypes(),
      .compute = [](const dsl::Tensor& a, const dsl::Tensor& b) { return vadd(a, b); },
      .real = [](double a, double b) { return a + b; },
      .integer = [](uint64_t a, uint64_t b) { return a + b; },
  });
}

}  // namespace aicsim::kernels::ops
