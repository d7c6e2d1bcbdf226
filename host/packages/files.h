// Work on files and programs that packages and projects share. Failures throw InputError or
// std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace aicsim::host::packages {

// Relative to `folder` and sorted; none if it does not exist. Whatever is hidden, __pycache__ and
// the folders that `skips` picks are left out.
std::vector<std::filesystem::path> files_below(
    const std::filesystem::path& folder,
    const std::function<bool(const std::filesystem::path&)>& skips = {});

// These make the folders on the way.
void write_whole_file(const std::filesystem::path& file, std::string_view content);
void copy_whole_file(const std::filesystem::path& from, const std::filesystem::path& to);
// A reader sees the old content or the new.
void replace_file(const std::filesystem::path& file, std::string_view content);

// A new hidden folder, which goes with all that it then holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Runs a program from PATH with both of its outputs in `log`, and says whether it exited with 0.
bool run_logged(const std::vector<std::string>& words, const std::filesystem::path& log);

}  // namespace aicsim::host::packages
