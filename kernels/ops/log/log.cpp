#include <cmath>

#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {
namespace {

dsl::Tensor log_compute(const dsl::Tensor& x, const OpCall& call) {
  const double scale = call.attr<double>("scale");
  const double shift = call.attr<double>("shift");
  const double factor = 1 / natural_log_of_base(call);
  if (scale == 1 && shift == 0 && factor == 1) return vlog(x);
  return in_float32(x, [&](const dsl::Tensor& wide) {
    return affine(vlog(affine(wide, scale, shift)), factor, 0);
  });
}

RealFunction log_reference(const OpCall& call) {
  return [base = call.attr<double>("base"), scale = call.attr<double>("scale"),
          shift = call.attr<double>("shift")](double x) {
    return std::log(scale * x + shift) / (base == -1 ? 1 : std::log(base));
  };
}

}  // namespace

Operator make_log() {
  return unary_operator_with_attrs({
      .name = "Log",
      .description = "The logarithm of scale * x + shift",
      .attrs = {{"base", AttrType::Float, -1.0, "Positive, or -1 for e"},
                {"scale", AttrType::Float, 1.0, "Multiplies x"},
                {"shift", AttrType::Float, 0.0, "Is then added"}},
      .fill = {0.1, 4},
      .verify = [](const OpCall& call) { natural_log_of_base(call); },
      .compute = log_compute,
      .real = log_reference,
  });
}

}  // namespace aicsim::kernels::ops
