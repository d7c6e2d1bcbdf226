#include <cmath>

#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_erf() {
  return unary_operator({
      .name = "Erf",
      .description = "The error function of x",
      .compute = [](const dsl::Tensor& x) { return verf(x); },
      .real = [](double x) { return std::erf(x); },
  });
}

}  // namespace aicsim::kernels::ops
