// The files of a package or a project.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace aicsim::host::packages {

// Relative to `folder` and sorted; none if it does not exist. Whatever is hidden, __pycache__ and
// the folders that `skips` picks are left out.
std::vector<std::filesystem::path> files_below(
    const std::filesystem::path& folder,
    const std::function<bool(const std::filesystem::path&)>& skips = {});

}  // namespace aicsim::host::packages
