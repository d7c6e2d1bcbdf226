// Finds chip files and follows `extends`.
#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "configs/chip.h"
#include "configs/chip_builtin.h"
#include "configs/text_file.h"
#include "configs/yaml.h"
#include "isa/support/names.h"

namespace aicsim::configs {
namespace {

constexpr int64_t kChipFormatVersion = 1;

struct ChipFile {
  YamlNode tree;
  std::string identity;  // the same however the file was named
  std::filesystem::path folder;
};

// `reference` is the `extends` key that asks for the file, if one does.
ChipFile open_chip_file(const std::string& name_or_path, const std::filesystem::path& folder,
                        const YamlNode* reference) {
  for (const BuiltinChip& chip : builtin_chips()) {
    if (!equal_ignoring_case(chip.name, name_or_path)) continue;
    const std::string name(chip.name);
    return {parse_yaml(chip.text, name + ".yaml"), name, {}};
  }
  const std::filesystem::path path = typed_path(folder, name_or_path);
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  if (error || name_or_path.empty()) {
    const bool is_path = name_or_path.find_first_of("./\\") != std::string::npos;
    const std::string cause =
        fmt::format("'{}' is neither a chip file nor a built-in chip; {}", name_or_path,
                    is_path ? why_not_opened(path, error.value())
                            : suggest(name_or_path, builtin_chip_names()));
    if (reference != nullptr) reference->fail(cause);
    throw InputError(cause);
  }
  ChipFile file{load_yaml(path), real.string(), path.parent_path()};
  if (file.tree.is_null()) file.tree.fail("the chip file is empty; it needs at least 'extends'");
  // A variant must not pass for the chip that it extends.
  if (file.tree.is_map() && file.tree.find("name") == nullptr) {
    file.tree.put("name", YamlNode::scalar(path.stem().string(), file.tree.place()));
  }
  return file;
}

void check_chip_format(const YamlNode& tree) {
  const YamlNode* version = tree.find("format_version");
  if (version != nullptr && version->as_integer() != kChipFormatVersion) {
    version->fail(fmt::format("this aicsim reads chip files of version {}, not {}",
                              kChipFormatVersion, version->as_integer()));
  }
}

YamlNode resolve_extends(ChipFile file, std::vector<std::string>& chain) {
  check_chip_format(file.tree);
  const YamlNode* extends = file.tree.find("extends");
  if (extends == nullptr) return std::move(file.tree);

  chain.push_back(file.identity);
  ChipFile base = open_chip_file(extends->as_string(), file.folder, extends);
  if (std::ranges::find(chain, base.identity) != chain.end()) {
    extends->fail(fmt::format("these files extend each other in a cycle: {} -> {}",
                              fmt::join(chain, " -> "), base.identity));
  }
  limits::kExtends.check(chain.size(), extends->place());
  YamlNode tree = resolve_extends(std::move(base), chain);
  file.tree.erase("extends");
  tree.erase("calibrated");  // a variant is another chip
  tree.merge(file.tree);
  return tree;
}

}  // namespace

std::vector<std::string> builtin_chip_names() {
  std::vector<std::string> names;
  for (const BuiltinChip& chip : builtin_chips()) names.emplace_back(chip.name);
  return names;
}

YamlNode load_chip_tree(const std::string& name_or_path, const std::filesystem::path& folder) {
  std::vector<std::string> chain;
  return resolve_extends(open_chip_file(name_or_path, folder, nullptr), chain);
}

Chip load_chip(const std::string& name_or_path, const std::filesystem::path& folder) {
  return read_chip(load_chip_tree(name_or_path, folder));
}

}  // namespace aicsim::configs
