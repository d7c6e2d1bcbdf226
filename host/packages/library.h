#pragma once

#include <filesystem>

#include "host/packages/package.h"

namespace aicsim::host::packages {

// What a C++ library of a package declares. The library stays loaded. One that was built for
// another aicsim is rebuilt. Throws InputError if that fails, or if it is damaged.
Package load_library(const std::filesystem::path& file);

// Registers its operators in this process. The unit tests that aicsim_add_unit_test builds call it.
void register_library(const char* file);

}  // namespace aicsim::host::packages
