#include "host/results/output_folder.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "host/results/fingerprint.h"
#include "isa/support/parallel.h"

namespace aicsim::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kManifestFile = ".aicsim-files";
constexpr std::string_view kStagingFolder = ".aicsim-staging";
constexpr std::string_view kInterimManifest = ".aicsim-files-interim";

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  throw WriteError(path, error, "write the results here");
}

[[noreturn]] void fail_to_write(const fs::path& path, std::error_code error) {
  fail_to_write(path, error.value());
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
  lock_.emplace(folder_);
  fs::remove_all(staging_, error);  // left by a run that was killed
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
}

void OutputFolder::stage(const std::string& name, const std::function<void(std::ostream&)>& write) {
  check_writable((folder_ / name).parent_path());
  std::error_code error;
  fs::create_directories((staging_ / name).parent_path(), error);
  if (error) fail_to_write(folder_, error);
  std::string print = write_file(staging_ / name, folder_ / name, write);
  const std::lock_guard lock(mutex_);
  staged_.push_back(name);
  staged_prints_.emplace(name, std::move(print));
}

void OutputFolder::stage(const std::string& name, std::string_view text) {
  stage(name, [text](std::ostream& out) { out << text; });
}

OutputFolder::Manifest OutputFolder::read_manifest() const {
  Manifest manifest;
  std::ifstream stream(folder_ / kManifestFile);
  for (std::string print, name; std::getline(stream, print, ' ') && std::getline(stream, name);) {
    const bool stays_inside =
        !name.starts_with('/') && ("/" + name).find("/../") == std::string::npos;
    if (stays_inside && name_exists(folder_ / name)) manifest.emplace(name, print);
  }
  return manifest;
}

void OutputFolder::write_manifest(const Manifest& manifest, std::string_view name) const {
  write_file(staging_ / name, folder_ / kManifestFile, [&](std::ostream& out) {
    for (const auto& [file, print] : manifest) out << print << ' ' << file << '\n';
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

void OutputFolder::move_into_place(const std::string& name) const {
  const fs::path file = folder_ / name;
  fs::create_directories(file.parent_path());
  if (rename((staging_ / name).c_str(), file.c_str()) == 0) return;
  if (errno != EXDEV) fail_to_write(file, errno);
  // Its folder is a link to another disk.
  const TemporaryFolder there(file.parent_path());
  copy_whole_file(staging_ / name, there.path() / file.filename());
  fs::rename(there.path() / file.filename(), file);
}

std::vector<fs::path> OutputFolder::replace_files(
    const std::function<bool(const std::string&)>& is_stale) {
  const Manifest earlier = read_manifest();
  const std::set<std::string> fresh(staged_.begin(), staged_.end());
  std::set<std::string> going = fresh;
  for (const auto& [name, print] : earlier) {
    if (is_stale(name)) going.insert(name);
  }
  std::vector<std::pair<std::string, std::string>> present;
  for (const std::string& name : going) {
    if (name_exists(folder_ / name)) present.emplace_back(name, "");
  }
  for_each_in_parallel(present.size(), [&](size_t i) {
    present[i].second = fingerprint(folder_ / present[i].first);
  });
  std::vector<std::string> stale;
  std::vector<std::string> in_the_way;
  for (const auto& entry : present) {
    const bool is_ours = earlier.contains(entry) || staged_prints_.contains(entry);
    const std::string& name = entry.first;
    if (!is_ours && fresh.contains(name)) in_the_way.push_back(name);
    // A summary vouches for the rest, and so goes first.
    if (is_ours && !fresh.contains(name))
      stale.insert(name == "summary.json" ? stale.begin() : stale.end(), name);
  }

  // What needs space comes before the first change. After a kill at any point, the manifest knows
  // both the files that have been replaced and those that have not.
  Manifest manifest = staged_prints_;
  manifest.insert(earlier.begin(), earlier.end());
  fs::create_directories(staging_);
  write_manifest(manifest, kInterimManifest);
  std::erase_if(manifest, [&](const auto& entry) {
    return going.contains(entry.first) && !staged_prints_.contains(entry);
  });
  write_manifest(manifest, kManifestFile);
  fs::rename(staging_ / kInterimManifest, folder_ / kManifestFile);

  std::vector<fs::path> backups;
  if (staged_.size() > 1 && std::ranges::count(in_the_way, staged_.back()) == 0)
    fs::remove(folder_ / staged_.back());
  for (const std::string& name : in_the_way)
    fs::rename(folder_ / name, backups.emplace_back(backup_name(folder_ / name)));
  for (const std::string& name : stale) {
    fs::remove(folder_ / name);
    // This fails, as it should, unless the file was the last in a folder below ours.
    for (fs::path above = fs::path(name).parent_path(); !above.empty();
         above = above.parent_path()) {
      rmdir((folder_ / above).c_str());
    }
  }
  for (const std::string& name : staged_) move_into_place(name);
  fs::rename(staging_ / kManifestFile, folder_ / kManifestFile);
  return backups;
}

}  // namespace aicsim::host
