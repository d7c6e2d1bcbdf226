#include <cmath>

#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_rsqrt() {
  return unary_operator({
      .name = "Rsqrt",
      .description = "y = 1 / sqrt(x)",
      .fill = {0.1, 4},
      .compute = [](const dsl::Tensor& x) { return vrsqrt(x); },
      .real = [](double x) { return 1 / std::sqrt(x); },
  });
}

}  // namespace aicsim::kernels::ops
