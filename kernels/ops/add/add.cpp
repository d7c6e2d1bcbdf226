#include "kernels/ops/elementwise.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {

Operator make_add() {
  return binary_operator({
      .name = "Add",
      .aliases = {"AddV2"},
      .description = "y = x1 + x2",
      .compute = [](const dsl::Tensor& a, const dsl::Tensor& b) { return vadd(a, b); },
      .real = [](double a, double b) { return a + b; },
      .integer = [](int64_t a, int64_t b) { return bits_in(a) + bits_in(b); },
  });
}

}  // namespace aicsim::kernels::ops
