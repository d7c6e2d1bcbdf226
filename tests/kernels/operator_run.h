#pragma once

#include <map>
#include <string>

#include "kernels/ops/operator.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {

struct OperatorCase {
  std::string op;
  Arrays inputs;
  std::map<std::string, AttrValue> attrs;
  std::optional<Format> format;  // of the input x
  Tiling tiling;
};

// Compiles and runs the case, and compares every output with the operator's reference at the usual
// tolerance.
Arrays check_operator(const OperatorCase& test);

}  // namespace aicsim::kernels::testing
