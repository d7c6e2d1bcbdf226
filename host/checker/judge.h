#pragma once

#include <optional>
#include <string>

#include "host/tensors/tensor.h"
#include "kernels/ops/operator.h"

namespace aicsim::host {

// Those left out take the Checker's defaults.
struct Limits {
  std::optional<double> tolerance;
  std::optional<double> bias;
  bool allows_nan = false;
};

// What is wrong with the output `name`; empty if nothing is.
std::string judge(const std::string& name, const TensorView& got,
                  const kernels::WideTensor& expected, const Limits& limits);

}  // namespace aicsim::host
