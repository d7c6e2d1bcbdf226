#pragma once

#include <string>

#include "kernels/ops/dsl_algorithm.h"

namespace aicsim::kernels::ops {

// Softmax and LogSoftmax differ only in what they make of x less its maximum, and of the sum of
// the exponentials of that.
struct SoftmaxForm {
  std::string name;
  std::string description;
  dsl::Tensor (*compute)(const dsl::Tensor& shifted, const dsl::Tensor& total);
  double (*real)(double shifted, double total);
};

Operator softmax_operator(const SoftmaxForm& form);

}  // namespace aicsim::kernels::ops
