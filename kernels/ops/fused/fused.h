// `Fused` computes several operators in one kernel, by joining their DSL expressions.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops::fused {

// What an operator's first output can be in a fused kernel.
enum class Role : uint8_t {
  None,
  Elementwise,  // each element comes from those at its place in the inputs, which broadcast
  Product,      // a step on the cube, whose inputs must be the kernel's own
};

// For a prepared call.
Role role_of(const Operator& op, const OpCall& call, const configs::Chip& chip);

// An entry of the attribute `steps`. `operands` has, for each input, "xN" for one of the kernel's
// or "tN" for the result of an earlier step.
std::string step_text(const Operator& op, const OpCall& call,
                      const std::map<std::string, std::string>& operands);

}  // namespace aicsim::kernels::ops::fused
