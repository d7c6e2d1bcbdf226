#include "kernels/ops/reduction.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {

Operator make_reduce_sum() {
  return reduction_operator({
      .name = "ReduceSum",
      .description = "Sums x over some of its axes, accumulating in at least 32 bits",
      .compute = [](const dsl::Tensor& x, const dsl::Axes& axes,
                    bool keep_dims) { return sum(x, axes, keep_dims); },
      .real = [](double a, double b) { return a + b; },
      .integer = [](int64_t a, int64_t b) { return bits_in(a) + bits_in(b); },
  });
}

}  // namespace aicsim::kernels::ops
