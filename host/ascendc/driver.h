// aicsim-c++. docs/ascend-c-host.md describes its command line.
#pragma once

#include <string>
#include <vector>

namespace aicsim::host::ascend_c {

// Returns the exit status: 1 if the compiler refused the code, and 2 for bad usage.
int run_driver(const std::vector<std::string>& words);

}  // namespace aicsim::host::ascend_c
