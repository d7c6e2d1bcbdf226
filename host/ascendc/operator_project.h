// An Ascend C operator project, op_kernel/ beside op_host/, as operators.
#pragma once

#include <filesystem>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::host {

// Compiles and loads the project's host code; a kernel is compiled when a call needs it. The
// operators are not registered, and have no reference. Throws InputError.
std::vector<kernels::Operator> load_operator_project(const std::filesystem::path& folder);

}  // namespace aicsim::host
