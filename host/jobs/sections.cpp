#include "host/jobs/sections.h"

#include <algorithm>

#include "isa/support/names.h"

namespace aicsim::host {

const std::vector<YamlNode>& entries_of(const YamlNode& parent, std::string_view key) {
  static const YamlNode nothing;
  const YamlNode* node = parent.find(key);
  return (node ? *node : nothing).entries();
}

std::filesystem::path base_folder(const YamlNode& path, const std::filesystem::path& folder) {
  std::error_code ignored;
  const bool is_setting = path.place().line == 0;
  return is_setting && std::filesystem::exists(path.as_string(), ignored) ? "" : folder;
}

std::filesystem::path read_path(const YamlNode& path, const std::filesystem::path& folder) {
  std::string text = path.as_string();
  if (text.empty()) path.fail("expected the name of a file");
  const std::filesystem::path base = base_folder(path, folder);
  std::error_code ignored;
  // A job written on Windows.
  if (!std::filesystem::exists(base / text, ignored))
    std::replace(text.begin(), text.end(), '\\', '/');
  return base / text;
}

bool is_python_source(const YamlNode& launch) {
  const YamlNode* source = launch.is_map() ? launch.find("source") : nullptr;
  return source != nullptr && source->is_scalar() && to_lower(source->as_string()).ends_with(".py");
}

}  // namespace aicsim::host
