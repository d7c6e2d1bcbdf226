#include "host/system/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <memory>
#include <sstream>

namespace aicsim::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = ".aicsim-staging-";

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw WriteError(folder, error.value());
}

// Returns an errno, or 0.
int write_in_place(const fs::path& file, std::string_view content, bool syncs) {
  const int out = open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (out < 0) return errno;
  int error = 0;
  while (!content.empty() && error == 0) {
    const ssize_t written = write(out, content.data(), content.size());
    if (written >= 0) content.remove_prefix(static_cast<size_t>(written));
    if (written < 0 && errno != EINTR) error = errno;
  }
  if (error == 0 && syncs && fsync(out) != 0 && errno != EINVAL) error = errno;
  // A network file system may only now say that it is full.
  return close(out) != 0 && error == 0 ? errno : error;
}

// The plain file, perhaps yet to be made, that a name leads to. Empty for anything else, such as a
// device or /dev/stdout.
fs::path replaceable_target(const fs::path& file) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  fs::path target = fs::absolute(file);
  for (int links = 0; links < kMostLinks && fs::is_symlink(target, ignored); ++links) {
    if (fs::canonical(target.parent_path()).string().starts_with("/proc/")) return {};
    target = target.parent_path() / fs::read_symlink(target);
  }
  const fs::file_status status = fs::symlink_status(target, ignored);
  return fs::is_regular_file(status) || !fs::exists(status) ? target : fs::path();
}

std::string this_hosts_prefix() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return fmt::format("{}{:08x}-", kTemporaryPrefix,
                     static_cast<uint32_t>(std::hash<std::string_view>{}(name.data())));
}

// On a shared disk, a folder's lock may not be seen from another host, so only age tells there.
void clear_abandoned_folders(const fs::path& parent, std::string_view own_prefix) {
  constexpr time_t kDay = time_t{24} * 60 * 60;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(parent.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (!name.starts_with(kTemporaryPrefix)) continue;
    const fs::path folder = parent / name;
    struct stat status {};
    if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid() ||
        (!name.starts_with(own_prefix) && time(nullptr) - status.st_mtime < kDay)) {
      continue;
    }
    const FileLock lock(folder, FileLock::Mode::Try);
    std::error_code ignored;
    if (lock.is_held()) fs::remove_all(folder, ignored);
  }
}

}  // namespace

WriteError::WriteError(const fs::path& path, int error, std::string_view doing)
    : InputError({path.string()}, fmt::format("cannot {}: {}", doing, std::strerror(error))) {}

std::string read_bytes(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

void write_whole_file(const fs::path& file, std::string_view content) {
  make_folder(file.parent_path());
  if (const int error = write_in_place(file, content, false); error != 0)
    throw WriteError(file, error);
}

void copy_whole_file(const fs::path& from, const fs::path& to) {
  if (access(from.c_str(), R_OK) != 0)
    throw InputError({from.string()}, fmt::format("cannot read it: {}", std::strerror(errno)));
  make_folder(to.parent_path());
  std::error_code error;
  fs::copy_file(from, to, fs::copy_options::overwrite_existing, error);
  if (error) throw WriteError(to, error.value());
}

void replace_file(const fs::path& file, std::string_view content) {
  const fs::path target = replaceable_target(file);
  if (target.empty()) return write_whole_file(file, content);
  const TemporaryFolder staging(target.parent_path());
  const fs::path next = staging.path() / "file";
  if (const int error = write_in_place(next, content, true); error != 0)
    throw WriteError(file, error);
  if (struct stat old{}; stat(target.c_str(), &old) == 0) chmod(next.c_str(), old.st_mode);
  if (rename(next.c_str(), target.c_str()) != 0) throw WriteError(file, errno);
}

void exchange_folders(const fs::path& fresh, const fs::path& target) {
  if (renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) return;
  // There is no old one, or the file system cannot exchange.
  const std::string old = fresh.string() + ".old";
  if (rename(target.c_str(), old.c_str()) != 0 && errno != ENOENT) throw WriteError(target, errno);
  const int error = rename(fresh.c_str(), target.c_str()) == 0 ? 0 : errno;
  rename(old.c_str(), (error == 0 ? fresh : target).c_str());
  if (error != 0) throw WriteError(target, error);
}

fs::path backup_name(const fs::path& file) {
  fs::path backup = file.string() + ".bak";
  for (int copy = 2; name_exists(backup); ++copy)
    backup = fmt::format("{}.bak{}", file.string(), copy);
  return backup;
}

bool name_exists(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

FileLock::FileLock(const fs::path& path, Mode mode) {
  const bool creates = mode == Mode::CreateAndWait;
  // The holder before may have removed it, or put another in its place.
  while (!is_held()) {
    const int file = open(path.c_str(), (creates ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC, 0666);
    if (file < 0 && creates) throw WriteError(path, errno);
    if (file < 0) return;
    const int error = flock(file, mode == Mode::Try ? LOCK_EX | LOCK_NB : LOCK_EX) == 0 ? 0 : errno;
    struct stat locked {};
    struct stat named {};
    if (error == 0 && fstat(file, &locked) == 0 && stat(path.c_str(), &named) == 0 &&
        locked.st_ino == named.st_ino) {
      descriptor_ = file;
    } else {
      close(file);
    }
    if (error != 0 && error != EINTR) return;
  }
}

FileLock::~FileLock() {
  if (!is_held()) return;
  flock(descriptor_, LOCK_UN);  // a forked process may share the descriptor
  close(descriptor_);
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  make_folder(parent);
  const std::string prefix = this_hosts_prefix();
  clear_abandoned_folders(parent, prefix);
  // Until it is locked, another process may take it for abandoned.
  while (!name_exists(path_)) {
    std::string pattern = (parent / (prefix + "XXXXXX")).string();
    if (mkdtemp(pattern.data()) == nullptr) throw WriteError(parent, errno);
    path_ = pattern;
    in_use_.emplace(path_);
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace aicsim::host
