#include "kernels/ops/reduction.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {

Operator make_reduce_mean() {
  return reduction_operator({
      .name = "ReduceMean",
      .description = "The mean of x over some of its axes. Integers truncate",
      .compute = [](const dsl::Tensor& x, const dsl::Axes& axes,
                    bool keep_dims) { return reduce_mean(x, axes, keep_dims); },
      .real = [](double a, double b) { return a + b; },
      .integer = [](int64_t a, int64_t b) { return bits_in(a) + bits_in(b); },
      .is_averaged = true,
  });
}

}  // namespace aicsim::kernels::ops
