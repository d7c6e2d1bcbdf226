#include "host/tuning/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/jobs/portable.h"

namespace aicsim::host {
namespace {

bool steers_compiler(const Settings::value_type& setting) {
  return setting.first == "algorithm" || setting.first.starts_with(kTilingPrefix);
}

// Nothing that was read depends on these, so there is no need to read it again.
Job with_tiling(Job job, const Settings& settings) {
  job.document.erase("tune");
  for (const auto& [key, value] : settings) {
    const auto node = configs::YamlNode::scalar(value, {key});
    if (key == "algorithm") {
      job.algorithm = value;
      job.tiling.clear();
      job.document.erase("tiling");
    } else {
      job.tiling[key.substr(kTilingPrefix.size())] = node.as_integer();
    }
    job.document.set(key, node);
  }
  return job;
}

}  // namespace

Job with_settings(const Job& job, const Settings& settings) {
  if (std::ranges::all_of(settings, steers_compiler)) return with_tiling(job, settings);
  configs::YamlNode document = portable_document(job);
  document.erase("tune");
  if (settings.contains("algorithm")) document.erase("tiling");
  JobOptions options;
  for (const auto& [key, value] : settings) {
    const std::string setting = fmt::format("{}={}", key, value);
    // Paths under `tune:` are relative to the job, as those in its text are.
    if (key.starts_with("chip.")) {
      options.settings.push_back(setting);
    } else {
      configs::apply_setting(document, setting);
    }
  }
  Job changed = parse_job(configs::emit_yaml(document), options,
                          job.files.empty() ? "job.yaml" : job.files.front());
  changed.name = job.name;
  // What a program handed over is in no document.
  for (JobInput& input : changed.inputs) {
    const JobInput* given = job.find_input(input.name);
    if (given != nullptr && std::holds_alternative<std::vector<std::byte>>(given->source) &&
        given->desc.shape == input.desc.shape && given->desc.dtype == input.desc.dtype) {
      input.source = given->source;
    }
  }
  return changed;
}

Settings to_settings(const std::string& algorithm, const kernels::Tiling& tiling) {
  Settings settings{{"algorithm", algorithm}};
  for (const auto& [knob, value] : tiling) {
    settings[std::string(kTilingPrefix) + knob] = std::to_string(value);
  }
  return settings;
}

std::string without_stated_type(const std::string& key) {
  const size_t dot = key.rfind('.');
  const std::string last = key.substr(dot + 1);
  const std::optional<DType> dtype = parse_dtype(last);
  return dtype && aicsim::name_of(*dtype) == last ? key.substr(0, dot) : key;
}

std::string short_name(const std::string& key) {
  if (key.starts_with(kTilingPrefix)) return key.substr(kTilingPrefix.size());
  // In a list, only the whole path says which item it is.
  const auto starts_number = [](char a, char b) { return a == '.' && b >= '0' && b <= '9'; };
  if (!key.starts_with("kernel.") || std::ranges::adjacent_find(key, starts_number) != key.end()) {
    return key;
  }
  const std::string name = without_stated_type(key);
  return name.substr(name.rfind('.') + 1);
}

std::string describe(const Settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    if (!text.empty()) text += ' ';
    text += key == "algorithm" ? value + (settings.size() > 1 ? ":" : "")
                               : fmt::format("{}={}", short_name(key), value);
  }
  return text;
}

std::string flow_text(const configs::YamlNode& node) {
  std::vector<std::string> parts;
  if (node.is_list()) {
    for (const configs::YamlNode& item : node.items()) parts.push_back(flow_text(item));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (node.is_map()) {
    for (const configs::YamlNode& entry : node.entries()) {
      parts.push_back(flow_text(configs::YamlNode::scalar(entry.key())) + ": " + flow_text(entry));
    }
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }
  // As an item, so that a comma in it is quoted.
  configs::YamlNode list;
  list.append(node);
  const std::string text = configs::emit_yaml(list);
  return text.substr(1, text.rfind(']') - 1);
}

}  // namespace aicsim::host
