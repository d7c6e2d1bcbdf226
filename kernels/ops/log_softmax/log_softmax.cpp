#include <cmath>

#include "kernels/ops/softmax/softmax.h"

namespace aicsim::kernels::ops {

Operator make_log_softmax() {
  return softmax_operator({
      .name = "LogSoftmax",
      .description = "y = x - log(sum(exp(x))), along some axes",
      .compute = [](const dsl::Tensor& shifted,
                    const dsl::Tensor& total) { return vsub(shifted, vlog(total)); },
      .real = [](double shifted, double total) { return shifted - std::log(total); },
  });
}

}  // namespace aicsim::kernels::ops
