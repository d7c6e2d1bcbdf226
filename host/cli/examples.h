// The example files, which are built into the program so that an installed one has them.
#pragma once

#include <string_view>

namespace aicsim::host {

// By its name in the folder that `aicsim examples` writes, as in "jobs/add.yaml".
std::string_view example_text(std::string_view name);

}  // namespace aicsim::host
