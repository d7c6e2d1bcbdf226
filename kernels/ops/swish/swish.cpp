#include "kernels/ops/elementwise.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

RealFunction swish_reference(const OpCall& call) {
  return [scale = call.attr<double>("scale")](double x) { return swish_real(x, scale); };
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
