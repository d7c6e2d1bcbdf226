#include "kernels/ops/pooling.h"

namespace aicsim::kernels::ops {

Operator make_max_pool() {
  Operator op = pooling_operator("MaxPool", window::Combine::Max);
  op.aliases = {"MaxPoolV3"};
  op.description = "The largest element in each window of each channel";
  return op;
}

}  // namespace aicsim::kernels::ops
