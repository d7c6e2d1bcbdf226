#include "kernels/ops/elementwise.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {

Operator make_maximum() {
  return binary_operator({
      .name = "Maximum",
      .description = "The larger of x1 and x2; NaN if either is",
      .compute = [](const dsl::Tensor& a, const dsl::Tensor& b) { return vmax(a, b); },
      .real = larger_real,
      .integer = [](int64_t a, int64_t b) { return bits_in(a > b ? a : b); },
  });
}

}  // namespace aicsim::kernels::ops
