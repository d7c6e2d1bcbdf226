#include "host/results/output_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iterator>
#include <system_error>
#include <utility>

#include "host/results/fingerprint.h"
#include "isa/support/input_error.h"
#include "isa/support/parallel.h"

namespace aicsim::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kManifestFile = ".aicsim-files";
constexpr std::string_view kStagingFolder = ".aicsim-staging";

[[noreturn]] void fail_to_write(const fs::path& path, std::error_code error) {
  throw InputError({path.string()}, "cannot write the results here: " + error.message());
}

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  fail_to_write(path, std::error_code(error, std::generic_category()));
}

bool is_present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

fs::path set_aside(const fs::path& file) {
  fs::path backup = file.string() + ".bak";
  for (int copy = 2; is_present(backup); ++copy)
    backup = fmt::format("{}.bak{}", file.string(), copy);
  fs::rename(file, backup);
  return backup;
}

// Returns its fingerprint.
std::string write_file(const fs::path& file, const fs::path& shown_as,
                       const std::function<void(std::ostream&)>& write) {
  errno = 0;
  std::ofstream stream(file, std::ios::binary);
  FingerprintBuffer buffer(stream.rdbuf());
  std::ostream through(&buffer);
  if (stream) write(through);
  stream.close();
  if (!stream || !through) fail_to_write(shown_as, errno != 0 ? errno : EIO);
  return buffer.fingerprint();
}

}  // namespace

void OutputFolder::check_writable(const fs::path& folder) {
  std::error_code error;
  fs::path existing = fs::absolute(folder, error);
  if (error) fail_to_write(folder, error);
  while (!fs::exists(existing, error) && existing.has_relative_path())
    existing = existing.parent_path();
  if (!fs::is_directory(existing, error)) fail_to_write(folder, ENOTDIR);
  if (access(existing.c_str(), W_OK | X_OK) != 0) fail_to_write(folder, errno);
}

OutputFolder::OutputFolder(fs::path folder)
    : folder_(std::move(folder)), staging_(folder_ / kStagingFolder) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) fail_to_write(folder_, error);
  // Where the file system has no locks, writing goes ahead without one.
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  flock(lock_, LOCK_EX);
  fs::remove_all(staging_, error);  // left by a run that was killed
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
  close(lock_);
}

void OutputFolder::stage(const std::string& name, const std::function<void(std::ostream&)>& write) {
  check_writable((folder_ / name).parent_path());
  std::error_code error;
  fs::create_directories((staging_ / name).parent_path(), error);
  if (error) fail_to_write(folder_, error);
  std::string print = write_file(staging_ / name, folder_ / name, write);
  const std::lock_guard lock(mutex_);
  staged_.push_back(name);
  staged_prints_[name] = std::move(print);
}

void OutputFolder::stage(const std::string& name, std::string_view text) {
  stage(name, [text](std::ostream& out) { out << text; });
}

OutputFolder::Manifest OutputFolder::read_manifest() const {
  Manifest manifest;
  std::ifstream stream(folder_ / kManifestFile);
  for (std::string print, name; stream >> print >> name;) {
    const bool stays_inside =
        !name.starts_with('/') && ("/" + name).find("/../") == std::string::npos;
    if (stays_inside && is_present(folder_ / name)) manifest[name] = print;
  }
  return manifest;
}

void OutputFolder::write_manifest(const Manifest& manifest) const {
  write_file(staging_ / kManifestFile, folder_ / kManifestFile, [&](std::ostream& out) {
    for (const auto& [name, print] : manifest) out << print << ' ' << name << '\n';
  });
}

std::vector<fs::path> OutputFolder::commit(
    const std::function<bool(const std::string&)>& is_stale) {
  try {
    return replace_files(is_stale);
  } catch (const fs::filesystem_error& error) {
    fail_to_write(folder_, error.code());
  }
}

std::vector<fs::path> OutputFolder::replace_files(
    const std::function<bool(const std::string&)>& is_stale) {
  // Whatever could fail for want of space comes before the first change.
  const Manifest earlier = read_manifest();
  Manifest manifest = staged_prints_;
  std::vector<std::string> stale;
  std::vector<std::string> in_the_way;
  const auto is_ours = [&](const std::string& name, const std::string& print) {
    const auto entry = earlier.find(name);
    return entry != earlier.end() && entry->second == print;
  };
  std::vector<std::string> present;
  std::ranges::copy_if(staged_, std::back_inserter(present),
                       [&](const std::string& name) { return is_present(folder_ / name); });
  std::vector<std::string> prints(present.size());
  for_each_in_parallel(present.size(),
                       [&](size_t i) { prints[i] = fingerprint(folder_ / present[i]); });
  for (size_t i = 0; i < present.size(); ++i) {
    if (!is_ours(present[i], prints[i]) && prints[i] != manifest[present[i]])
      in_the_way.push_back(present[i]);
  }
  for (const auto& [name, print] : earlier) {
    if (manifest.contains(name)) continue;
    if (is_stale(name) && is_ours(name, fingerprint(folder_ / name))) {
      stale.push_back(name);
    } else {
      manifest[name] = print;
    }
  }
  write_manifest(manifest);

  std::vector<fs::path> backups;
  backups.reserve(in_the_way.size());
  for (const std::string& name : in_the_way) backups.push_back(set_aside(folder_ / name));
  fs::remove(folder_ / staged_.back());
  for (const std::string& name : stale) {
    fs::remove(folder_ / name);
    // This fails, as it should, unless the file was the last in a folder below ours.
    for (fs::path above = fs::path(name).parent_path(); !above.empty();
         above = above.parent_path()) {
      rmdir((folder_ / above).c_str());
    }
  }
  fs::rename(staging_ / kManifestFile, folder_ / kManifestFile);
  for (const std::string& name : staged_) {
    fs::create_directories((folder_ / name).parent_path());
    fs::rename(staging_ / name, folder_ / name);
  }
  return backups;
}

}  // namespace aicsim::host
