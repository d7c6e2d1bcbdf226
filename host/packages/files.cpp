#include "host/packages/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "isa/support/input_error.h"

namespace aicsim::host::packages {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_writing(const fs::path& path, int error) {
  throw InputError({path.string()}, "cannot write here: " + std::generic_category().message(error));
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) fail_writing(folder, error.value());
}

}  // namespace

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

void write_whole_file(const fs::path& file, std::string_view content) {
  make_folder(file.parent_path());
  errno = 0;
  std::ofstream stream(file, std::ios::binary);
  stream << content;
  stream.close();
  if (!stream) fail_writing(file, errno != 0 ? errno : EIO);
}

void copy_whole_file(const fs::path& from, const fs::path& to) {
  make_folder(to.parent_path());
  fs::copy_file(from, to, fs::copy_options::overwrite_existing);
}

void replace_file(const fs::path& file, std::string_view content) {
  const TemporaryFolder staging(fs::absolute(file).parent_path());
  write_whole_file(staging.path() / "file", content);
  std::error_code error;
  fs::rename(staging.path() / "file", file, error);
  if (error) fail_writing(file, error.value());
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  make_folder(parent);
  std::string pattern = (parent / ".aicsim-staging-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) fail_writing(parent, errno);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool run_logged(const std::vector<std::string>& words, const fs::path& log) {
  write_whole_file(log, "");
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_APPEND, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw InputError(
        fmt::format("cannot run {}: {}", words[0], std::generic_category().message(error)));
  }
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace aicsim::host::packages
