#include <cmath>

#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {
namespace {

dsl::Tensor exp_compute(const dsl::Tensor& x, const OpCall& call) {
  const double scale = natural_log_of_base(call) * call.attr<double>("scale");
  const double shift = natural_log_of_base(call) * call.attr<double>("shift");
  if (scale == 1 && shift == 0) return vexp(x);
  return in_float32(x, [&](const dsl::Tensor& wide) { return vexp(affine(wide, scale, shift)); });
}

RealFunction exp_reference(const OpCall& call) {
  return [base = call.attr<double>("base"), scale = call.attr<double>("scale"),
          shift = call.attr<double>("shift")](double x) {
    return base == -1 ? std::exp(scale * x + shift) : std::pow(base, scale * x + shift);
  };
}

}  // namespace

Operator make_exp() {
  return unary_operator_with_attrs({
      .name = "Exp",
      .description = "y = base ^ (scale * x + shift)",
      .attrs = {{"base", AttrType::Float, -1.0, "Positive, or -1 for e"},
                {"scale", AttrType::Float, 1.0, "Multiplies x"},
                {"shift", AttrType::Float, 0.0, "Is then added"}},
      .verify = [](const OpCall& call) { natural_log_of_base(call); },
      .compute = exp_compute,
      .real = exp_reference,
  });
}

}  // namespace aicsim::kernels::ops
