#include <cmath>

#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {

Operator make_sqrt() {
  return unary_operator({
      .name = "Sqrt",
      .description = "The square root of x",
      .fill = {0, 4},
      .compute = [](const dsl::Tensor& x) { return vsqrt(x); },
      .real = [](double x) { return std::sqrt(x); },
  });
}

}  // namespace aicsim::kernels::ops
