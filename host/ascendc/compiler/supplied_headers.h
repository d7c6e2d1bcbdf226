// Headers of the vendor's that are made when a source asks for them, since their names are many.
#pragma once

#include <filesystem>
#include <string>

namespace aicsim::host::ascend_c {

// The folder that they go to, which is searched last.
std::filesystem::path supplied_headers();

// Makes the header that a preprocessor's log says is missing. False if it is not one of these.
bool supply_missing_header(const std::string& log);

}  // namespace aicsim::host::ascend_c
