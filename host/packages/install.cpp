#include "host/packages/install.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "configs/text_file.h"
#include "host/packages/archive.h"
#include "host/packages/deployed.h"
#include "host/packages/files.h"
#include "host/packages/layout.h"
#include "host/packages/lookup.h"
#include "host/results/fingerprint.h"
#include "host/system/files.h"
#include "host/system/signals.h"
#include "isa/support/names.h"

namespace aicsim::host::packages {
namespace {

namespace fs = std::filesystem;

fs::path checked_vendors_folder(const InstallOptions& options) {
  if (options.root.empty()) throw InputError("there is no home folder; give --install-path");
  const fs::path vendors = fs::absolute(options.root) / kVendorsFolder;
  for (fs::path above = fs::weakly_canonical(vendors);
       !options.into_cann && above.has_relative_path(); above = above.parent_path()) {
    for (const char* sign :
         {"built-in/op_impl", "op_impl/built-in", "opp/built-in", "scene.info"}) {
      std::error_code ignored;
      if (!fs::exists(above / sign, ignored)) continue;
      throw InputError({options.root.string()},
                       "this is inside a CANN installation; choose another --install-path, or give "
                       "--into-cann");
    }
  }
  return vendors.lexically_normal();
}

void check_replaceable(const fs::path& folder, const InstallOptions& options) {
  if (options.force || !fs::exists(fs::symlink_status(folder)) ||
      fs::exists(folder / kPackageManifest)) {
    return;
  }
  throw InputError({folder.string()}, "aicsim did not make this package; --force would delete it");
}

// Keeps the file's other lines.
void write_priority(const fs::path& vendors, const std::vector<std::string>& names) {
  const fs::path file = vendors / kPriorityFile;
  std::string text = fmt::format("load_priority={}\n", fmt::join(names, ","));
  std::istringstream lines(fs::exists(file) ? configs::read_text_file(file) : "");
  for (std::string line; std::getline(lines, line);) {
    const size_t start = std::min(line.find_first_not_of(" \t"), line.size());
    if (!line.substr(start).starts_with("load_priority")) text += line + "\n";
  }
  replace_file(file, text);
}

fs::path only_package_in(const fs::path& unpacked, const fs::path& source) {
  std::set<fs::path> found;
  for (const fs::path& file : files_below(unpacked)) {
    for (fs::path above = file.parent_path(); !above.empty(); above = above.parent_path()) {
      if (is_package_folder(unpacked / above)) found.insert(unpacked / above);
    }
  }
  if (found.size() == 1) return *found.begin();
  throw InputError(
      {source.string()},
      fmt::format("expected one package, as vendors/NAME, but there are {}", found.size()));
}

fs::path unpack(const fs::path& source, const fs::path& into) {
  if (!fs::exists(source)) throw InputError({source.string()}, "there is no such file or folder");
  if (to_lower(source.extension().string()) == ".run") {
    throw InputError(
        {source.string()},
        "aicsim does not run installers; install the project that it was built from, or "
        "the folder vendors/NAME that it unpacks");
  }
  if (fs::is_directory(source)) {
    const fs::path name = fs::canonical(source).filename();
    for (const fs::path& file : files_below(source))
      copy_whole_file(source / file, into / name / file);
  } else {
    extract_archive(source, into);
  }
  return only_package_in(into, source);
}

std::vector<std::string> check_package(const fs::path& folder, const fs::path& source) {
  try {
    check_vendor_name(folder.filename().string());
    DeployedPackage package(folder);
    package.load_libraries();
    return package.operator_names();
  } catch (const InputError& error) {
    const fs::path inside = fs::path(error.place().file).lexically_relative(folder);
    throw InputError({source.string()},
                     (inside.empty() ? "" : inside.string() + ": ") + error.cause());
  }
}

std::string installed_line(const fs::path& folder, const fs::path& file) {
  return fmt::format("{} {}\n", fingerprint(folder / file), file.string());
}

void list_installed_files(const fs::path& folder) {
  std::string lines;
  for (const fs::path& file : files_below(folder)) {
    if (file != kInstalledList) lines += installed_line(folder, file);
  }
  write_whole_file(folder / kInstalledList, lines);
}

// Copies what was added to a package, or edited there, to NAME.bak. Without a list nothing is
// known.
std::optional<fs::path> keep_users_files(const fs::path& folder) {
  if (fs::is_symlink(folder) || !fs::exists(folder / kInstalledList)) return std::nullopt;
  const std::string installed = "\n" + read_bytes(folder / kInstalledList);
  const TemporaryFolder staging(folder.parent_path());
  const fs::path copy = staging.path() / "kept";
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path file = entry.path().lexically_relative(folder);
    if (entry.is_symlink()) {
      fs::create_directories((copy / file).parent_path());
      fs::copy_symlink(entry, copy / file);
    } else if (entry.is_regular_file() && file != kInstalledList && file.extension() != ".pyc" &&
               installed.find("\n" + installed_line(folder, file)) == std::string::npos) {
      copy_whole_file(entry, copy / file);
    }
  }
  if (!fs::exists(copy)) return std::nullopt;
  fs::path backup = backup_name(folder);
  exchange_folders(copy, backup);
  return backup;
}

}  // namespace

bool is_package_folder(const fs::path& folder) {
  return fs::exists(folder / kPackageManifest) || fs::exists(folder / kInfoFolder);
}

void check_vendor_name(const std::string& name) {
  std::string word = name;
  std::ranges::replace(word, '-', '_');
  if (!name.starts_with('-') && is_identifier("_" + word) && !word.empty()) return;
  throw InputError(fmt::format("'{}' cannot name a package; use letters, digits, _ and -", name));
}

Installed install_package(const fs::path& source, const InstallOptions& options) {
  const fs::path vendors = checked_vendors_folder(options);
  const TemporaryFolder staging(vendors);
  const fs::path fresh = unpack(source, staging.path());
  Installed installed{vendors / fresh.filename(), check_package(fresh, source)};
  list_installed_files(fresh);

  const FileLock lock(vendors);
  check_replaceable(installed.folder, options);
  std::vector<std::string> priority = read_priority(vendors);
  std::erase(priority, fresh.filename().string());
  priority.insert(priority.begin(), fresh.filename().string());
  installed.replaced = fs::exists(installed.folder);
  const Uninterrupted guard;
  installed.kept = keep_users_files(installed.folder);
  exchange_folders(fresh, installed.folder);
  try {
    write_priority(vendors, priority);
  } catch (const InputError&) {
    exchange_folders(installed.replaced ? fresh : installed.folder,
                     installed.replaced ? installed.folder : fresh);
    throw;
  }
  return installed;
}

Installed uninstall_package(const std::string& name, const InstallOptions& options) {
  check_vendor_name(name);
  const fs::path vendors = checked_vendors_folder(options);
  const FileLock lock(vendors);
  std::vector<std::string> priority = read_priority(vendors);
  if (std::erase(priority, name) == 0 && !fs::exists(vendors / name)) {
    throw InputError({vendors.string()},
                     fmt::format("there is no package '{}' here{}", name,
                                 priority.empty() ? "" : "; " + suggest(name, priority)));
  }
  check_replaceable(vendors / name, options);
  const Uninterrupted guard;
  const TemporaryFolder bin(vendors);
  Installed removed{.folder = vendors / name, .kept = keep_users_files(vendors / name)};
  write_priority(vendors, priority);
  if (fs::exists(vendors / name)) fs::rename(vendors / name, bin.path() / name);
  return removed;
}

}  // namespace aicsim::host::packages
