#include "kernels/ops/elementwise.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {

Operator make_neg() {
  return unary_operator({
      .name = "Neg",
      .description = "y = -x",
      .dtypes = signed_dtypes(),
      .compute = [](const dsl::Tensor& x) { return vmuls(x, -1); },
      .real = [](double x) { return -x; },
      .integer = [](int64_t x) { return 0 - bits_in(x); },
  });
}

}  // namespace aicsim::kernels::ops
