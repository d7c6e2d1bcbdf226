#include "kernels/ops/elementwise.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {

Operator make_relu() {
  return unary_operator({
      .name = "Relu",
      .description = "y = max(x, 0)",
      .dtypes = arithmetic_dtypes(),
      .compute = [](const dsl::Tensor& x) { return vrelu(x); },
      .real = [](double x) { return x < 0 ? 0 : x; },
      .integer = [](int64_t x) { return x < 0 ? 0 : bits_in(x); },
  });
}

}  // namespace aicsim::kernels::ops
