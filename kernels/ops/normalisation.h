// What the operators that normalise by a mean or a variance share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/ops/dsl_algorithm.h"

namespace aicsim::kernels::ops {

// In float32, with the reduced axes kept.
struct Moments {
  dsl::Tensor mean;
  dsl::Tensor pivot;    // a rounded or estimated mean
  dsl::Tensor centred;  // x less that
  // By how much that is off: the mean of `centred`. It is left out where that cannot matter.
  std::optional<dsl::Tensor> residue;
  dsl::Tensor variance;
};

Moments moments_of(const dsl::Tensor& x, const dsl::Axes& axes);

// How many of x's last axes `parameter` spans, not counting its leading ones that x lacks. It must
// be of x's type or float32. Throws KeyError.
int64_t trailing_axes_of(const OpCall& call, const std::string& parameter);
// From `first` to x's last.
dsl::Axes axes_from(const OpCall& call, int64_t first);
// The placeholder for such a parameter, as float32.
dsl::Tensor trailing_parameter(const OpCall& call, const std::string& parameter,
                               const dsl::Where& where = dsl::here());

}  // namespace aicsim::kernels::ops
