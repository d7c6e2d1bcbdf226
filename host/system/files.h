// Writing files so that a failure or a kill leaves nothing that is half done in sight.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "isa/support/input_error.h"

namespace aicsim::host {

// The disk or the folder is at fault, and nothing that was being run or tested. All that follows
// throws it.
class WriteError : public InputError {
 public:
  using InputError::InputError;
  // `error` is an errno.
  WriteError(const std::filesystem::path& path, int error, std::string_view doing = "write here");
};

// Empty if the file cannot be read.
std::string read_bytes(const std::filesystem::path& file);

// These write in place, and so are for a TemporaryFolder. They make the folders on the way.
void write_whole_file(const std::filesystem::path& file, std::string_view content);
void copy_whole_file(const std::filesystem::path& from, const std::filesystem::path& to);

// A reader sees the old content or the new, even after a power cut. The file keeps its permissions,
// a link keeps leading to it, and a device or pipe is simply written to.
void replace_file(const std::filesystem::path& file, std::string_view content);
// Puts a folder in place at once, and the old one, if any, where that was.
void exchange_folders(const std::filesystem::path& fresh, const std::filesystem::path& target);
// NAME.bak, or the first of NAME.bak2, NAME.bak3... that is free.
std::filesystem::path backup_name(const std::filesystem::path& file);
// Even as a link that leads nowhere.
bool name_exists(const std::filesystem::path& path);

// Keeps other processes from whatever now has that name, until it goes or its process ends. Where
// the file system has no locks, or there is nothing of that name, it holds nothing.
class FileLock {
 public:
  enum class Mode : uint8_t { Wait, CreateAndWait, Try };

  explicit FileLock(const std::filesystem::path& path, Mode mode = Mode::Wait);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  bool is_held() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

// A new hidden folder, which goes with all that it then holds. Making one clears away those that
// killed processes left beside it.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::optional<FileLock> in_use_;
};

}  // namespace aicsim::host
