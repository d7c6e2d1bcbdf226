#include "kernels/ops/reduction.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {

Operator make_reduce_max() {
  return reduction_operator({
      .name = "ReduceMax",
      .description = "The largest of x over some of its axes; NaN if any is",
      .compute = [](const dsl::Tensor& x, const dsl::Axes& axes,
                    bool keep_dims) { return reduce_max(x, axes, keep_dims); },
      .real = larger_real,
      .integer = [](int64_t a, int64_t b) { return bits_in(a > b ? a : b); },
  });
}

}  // namespace aicsim::kernels::ops
