// What a project's CMake files give the vendor's compilers. They are read, never run.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace aicsim::host::ascend_c {

struct BuildSettings {
  std::vector<std::string> kernel_flags;
  bool auto_sync = true;
  std::vector<std::string> host_flags;
  std::vector<std::filesystem::path> shared_host_sources;  // outside the project's folder
};

// A project may be one folder of a library, whose variables and `common/inc` it then has too.
// The kernel's settings are those for all operators and for the one that is named.
BuildSettings read_build_files(const std::filesystem::path& project,
                               const std::string& operator_name = "");

}  // namespace aicsim::host::ascend_c
