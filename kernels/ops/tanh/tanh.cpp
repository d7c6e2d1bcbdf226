#include <cmath>

#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_tanh() {
  return unary_operator({
      .name = "Tanh",
      .description = "The hyperbolic tangent of x",
      .compute = [](const dsl::Tensor& x) { return vtanh(x); },
      .real = [](double x) { return std::tanh(x); },
  });
}

}  // namespace aicsim::kernels::ops
