// Keeps a C++ package working after aicsim changes, by compiling the sources that it carries.
#pragma once

#include <filesystem>

namespace aicsim::host::packages {

// `library` is a package's aicsim/lib/NAME.so. Returns one in the cache that was built against this
// aicsim, and leaves the package as it is. Throws InputError, whose cause says what stood in the
// way.
std::filesystem::path rebuild_library(const std::filesystem::path& library);

}  // namespace aicsim::host::packages
