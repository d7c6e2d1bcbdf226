#include "host/packages/deployed.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/ascendc/operator_project.h"
#include "host/packages/files.h"
#include "host/packages/implementation.h"
#include "host/packages/layout.h"
#include "host/packages/library.h"
#include "host/python/python_operator.h"
#include "isa/support/names.h"

namespace aicsim::host::packages {

using configs::YamlNode;
using kernels::Operator;

std::vector<Operator> load_prototypes(const std::filesystem::path& source) {
  if (std::filesystem::is_directory(source)) return load_operator_project(source);
  if (source.extension() == ".py") return load_python_operators(source);
  return load_library(source).operators;
}

DeployedPackage::DeployedPackage(std::filesystem::path folder) : folder_(std::move(folder)) {
  if (!std::filesystem::is_directory(folder_)) throw InputError("there is no such folder");
  const bool has_manifest = std::filesystem::exists(folder_ / kPackageManifest);
  if (has_manifest) read_manifest();
  for (const std::filesystem::path& file : files_below(folder_ / kInfoFolder)) {
    if (!file.string().ends_with("-ops-info.json")) continue;
    const YamlNode tree = load_info_tree(folder_ / kInfoFolder / file);
    for (const YamlNode& entry : tree.entries()) {
      entries_[resolve(entry.key()).value_or(entry.key())].infos[to_lower(file.begin()->string())] =
          entry;
    }
  }
  if (!has_manifest && entries_.empty()) {
    throw InputError(
        fmt::format("it has neither {} nor an ops-info file in {}", kPackageManifest, kInfoFolder));
  }
}

void DeployedPackage::read_manifest() {
  const YamlNode manifest = configs::load_yaml(folder_ / kPackageManifest);
  const YamlNode& version = manifest.at("format_version");
  if (version.as_integer(1) > kPackageFormatVersion) {
    version.fail(fmt::format("this aicsim reads packages up to version {}", kPackageFormatVersion));
  }
  for (const YamlNode& node : manifest.at("prototypes").entries()) {
    Entry& entry = entries_[node.key()];
    entry.prototype = node.at("source").as_string();
    const std::filesystem::path source = std::filesystem::path(entry.prototype).lexically_normal();
    if (source.empty() || source.is_absolute() || *source.begin() == "..") {
      node.at("source").fail("expected a path inside the package");
    }
    for (const YamlNode& alias : node.at("aliases").items())
      entry.aliases.push_back(alias.as_string());
  }
}

std::vector<std::string> DeployedPackage::operator_names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.push_back(name);
  return names;
}

std::optional<std::string> DeployedPackage::resolve(std::string_view name) const {
  const auto is_it = [&](const std::string& own) { return equal_ignoring_case(own, name); };
  for (const auto& [own, entry] : entries_) {
    if (is_it(own) || std::ranges::any_of(entry.aliases, is_it)) return own;
  }
  return std::nullopt;
}

void DeployedPackage::load_libraries() {
  for (const std::filesystem::path& file : files_below(folder_ / kLibraryFolder)) {
    const std::filesystem::path source = kLibraryFolder / file;
    if (file.extension() == ".so") prototypes_[source.string()] = load_prototypes(folder_ / source);
  }
}

bool DeployedPackage::owns(const Operator& op) const {
  const auto found = entries_.find(op.name);
  return found != entries_.end() && found->second.loaded && &*found->second.loaded == &op;
}

std::filesystem::path DeployedPackage::implementation_root() const {
  // The folder is named after the vendor, who may have been renamed since.
  std::filesystem::path root = folder_ / kTbeFolder / (name() + "_impl");
  if (!std::filesystem::exists(root)) {
    for (const auto& entry : std::filesystem::directory_iterator(folder_ / kTbeFolder)) {
      if (entry.path().string().ends_with("impl")) root = entry.path();
    }
  }
  return root;
}

Operator DeployedPackage::find_prototype(const std::string& name, const std::string& source) {
  if (!prototypes_.contains(source)) prototypes_.emplace(source, load_prototypes(folder_ / source));
  const std::vector<Operator>& declared = prototypes_.at(source);
  const auto found = std::ranges::find(declared, name, &Operator::name);
  if (found != declared.end()) return *found;
  throw InputError({(folder_ / source).string()}, "this no longer declares " + name);
}

const Operator& DeployedPackage::load(const std::string& name) {
  Entry& entry = entries_.at(name);
  if (entry.loaded) return *entry.loaded;
  Operator op =
      entry.prototype.empty() ? Operator{.name = name} : find_prototype(name, entry.prototype);
  InfoByChip infos;
  for (const auto& [soc, node] : entry.infos) infos.emplace(soc, read_op_info(node));

  if (!infos.empty()) declare_from_info(infos, op);
  if (!infos.empty() && op.algorithms.empty() && !op.ai_cpu) {
    attach_implementation(infos, implementation_root(), op);
  }
  const Place place{(folder_ / entry.prototype).string()};
  if (op.algorithms.empty() && !op.ai_cpu) {
    throw InputError(place,
                     name + " has no implementation, and no information file that names one");
  }
  if (op.outputs.empty() || !op.infer) throw InputError(place, name + " needs outputs and 'infer'");
  for (kernels::Algorithm& algorithm : op.algorithms) {
    if (!algorithm.compile)
      throw InputError(place, "an algorithm of " + name + " has no 'compile'");
    if (algorithm.knobs) continue;
    algorithm.knobs = [](const configs::Chip&) { return std::vector<kernels::Knob>{}; };
  }
  if (op.description.empty()) op.description = "A custom operator";
  if (!op.reference) borrow_builtin_reference(op);
  if (!infos.empty()) restrict_to_columns(infos, op);
  return entry.loaded.emplace(std::move(op));
}

}  // namespace aicsim::host::packages
