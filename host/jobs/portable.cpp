#include "host/jobs/portable.h"

#include <algorithm>
#include <array>

#include "host/jobs/sections.h"

namespace aicsim::host {
namespace {

// Wherever they are, these keys hold a path or a list of paths.
constexpr std::array<std::string_view, 10> kPathKeys{"layers",  "file",    "expect",  "source",
                                                     "model",   "op",      "include", "includes",
                                                     "project", "packages"};

YamlNode absolute_path(const std::filesystem::path& path) {
  return YamlNode::scalar(
      std::filesystem::weakly_canonical(std::filesystem::absolute(path)).string());
}

YamlNode relocated(const YamlNode& node, bool is_path, const Job& job) {
  if (node.is_scalar() && !node.as_string().empty()) {
    // A tensor may be given as just its file.
    const bool is_tensor = node.path() == "inputs." + node.key();
    if (!is_path && !is_tensor) return node;
    const std::filesystem::path path = read_path(node, job.files.front().parent_path());
    std::error_code ignored;
    const bool may_be_name = is_tensor || node.key() == "op";
    const bool is_file = may_be_name ? job.reads(path) : std::filesystem::exists(path, ignored);
    return is_file ? absolute_path(path) : node;
  }
  if (!node.is_list() && !node.is_map()) return node;
  YamlNode copy(node.is_list() ? YamlNode::Kind::List : YamlNode::Kind::Map, node.place());
  if (node.is_list()) {
    for (const YamlNode& item : node.items()) copy.append(relocated(item, is_path, job));
    return copy;
  }
  for (const YamlNode& entry : node.entries()) {
    const bool holds_path = std::ranges::count(kPathKeys, entry.key()) > 0;
    copy.put(entry.key(), entry.key() == "attrs" ? entry : relocated(entry, holds_path, job));
  }
  return copy;
}

}  // namespace

YamlNode portable_document(const Job& job) {
  YamlNode document = job.files.empty() ? job.document : relocated(job.document, false, job);
  const YamlNode* chip = document.find("chip");
  if (chip != nullptr && chip->is_map()) {
    if (job.chip_file) document.set("chip.extends", absolute_path(*job.chip_file));
  } else {
    document.put("chip",
                 job.chip_file ? absolute_path(*job.chip_file) : YamlNode::scalar(job.chip.name));
  }
  document.put("seed", YamlNode::scalar(std::to_string(job.seed)));
  return document;
}

}  // namespace aicsim::host
