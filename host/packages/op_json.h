// The JSON in which msopgen takes operators.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/packages/op_info.h"

namespace aicsim::host::packages {

// These throw InputError.
std::vector<OpInfo> load_op_json(const std::filesystem::path& file);
// Type(x1, x2) -> y, in float16 and float32.
OpInfo example_op_info(const std::string& type);

}  // namespace aicsim::host::packages
