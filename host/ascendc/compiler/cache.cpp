#include "host/ascendc/compiler/cache.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/uuid/name_generator_sha1.hpp>
#include <cstdlib>

namespace aicsim::host::ascend_c {
namespace {

namespace fs = std::filesystem;

fs::path choose_cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value == nullptr ? "" : value);
  };
  fs::path root = variable("AICSIM_CACHE");
  if (root.empty() && !variable("XDG_CACHE_HOME").empty())
    root = variable("XDG_CACHE_HOME") / "aicsim";
  if (root.empty() && !variable("HOME").empty()) root = variable("HOME") / ".cache" / "aicsim";
  if (!root.empty()) {
    fs::path folder = fs::absolute(root / "ascend-c");
    std::error_code refusal;
    fs::create_directories(folder, refusal);
    if (!refusal && access(folder.c_str(), W_OK) == 0) return folder;
  }
  static const TemporaryFolder kFallback(fs::temp_directory_path());
  return kFallback.path();
}

}  // namespace

const fs::path& cache_folder() {
  static const fs::path kFolder = choose_cache_folder();
  return kFolder;
}

std::string digest(const std::vector<std::string>& parts) {
  boost::uuids::uuid hash{};
  for (const std::string& part : parts)
    hash = boost::uuids::name_generator_sha1(hash)(part.data(), part.size());
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

std::string stamp_of(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return "absent";
  return fmt::format("{}-{}-{}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

bool is_cached(const fs::path& file) {
  std::error_code absent;
  fs::last_write_time(file, fs::file_time_type::clock::now(), absent);
  return !absent;
}

fs::path cache_text(const std::string& name, std::string_view text, const std::string& folder) {
  fs::path file =
      cache_folder() / (folder.empty() ? digest({name, std::string(text)}) : folder) / name;
  if (!fs::exists(file) || read_bytes(file) != text) replace_file(file, text);
  return file;
}

void trim_cache(std::string_view new_digest) {
  constexpr uintmax_t kMostBytes = uintmax_t{1} << 30;
  if (!new_digest.starts_with('0')) return;
  std::vector<std::pair<fs::file_time_type, fs::directory_entry>> files;
  std::error_code gone;  // another process may be trimming too
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_folder(), gone)) {
    if (entry.is_regular_file(gone)) files.emplace_back(entry.last_write_time(gone), entry);
  }
  std::ranges::sort(files, [](const auto& a, const auto& b) { return a.first > b.first; });
  uintmax_t bytes = 0;
  for (const auto& [used, entry] : files) {
    if (const uintmax_t size = entry.file_size(gone); !gone) bytes += size;
    if (bytes > kMostBytes) fs::remove(entry, gone);
  }
}

}  // namespace aicsim::host::ascend_c
