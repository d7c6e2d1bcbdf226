#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/system/files.h"

namespace aicsim::host {

// Replaces the results in a folder, all at once and without losing anyone's work. A manifest in
// the folder records what aicsim wrote there; any other file, or one edited since, is never
// deleted. Failures throw WriteError.
class OutputFolder {
 public:
  // Makes the folder, and waits for any other aicsim that is writing to it.
  explicit OutputFolder(std::filesystem::path folder);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  // Fails as the constructor would, without touching anything.
  static void check_writable(const std::filesystem::path& folder);

  // Writes a file out of sight. `name` is relative to the folder. Threads may do this at once.
  void stage(const std::string& name, const std::function<void(std::ostream&)>& write);
  void stage(const std::string& name, std::string_view text);

  // Moves the staged files into place. The last one staged is absent while the others change, and
  // so marks a whole result. Earlier files of ours go if `is_stale` says so. Returns the new names
  // of the user's files that were in the way.
  std::vector<std::filesystem::path> commit(
      const std::function<bool(const std::string&)>& is_stale);

 private:
  // Names and fingerprints. While a file is being replaced, it has two.
  using Manifest = std::set<std::pair<std::string, std::string>>;

  Manifest read_manifest() const;
  void write_manifest(const Manifest& manifest, std::string_view name) const;
  void move_into_place(const std::string& name) const;
  std::vector<std::filesystem::path> replace_files(
      const std::function<bool(const std::string&)>& is_stale);

  std::filesystem::path folder_;
  std::filesystem::path staging_;
  std::optional<FileLock> lock_;
  std::mutex mutex_;
  std::vector<std::string> staged_;
  Manifest staged_prints_;
};

}  // namespace aicsim::host
