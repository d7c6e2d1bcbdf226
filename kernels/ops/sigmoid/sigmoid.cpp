#include <cmath>

#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_sigmoid() {
  return unary_operator({
      .name = "Sigmoid",
      .description = "y = 1 / (1 + exp(-x))",
      .compute = [](const dsl::Tensor& x) { return vsigmoid(x); },
      .real = [](double x) { return 1 / (1 + std::exp(-x)); },
  });
}

}  // namespace aicsim::kernels::ops
