// Two runs' output folders, compared.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace aicsim::host {

inline constexpr std::string_view kDiffFile = "diff.html";

struct RunDiff {
  std::string text;  // for a terminal
  std::string page;
};

// Each path is a folder, or a file in it. Throws InputError.
RunDiff diff_runs(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace aicsim::host
