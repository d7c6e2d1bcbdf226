// Operators that differ only in a line of DSL and a line of reference.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernels/dsl/functions.h"
#include "kernels/ops/dsl_algorithm.h"

namespace aicsim::kernels::ops {

struct Range {
  double low = -1;
  double high = 1;
};

struct Unary {
  std::string name;
  std::string description;
  std::vector<DType> dtypes = float_dtypes();
  Range fill;  // of a random x
  dsl::Tensor (*compute)(const dsl::Tensor&);
  double (*real)(double);
  uint64_t (*integer)(int64_t) = nullptr;  // its result wraps to the type
};

using RealFunction = std::function<double(double)>;

// Of floats. Attributes that are floats must be finite.
struct UnaryWithAttrs {
  std::string name;
  std::vector<std::string> aliases;
  std::string description;
  std::vector<AttrSpec> attrs;
  Range fill;
  void (*verify)(const OpCall&) = nullptr;  // throws KeyError
  dsl::Tensor (*compute)(const dsl::Tensor&, const OpCall&);
  RealFunction (*real)(const OpCall&);
};

struct Binary {
  std::string name;
  std::vector<std::string> aliases;
  std::string description;
  std::vector<DType> dtypes = arithmetic_dtypes();
  Range x1_fill;
  Range x2_fill;
  dsl::Tensor (*compute)(const dsl::Tensor&, const dsl::Tensor&);
  double (*real)(double, double);
  uint64_t (*integer)(int64_t, int64_t) = nullptr;  // its result wraps to the type
};

struct Relation {
  std::string name;
  std::string description;
  std::string condition;  // as `vcmp` takes it
  bool (*holds)(std::partial_ordering);
};

// y = f(x)
Operator unary_operator(const Unary& unary, const dsl::Where& where = dsl::here());
Operator unary_operator_with_attrs(const UnaryWithAttrs& unary,
                                   const dsl::Where& where = dsl::here());
// y = f(x1, x2), broadcasting as in NumPy
Operator binary_operator(const Binary& binary, const dsl::Where& where = dsl::here());
// The same, with a bool result.
Operator comparison_operator(const Relation& relation, const dsl::Where& where = dsl::here());

// For the attribute `base` of Exp and Log, where -1 means e. Throws KeyError.
double natural_log_of_base(const OpCall& call);

}  // namespace aicsim::kernels::ops
