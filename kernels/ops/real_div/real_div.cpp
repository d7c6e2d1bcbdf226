#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_real_div() {
  return binary_operator({
      .name = "RealDiv",
      .description = "y = x1 / x2",
      .dtypes = float_dtypes(),
      .x2_fill = {0.5, 2},
      .compute = [](const dsl::Tensor& a, const dsl::Tensor& b) { return vdiv(a, b); },
      .real = [](double a, double b) { return a / b; },
  });
}

}  // namespace aicsim::kernels::ops
