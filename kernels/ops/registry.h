// The three places that an operator comes from, in the order in which `find_operator` looks: those
// given to `register_operator`, those of deployed packages, and the built-in ones.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels {

struct DeployedOperators {
  const Operator* (*find)(std::string_view name) = nullptr;
  std::vector<std::string> (*names)() = nullptr;
};

// Packages are the host's business, so it says how to ask for theirs.
void set_deployed_operators(DeployedOperators deployed) noexcept;

// As `find_operator`, whatever else has that name.
const Operator* find_builtin_operator(std::string_view name);

// Whether it is a built-in operator that version 0.2.0 lacked. Users' layers and operators may have
// had its name first, so it neither forbids that name nor lends its reference.
bool yields_its_name(const Operator& op);

// Sorted. Unlike `all_operators`, it loads no package's code.
std::vector<std::string> operator_names();

}  // namespace aicsim::kernels
