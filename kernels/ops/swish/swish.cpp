#include <cmath>

#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {
namespace {

RealFunction swish_reference(const OpCall& call) {
  return [scale = call.attr<double>("scale")](double x) {
    const double gate = scale == 0 ? 0.5 : 1 / (1 + std::exp(-scale * x));
    return gate == 0 ? 0 : x * gate;
  };
}

}  // namespace

Operator make_swish() {
  return unary_operator_with_attrs({
      .name = "Swish",
      .description = "y = x * sigmoid(scale * x)",
      .attrs = {{"scale", AttrType::Float, 1.0, "1 makes it SiLU"}},
      .compute = [](const dsl::Tensor& x,
                    const OpCall& call) { return vswish(x, call.attr<double>("scale")); },
      .real = swish_reference,
  });
}

}  // namespace aicsim::kernels::ops
