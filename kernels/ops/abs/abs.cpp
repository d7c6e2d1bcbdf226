#include <cmath>

#include "kernels/ops/elementwise.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {

Operator make_abs() {
  return unary_operator({
      .name = "Abs",
      .description = "y = |x|",
      .dtypes = signed_dtypes(),
      .compute = [](const dsl::Tensor& x) { return vabs(x); },
      .real = [](double x) { return std::abs(x); },
      .integer = [](int64_t x) { return x < 0 ? 0 - bits_in(x) : bits_in(x); },
  });
}

}  // namespace aicsim::kernels::ops
