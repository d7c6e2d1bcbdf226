// Operators written in Python. What is made here holds names and no Python object, so it may
// outlive the interpreter. Everything throws InputError, at the user's line where there is one.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::host {

// A function in the style of TBE or TIK, which builds a kernel when it is called.
struct PythonEntry {
  std::filesystem::path file;
  std::string function;        // if empty, the one that is named after the file
  std::filesystem::path root;  // importable as `impl`; if empty, the file's folder
  std::string declaration;     // in place of those, the key of the aicsim.Operator that has it
};

// The operators that a file declares with aicsim.Operator, not registered. One without an
// implementation has no algorithms.
std::vector<kernels::Operator> load_python_operators(const std::filesystem::path& file);
// The operator of one declaration, given as aicsim.Operator describes itself.
kernels::Operator read_python_operator(const std::string& json);

// These two start Python only when their results are called. The function gets a dict for each of
// the declared inputs and outputs, and the attributes.

// One algorithm for each kind of kernel that a function may build, since their knobs differ. Just
// one of them applies to a call.
std::vector<kernels::Algorithm> python_algorithms(const kernels::Operator& declarations,
                                                  const PythonEntry& entry);
// For an operator without a prototype: its outputs are those that the function builds.
std::function<std::vector<kernels::TensorDesc>(const kernels::OpCall&)> python_infer(
    const kernels::Operator& declarations, const PythonEntry& entry);

// configs::load_chip(), which also knows the name that a function being built has for its chip.
configs::Chip load_chip_for_python(const std::string& name);

// Whether a kernel was built from lines of this file, so that a report may show it.
bool is_python_kernel_source(const std::string& file);

}  // namespace aicsim::host
