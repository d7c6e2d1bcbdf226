#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {
namespace {

// In float16 the slope itself would be rounded.
dsl::Tensor leaky_relu_compute(const dsl::Tensor& x, const OpCall& call) {
  const double slope = call.attr<double>("negative_slope");
  return in_float32(x, [&](const dsl::Tensor& wide) { return vlrelu(wide, slope); });
}

RealFunction leaky_relu_reference(const OpCall& call) {
  return [slope = call.attr<double>("negative_slope")](double x) { return x > 0 ? x : slope * x; };
}

}  // namespace

Operator make_leaky_relu() {
  return unary_operator_with_attrs({
      .name = "LeakyRelu",
      .description = "y = x if x > 0, and negative_slope * x otherwise",
      .attrs = {{"negative_slope", AttrType::Float, 0.0, "Multiplies x below 0"}},
      .compute = leaky_relu_compute,
      .real = leaky_relu_reference,
  });
}

}  // namespace aicsim::kernels::ops
