// `chip` is a name, a file, or a map that `extends` one of those with figures of its own.
#include <algorithm>

#include "configs/text_file.h"
#include "host/jobs/sections.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

bool sets_chip_figures(const JobOptions& options) {
  return std::ranges::any_of(options.settings,
                             [](const std::string& text) { return text.starts_with("chip."); });
}

void add_own_figures(YamlNode own, YamlNode& tree) {
  own.erase("extends");
  tree.erase("calibrated");  // a variant is another chip
  tree.put("name", YamlNode::scalar(tree.at("name").as_string() + "-variant"));
  tree.merge(own);
}

}  // namespace

void apply_settings(const JobOptions& options, YamlNode& document) {
  const YamlNode* chip = document.find("chip");
  if (sets_chip_figures(options) && (options.chip || (chip != nullptr && chip->is_scalar()))) {
    YamlNode variant;
    variant.put("extends", options.chip ? YamlNode::scalar(*options.chip) : *chip);
    document.put("chip", std::move(variant));
  }
  for (const std::string& setting : options.settings) configs::apply_setting(document, setting);
}

void read_chip_section(const JobOptions& options, const std::filesystem::path& folder, Job& job) {
  const bool is_replaced = options.chip && !sets_chip_figures(options);
  const YamlNode* section = is_replaced ? nullptr : job.document.find("chip");
  const bool is_variant = section != nullptr && section->is_map();
  const YamlNode* node = is_variant ? section->find("extends") : section;
  const std::string choice =
      node ? node->as_string() : options.chip.value_or(std::string(kDefaultChip));
  const std::filesystem::path base = node ? base_folder(*node, folder) : "";
  try {
    YamlNode tree = configs::load_chip_tree(choice, base);
    if (is_variant) add_own_figures(*section, tree);
    job.chip = configs::read_chip(tree);
  } catch (const InputError& error) {
    if (node == nullptr || error.place().line > 0 || error.place().file.starts_with("--set")) throw;
    node->fail(error.what());
  }
  const std::vector<std::string> builtin = configs::builtin_chip_names();
  if (std::ranges::count(builtin, to_lower(choice)) == 0) {
    job.chip_file = job.files.emplace_back(configs::typed_path(base, choice));
  }
  // So that the document says which chip ran.
  if (is_replaced) job.document.put("chip", YamlNode::scalar(choice));
}

}  // namespace aicsim::host
