// Packages as single files. Failures throw InputError.
#pragma once

#include <filesystem>

namespace aicsim::host::packages {

// A zip file of `folder`, with each name under `prefix`. The same files give the same bytes.
void write_archive(const std::filesystem::path& folder, const std::filesystem::path& prefix,
                   const std::filesystem::path& file);

// Unpacks a zip or tar file into an empty folder. Anything but a plain file or folder inside it is
// refused, so nothing can be written elsewhere.
void extract_archive(const std::filesystem::path& file, const std::filesystem::path& folder);

}  // namespace aicsim::host::packages
