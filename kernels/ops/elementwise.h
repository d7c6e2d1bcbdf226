// Operators that differ only in a line of DSL and a line of reference.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/ops/dsl_algorithm.h"

namespace aicsim::kernels::ops {

// The floats, then the integers that the DSL has arithmetic for.
std::vector<DType> arithmetic_dtypes();

struct Unary {
  std::string name;
  std::string description;
  std::vector<DType> dtypes;
  dsl::Tensor (*compute)(const dsl::Tensor&);
  double (*real)(double);
  int64_t (*integer)(int64_t);
};

struct Binary {
  std::string name;
  std::vector<std::string> aliases;
  std::string description;
  std::vector<DType> dtypes;
  dsl::Tensor (*compute)(const dsl::Tensor&, const dsl::Tensor&);
  double (*real)(double, double);
  uint64_t (*integer)(uint64_t, uint64_t);  // its result wraps to the type
};

// y = f(x)
Operator unary_operator(const Unary& unary, const dsl::Where& where = dsl::here());
// y = f(x1, x2), broadcasting as in NumPy
Operator binary_operator(const Binary& binary, const dsl::Where& where = dsl::here());

}  // namespace aicsim::kernels::ops
