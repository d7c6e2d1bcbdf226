#pragma once

#include <filesystem>

#include "host/packages/package.h"

namespace aicsim::host::packages {

// What a C++ library of a package declares. The library stays loaded. Throws InputError if it is
// damaged, or was built for another interface.
Package load_library(const std::filesystem::path& file);

// Registers its operators in this process. The unit tests that aicsim_add_unit_test builds call it.
void register_library(const char* file);

}  // namespace aicsim::host::packages
