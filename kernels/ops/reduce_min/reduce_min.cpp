#include "kernels/ops/reduction.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {

Operator make_reduce_min() {
  return reduction_operator({
      .name = "ReduceMin",
      .description = "The smallest of x over some of its axes; NaN if any is",
      .compute = [](const dsl::Tensor& x, const dsl::Axes& axes,
                    bool keep_dims) { return reduce_min(x, axes, keep_dims); },
      .real = smaller_real,
      .integer = [](int64_t a, int64_t b) { return bits_in(a < b ? a : b); },
  });
}

}  // namespace aicsim::kernels::ops
