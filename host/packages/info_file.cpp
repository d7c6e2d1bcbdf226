// From an information file, .ini or JSON, to the tree that op_info.cpp reads.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <map>
#include <sstream>

#include "configs/text_file.h"
#include "host/packages/op_info.h"
#include "isa/support/lookalikes.h"
#include "isa/support/names.h"

namespace aicsim::host::packages {
namespace {

using configs::YamlNode;

// As the vendor spells them. Others are kept as they are.
constexpr std::array<std::string_view, 3> kInfoGroups{"attr", "opFile", "opInterface"};
constexpr std::array<std::string_view, 8> kInfoKeys{"name", "paramType", "dtype", "format",
                                                    "list", "type",      "value", "defaultValue"};

// With no-break spaces too, which pasting brings.
std::string ini_trimmed(std::string text) {
  for (size_t at = 0; (at = text.find("\u00A0", at)) != std::string::npos; at += 2) {
    text[at] = text[at + 1] = ' ';
  }
  return boost::trim_copy(text, std::locale::classic());
}

// Without a comment after it, or quotes around it.
std::string ini_value(std::string text) {
  for (const char* comment : {" #", "\t#", " ;", "\t;"})
    text.erase(std::min(text.find(comment), text.size()));
  text = ini_trimmed(text);
  const bool is_quoted = text.starts_with('"') && text.find('"', 1) == text.size() - 1;
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

[[noreturn]] void refuse_ini_line(const std::string& line, const Place& place,
                                  const std::string& cause) {
  const std::string_view lookalike = lookalike_in(line);
  throw InputError(place, lookalike.empty() ? cause : fmt::format("this line has {}", lookalike));
}

// The lines under one [OpType].
class IniSection {
 public:
  IniSection(std::string type, Place place) : type_(std::move(type)), place_(std::move(place)) {}

  void add(const std::string& line, const Place& place) {
    const size_t equals = line.find('=');
    const std::string key = ini_trimmed(line.substr(0, equals));
    const size_t dot = key.find('.');
    if (std::ranges::count(key, '.') != 1 || dot == 0 || dot + 1 == key.size() ||
        !lookalike_in(key).empty()) {
      refuse_ini_line(key, place,
                      fmt::format("'{}' is not of the form group.key, as in input0.name", key));
    }
    limits::kKeyBytes.check(key.size(), place);
    const auto [first, is_new] = lines_.emplace(key, place.line);
    if (!is_new) {
      throw InputError(place,
                       fmt::format("'{}' is given twice, first on line {}", key, first->second));
    }
    limits::kKeys.check(lines_.size(), place);
    const auto [group, is_first] = indices_.emplace(key.substr(0, dot), groups_.size());
    if (is_first) groups_.emplace_back(group->first, YamlNode(YamlNode::Kind::Map, place));
    groups_[group->second].second.put(key.substr(dot + 1),
                                      YamlNode::scalar(ini_value(line.substr(equals + 1)), place));
  }

  void move_into(YamlNode& tree) {
    if (const YamlNode* first = tree.find(type_)) {
      throw InputError(
          place_, fmt::format("[{}] is given twice, first on line {}", type_, first->place().line));
    }
    YamlNode entry(YamlNode::Kind::Map, place_);
    for (auto& [name, group] : groups_) entry.put(name, std::move(group));
    tree.put(type_, std::move(entry));
  }

 private:
  std::string type_;
  Place place_;
  std::map<std::string, int> lines_;  // by key
  std::map<std::string, size_t> indices_;
  std::vector<std::pair<std::string, YamlNode>> groups_;
};

// The vendor's tools pass over a line without '='. One that starts as a setting does is a slip.
bool starts_as_setting(const std::string& line) {
  const auto end = std::ranges::find_if_not(line, is_word_letter);
  const std::string group = to_lower({line.begin(), end});
  const auto begins = [&](const char* stem) { return group.starts_with(stem); };
  return end != line.end() && *end == '.' &&
         std::ranges::any_of(std::array{"input", "output", "attr", "opfile", "opinterface"},
                             begins);
}

YamlNode load_ini(const std::filesystem::path& file) {
  std::vector<IniSection> sections;
  std::istringstream lines(configs::read_text_file(file, limits::kYamlBytes));
  Place place{file.string()};
  size_t settings = 0;
  for (std::string line; std::getline(lines, line);) {
    ++place.line;
    line = ini_trimmed(line);
    if (line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[')) {
      const size_t end = line.find(']');
      if (end == std::string::npos) refuse_ini_line(line, place, "this line lacks its ']'");
      limits::kKeyBytes.check(end, place);
      sections.emplace_back(ini_trimmed(line.substr(1, end - 1)), place);
      limits::kKeys.check(sections.size(), place);
    } else if (line.find('=') != std::string::npos) {
      if (sections.empty()) throw InputError(place, "a line such as [OpType] must come first");
      limits::kValues.check(settings += 2, place);
      sections.back().add(line, place);
    } else if (starts_as_setting(line)) {
      refuse_ini_line(line, place, "this line lacks its '=', as in input0.name=x");
    }
  }
  if (sections.empty()) throw InputError({file.string()}, "there is no [OpType] line in this file");
  YamlNode tree(YamlNode::Kind::Map, {file.string()});
  for (IniSection& section : sections) section.move_into(tree);
  return tree;
}

// "input0" for "Input0". An attribute's own name may differ from another's only in letter case, so
// it takes the spelling of attr.list only where that lists no such name.
std::string usual_group_name(const std::string& typed, const std::vector<std::string>& attrs) {
  std::string lower = to_lower(typed);
  if (lower.starts_with("input") || lower.starts_with("output")) return lower;
  for (const std::string_view group : kInfoGroups) {
    if (equal_ignoring_case(typed, group)) return std::string(group);
  }
  if (!lower.starts_with("attr_")) return typed;
  const std::string name = typed.substr(lower.find('_') + 1);
  const auto listed = std::ranges::find_if(
      attrs, [&](const std::string& attr) { return equal_ignoring_case(attr, name); });
  return "attr_" + (listed == attrs.end() || std::ranges::count(attrs, name) > 0 ? name : *listed);
}

std::vector<std::string> listed_attrs(const YamlNode& entry) {
  for (const YamlNode& group : entry.entries()) {
    if (!equal_ignoring_case(group.key(), "attr") || !group.is_map()) continue;
    const YamlNode settings = group.respelt(kInfoKeys);
    const YamlNode* list = settings.find("list");
    if (list != nullptr && list->is_scalar()) return comma_list(list);
  }
  return {};
}

YamlNode with_usual_spellings(const YamlNode& entry) {
  if (!entry.is_map()) return entry;
  const std::vector<std::string> attrs = listed_attrs(entry);
  YamlNode usual(YamlNode::Kind::Map, entry.place());
  for (const YamlNode& typed : entry.entries()) {
    const std::string name = usual_group_name(typed.key(), attrs);
    YamlNode group = typed.respelt(kInfoKeys);
    if (const YamlNode* earlier = usual.find(name)) {
      for (const YamlNode& setting : earlier->entries()) {
        if (const YamlNode* again = group.find(setting.key())) {
          again->fail(fmt::format("this is given twice, first on line {}", setting.place().line));
        }
      }
      group.merge(*earlier);
    }
    usual.put(name, std::move(group));
  }
  return usual;
}

}  // namespace

std::vector<std::string> comma_list(const YamlNode* node) {
  std::vector<std::string> items;
  std::istringstream text(node ? node->as_string() : "");
  for (std::string item; node != nullptr && std::getline(text, item, ',');) {
    items.push_back(ini_trimmed(item));
    if (items.back().empty()) node->fail("an item of this list is empty");
    if (item.find("\uFF0C") != std::string::npos)
      node->fail(fmt::format("this list has {}", lookalike_in("\uFF0C")));
    limits::kKeys.check(items.size(), node->place());
  }
  return items;
}

YamlNode load_info_tree(const std::filesystem::path& file) {
  const YamlNode typed =
      to_lower(file.extension().string()) == ".json" ? configs::load_yaml(file) : load_ini(file);
  YamlNode tree(YamlNode::Kind::Map, typed.place());
  for (const YamlNode& entry : typed.entries()) tree.put(entry.key(), with_usual_spellings(entry));
  return tree;
}

}  // namespace aicsim::host::packages
