// A system test as a job, so that it can be run again, traced and tuned like any other.
#pragma once

#include <string>
#include <vector>

#include "host/testing/cases.h"

namespace aicsim::host::test_runner {

// The operator's name for each of a case's tensors; empty for one that is absent.
struct TensorNames {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

// Tensors go by position. Throws InputError.
TensorNames name_tensors(const SystemCase& test, const kernels::Operator& op);

// Relative to the case's folder.
std::string input_file_name(const std::string& tensor);
std::string expected_file_name(const std::string& tensor);

// It reads those files, the expected ones only if `has_expected`. Throws InputError.
configs::YamlNode case_job(const SystemCase& test, const kernels::Operator& op,
                           const TensorNames& names, const std::string& chip, bool has_expected);

}  // namespace aicsim::host::test_runner
