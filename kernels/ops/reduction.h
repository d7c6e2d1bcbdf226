// Operators that fold x along some of its axes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/ops/dsl_algorithm.h"

namespace aicsim::kernels::ops {

struct Reduction {
  std::string name;
  std::string description;
  std::vector<DType> dtypes = arithmetic_dtypes();
  dsl::Tensor (*compute)(const dsl::Tensor&, const dsl::Axes&, bool keep_dims);
  // The reference folds the elements in order with these. An integer result wraps to the type.
  double (*real)(double, double);
  uint64_t (*integer)(int64_t, int64_t);
  bool is_averaged = false;  // it then divides by their count
};

// With the attributes `axes` and `keep_dims`, and the name plus "D" as an alias.
Operator reduction_operator(const Reduction& reduction, const dsl::Where& where = dsl::here());

}  // namespace aicsim::kernels::ops
