#include <cmath>
#include <numbers>

#include "kernels/ops/elementwise.h"

namespace aicsim::kernels::ops {
namespace {

bool uses_tanh(const OpCall& call) { return call.attr<std::string>("approximate") == "tanh"; }

// 1 + erf and 1 + tanh would cancel for negative x, even in float64.
RealFunction gelu_reference(const OpCall& call) {
  return [is_approximate = uses_tanh(call)](double x) {
    const double u = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    const double gate =
        is_approximate ? 1 / (1 + std::exp(-2 * u)) : std::erfc(-x / std::numbers::sqrt2) / 2;
    return gate == 0 ? 0 : x * gate;
  };
}

}  // namespace

Operator make_gelu() {
  return unary_operator_with_attrs({
      .name = "Gelu",
      .aliases = {"GeluV2"},
      .description = "y = x * (1 + erf(x / sqrt(2))) / 2",
      .attrs = {{"approximate",
                 AttrType::String,
                 std::string("none"),
                 "tanh uses tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)) for the erf",
                 {"none", "tanh"}}},
      .compute = [](const dsl::Tensor& x,
                    const OpCall& call) { return uses_tanh(call) ? vgelu_tanh(x) : vgelu(x); },
      .real = gelu_reference,
  });
}

}  // namespace aicsim::kernels::ops
