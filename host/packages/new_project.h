#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/packages/op_info.h"

namespace aicsim::host::packages {

struct NewProject {
  std::vector<OpInfo> operators;
  std::string language;  // "python" or "cpp"
  std::string vendor;
  std::string chip;  // that the information files are for
};

// Fills in the templates, and returns the files that it made in `folder`, which must be absent or
// empty. Throws InputError.
std::vector<std::filesystem::path> write_project(const NewProject& project,
                                                 const std::filesystem::path& folder);

}  // namespace aicsim::host::packages
