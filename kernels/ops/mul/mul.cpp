#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_mul() {
  return binary_operator({
      .name = "Mul",
      .description = "y = x1 * x2",
      .dtypes = arithmetic_dtypes(),
      .compute = [](const dsl::Tensor& a, const dsl::Tensor& b) { return vmul(a, b); },
      .real = [](double a, double b) { return a * b; },
      .integer = [](uint64_t a, uint64_t b) { return a * b; },
  });
}

}  // namespace aicsim::kernels::ops
