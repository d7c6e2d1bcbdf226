#pragma once

#include <string>
#include <vector>

namespace aicsim {

// What parse_dtype() takes for a tensor's type besides NumPy's names: "fp16", "half".
std::vector<std::string> dtype_aliases();

}  // namespace aicsim
