#include "host/packages/files.h"

#include <algorithm>

namespace aicsim::host::packages {

namespace fs = std::filesystem;

std::vector<fs::path> files_below(const fs::path& folder,
                                  const std::function<bool(const fs::path&)>& skips) {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied);
  for (; entry != fs::end(entry); ++entry) {
    const std::string name = entry->path().filename().string();
    const fs::path relative = entry->path().lexically_relative(folder);
    if (name.starts_with('.') || name == "__pycache__" ||
        (skips && entry->is_directory() && skips(relative))) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.push_back(relative);
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace aicsim::host::packages
