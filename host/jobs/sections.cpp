#include "host/jobs/sections.h"

#include "configs/text_file.h"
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
  if (path.as_string().empty()) path.fail("expected the name of a file");
  return configs::typed_path(base_folder(path, folder), path.as_string());
}

bool is_python_source(const YamlNode& launch) {
  const YamlNode* source = launch.is_map() ? launch.find("source") : nullptr;
  return source != nullptr && source->is_scalar() && to_lower(source->as_string()).ends_with(".py");
}

}  // namespace aicsim::host
