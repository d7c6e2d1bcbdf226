#include "kernels/ops/pooling.h"

namespace aicsim::kernels::ops {

Operator make_avg_pool() {
  Operator op = pooling_operator("AvgPool", window::Combine::Mean);
  op.aliases = {"AvgPoolV2"};
  op.description = "The mean of each window of each channel, summed in float32";
  return op;
}

}  // namespace aicsim::kernels::ops
