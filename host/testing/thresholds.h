// How a system test judges an output: msopst's rule, except that NaN and infinity must be just
// where they are expected.
#pragma once

#include <string>

#include "configs/yaml.h"
#include "host/tensors/compare.h"

namespace aicsim::host::test_runner {

struct Thresholds {
  double error = 0.01;  // an element is bad beyond this
  double share = 0.05;  // of the elements, that may be bad
};

// "[0.01, 0.05]", as a list or as text. Throws InputError.
Thresholds read_thresholds(const configs::YamlNode& node);

struct Judgement {
  Comparison comparison;  // its mismatches are the bad elements
  bool passed = true;
  std::string cause;  // if it did not
};

// `expected` has the output's type and size.
Judgement judge_output(const TensorView& got, const TensorView& expected, Thresholds thresholds);

}  // namespace aicsim::host::test_runner
