#include "host/packages/lookup.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <fstream>
#include <list>
#include <set>
#include <sstream>

#include "configs/text_file.h"
#include "host/packages/deployed.h"
#include "host/packages/files.h"
#include "host/packages/layout.h"
#include "kernels/ops/registry.h"

namespace aicsim::host::packages {
namespace {

namespace fs = std::filesystem;

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::vector<std::string> split_list(const std::string& text, char separator) {
  std::vector<std::string> items;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, separator);) {
    boost::trim(item);
    if (!item.empty()) items.push_back(item);
  }
  return items;
}

// Says whether `work` succeeded.
bool attempt_or_warn(const std::string& what, const std::function<void()>& work) {
  static std::set<std::string> given;
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    const std::string text = fmt::format("aicsim: warning: skipping {}: {}\n", what, error.what());
    if (given.insert(text).second) std::fputs(text.c_str(), stderr);
    return false;
  }
}

// All that decides the order. Installing a package always rewrites the file of priorities.
struct SearchPath {
  std::string custom;
  std::vector<std::pair<fs::path, fs::file_time_type>> vendor_folders;

  bool operator==(const SearchPath&) const = default;
};

SearchPath current_search_path() {
  SearchPath path{.custom = environment_value(kCustomPathVariable)};
  for (const fs::path& root :
       {default_install_path(), fs::path(environment_value("ASCEND_OPP_PATH"))}) {
    if (root.empty()) continue;
    std::error_code absent;
    const auto written = fs::last_write_time(root / kVendorsFolder / kPriorityFile, absent);
    if (!absent) path.vendor_folders.emplace_back(root / kVendorsFolder, written);
  }
  return path;
}

std::vector<fs::path> package_folders(const SearchPath& path) {
  std::vector<fs::path> folders;
  const auto add = [&](const fs::path& folder) {
    // Without a last slash, so that it has a name.
    const fs::path plain = (fs::absolute(folder) / "").lexically_normal().parent_path();
    if (std::ranges::count(folders, plain) == 0) folders.push_back(plain);
  };
  for (const std::string& folder : split_list(path.custom, ':')) add(folder);
  for (const auto& entry : path.vendor_folders) {
    const fs::path& vendors = entry.first;
    attempt_or_warn("the packages in " + vendors.string(), [&] {
      for (const std::string& name : read_priority(vendors)) add(vendors / name);
    });
  }
  return folders;
}

struct OpenPackage {
  DeployedPackage package;
  std::set<std::string> broken_operators;
};

// Jobs point at operators, so a package that has been opened is never closed.
std::list<OpenPackage>& opened_packages() {
  static auto& opened = *new std::list<OpenPackage>;
  return opened;
}

std::vector<OpenPackage*> deployed_packages() {
  static SearchPath known;
  static std::vector<OpenPackage*> packages;
  if (SearchPath now = current_search_path(); now != known) {
    known = std::move(now);
    packages.clear();
    for (const fs::path& folder : package_folders(known)) {
      attempt_or_warn("the package " + folder.string(), [&] {
        opened_packages().push_back({DeployedPackage(folder)});
        packages.push_back(&opened_packages().back());
      });
    }
  }
  return packages;
}

const kernels::Operator* find_deployed(std::string_view name) {
  for (OpenPackage* open : deployed_packages()) {
    const std::optional<std::string> own = open->package.resolve(name);
    // It counts as broken while it loads, so its own code can ask for the one that it hides.
    if (!own || !open->broken_operators.insert(*own).second) continue;
    const kernels::Operator* op = nullptr;
    if (attempt_or_warn(fmt::format("{} of the package {}", *own, open->package.name()),
                        [&] { op = &open->package.load(*own); })) {
      open->broken_operators.erase(*own);
      return op;
    }
  }
  return nullptr;
}

std::vector<std::string> deployed_names() {
  std::vector<std::string> names;
  for (const OpenPackage* open : deployed_packages()) {
    for (const std::string& name : open->package.operator_names()) {
      if (!open->broken_operators.contains(name)) names.push_back(name);
    }
  }
  return names;
}

// Done as the library loads, so that every program that links it sees the same operators.
[[maybe_unused]] const bool kIsLookupInstalled = []() noexcept {
  kernels::set_deployed_operators({find_deployed, deployed_names});
  return true;
}();

}  // namespace

fs::path default_install_path() {
  if (const std::string own = environment_value("AICSIM_OPP_PATH"); !own.empty()) return own;
  if (const fs::path data = environment_value("XDG_DATA_HOME"); data.is_absolute()) {
    return data / "aicsim/opp";
  }
  const fs::path home = environment_value("HOME");
  return home.empty() ? home : home / ".local/share/aicsim/opp";
}

std::vector<std::string> read_priority(const fs::path& vendors) {
  if (!fs::exists(vendors / kPriorityFile)) return {};
  for (const std::string& line :
       split_list(configs::read_text_file(vendors / kPriorityFile), '\n')) {
    const size_t equals = line.find('=');
    if (equals != std::string::npos &&
        boost::trim_copy(line.substr(0, equals)) == "load_priority") {
      return split_list(line.substr(equals + 1), ',');
    }
  }
  return {};
}

std::optional<fs::path> package_of(const kernels::Operator& op) {
  for (const OpenPackage& open : opened_packages()) {
    if (open.package.owns(op)) return open.package.folder();
  }
  return std::nullopt;
}

std::vector<fs::path> packages_with(std::string_view name) {
  std::vector<fs::path> folders;
  for (const OpenPackage* open : deployed_packages()) {
    const std::optional<std::string> own = open->package.resolve(name);
    if (own && !open->broken_operators.contains(*own)) folders.push_back(open->package.folder());
  }
  return folders;
}

std::vector<std::string> hidden_by(const kernels::Operator& op) {
  const std::optional<fs::path> own = package_of(op);
  std::vector<std::string> hidden;
  if (!own) return hidden;
  for (const fs::path& folder : packages_with(op.name)) {
    if (folder != *own) hidden.push_back(folder.string());
  }
  if (kernels::find_builtin_operator(op.name) != nullptr) hidden.emplace_back("built-in");
  return hidden;
}

std::string identity_of(const kernels::Operator& op) {
  const std::optional<fs::path> folder = package_of(op);
  if (!folder) return "";
  std::ostringstream content;
  for (const fs::path& file : files_below(*folder)) {
    content << file << std::ifstream(*folder / file, std::ios::binary).rdbuf();
    content.clear();  // an empty file counts as a failure
  }
  return fmt::format("{}-{:016x}", folder->filename().string(),
                     std::hash<std::string>{}(content.str()));
}

std::optional<fs::path> deployed_source(const kernels::Operator* op, const std::string& file) {
  const std::optional<fs::path> folder = op ? package_of(*op) : std::nullopt;
  if (!folder) return std::nullopt;
  // A C++ library names its sources from the project's folder, and Python names them in full.
  std::error_code error;
  const fs::path source = fs::canonical(*folder / kSourceFolder / file, error);
  if (error || !source.string().starts_with((fs::canonical(*folder, error) / "").string())) {
    return std::nullopt;
  }
  return source;
}

std::vector<fs::path> deployed_plugin_files() {
  std::vector<fs::path> plugins;
  for (const OpenPackage* open : deployed_packages()) {
    const fs::path folder = open->package.folder() / kPluginFolder;
    for (const fs::path& file : files_below(folder)) {
      if (file.extension() == ".py") plugins.push_back(folder / file);
    }
  }
  return plugins;
}

void load_package_libraries() {
  static std::vector<OpenPackage*> loaded;
  std::vector<OpenPackage*> packages = deployed_packages();
  std::ranges::reverse(packages);
  if (packages == loaded) return;
  loaded = packages;
  for (OpenPackage* open : packages) {
    attempt_or_warn("the plugins of the package " + open->package.name(),
                    [&] { open->package.load_libraries(); });
  }
}

}  // namespace aicsim::host::packages
