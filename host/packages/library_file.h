// What the file of a package's library says, read without loading it: code that was built for
// another interface must not run at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace aicsim::host::packages {

struct LibraryFile {
  std::optional<uint64_t> version;  // those of its PackageInterface, if it has one
  uint64_t layout = 0;
  std::set<std::string> source_names;  // without their folders; none if it was stripped
};

// Empty for a file that is no library. Throws InputError for one that is truncated.
LibraryFile read_library_file(const std::filesystem::path& file);

}  // namespace aicsim::host::packages
