#include "host/packages/op_info.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <sstream>

#include "configs/text_file.h"
#include "host/jobs/sections.h"
#include "host/results/json.h"
#include "isa/support/names.h"

namespace aicsim::host::packages {
namespace {

using kernels::AttrType;

struct AttrSpelling {
  AttrType type;
  std::string_view in_info;
  std::string_view in_case;
};

// The first for each type is the one that is written.
constexpr std::array<AttrSpelling, 13> kAttrSpellings{{
    {AttrType::Bool, "bool", "bool"},
    {AttrType::Int, "int", "int"},
    {AttrType::Float, "float", "float"},
    {AttrType::String, "str", "string"},
    {AttrType::Type, "type", "data_type"},
    {AttrType::Ints, "listInt", "list_int"},
    {AttrType::Floats, "listFloat", "list_float"},
    {AttrType::Strings, "listStr", "list_string"},
    {AttrType::Bools, "listBool", "list_bool"},
    {AttrType::IntLists, "listListInt", "list_list_int"},
    {AttrType::Strings, "listType", "list_type"},
    {AttrType::Floats, "tensor", "tensor"},
    {AttrType::Floats, "listTensor", "list_tensor"},
}};

const AttrSpelling& spelling_of(AttrType type) {
  return *std::ranges::find(kAttrSpellings, type, &AttrSpelling::type);
}

// Without a comment after it, or quotes around it.
std::string ini_value(std::string text) {
  for (const char* comment : {" #", "\t#", " ;", "\t;"})
    text.erase(std::min(text.find(comment), text.size()));
  boost::trim(text);
  const bool is_quoted = text.starts_with('"') && text.find('"', 1) == text.size() - 1;
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

void put_ini_setting(const std::string& line, const Place& place, YamlNode& entry) {
  const size_t equals = line.find('=');
  const std::string key = boost::trim_copy(line.substr(0, equals));
  const size_t dot = key.find('.');
  if (std::ranges::count(key, '.') != 1 || dot == 0 || dot + 1 == key.size()) {
    throw InputError(place,
                     fmt::format("'{}' is not of the form group.key, as in input0.name", key));
  }
  const YamlNode* known = entry.find(key.substr(0, dot));
  YamlNode group = known ? *known : YamlNode(YamlNode::Kind::Map, place);
  if (const YamlNode* earlier = group.find(key.substr(dot + 1))) {
    throw InputError(
        place, fmt::format("'{}' is given twice, first on line {}", key, earlier->place().line));
  }
  group.put(key.substr(dot + 1), YamlNode::scalar(ini_value(line.substr(equals + 1)), place));
  entry.put(key.substr(0, dot), std::move(group));
}

YamlNode load_ini(const std::filesystem::path& file) {
  std::vector<std::pair<std::string, YamlNode>> sections;
  std::istringstream lines(configs::read_text_file(file));
  Place place{file.string()};
  for (std::string line; std::getline(lines, line);) {
    ++place.line;
    boost::trim(line);
    if (line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[')) {
      const size_t end = line.find(']');
      if (end == std::string::npos) throw InputError(place, "this line lacks its ']'");
      sections.emplace_back(boost::trim_copy(line.substr(1, end - 1)),
                            YamlNode(YamlNode::Kind::Map, place));
    } else if (line.find('=') != std::string::npos) {
      if (sections.empty()) throw InputError(place, "a line such as [OpType] must come first");
      put_ini_setting(line, place, sections.back().second);
    }
  }
  if (sections.empty()) throw InputError({file.string()}, "there is no [OpType] line in this file");
  YamlNode tree(YamlNode::Kind::Map, {file.string()});
  for (auto& [type, entry] : sections) {
    if (tree.find(type)) throw InputError(entry.place(), fmt::format("[{}] is given twice", type));
    tree.put(type, std::move(entry));
  }
  return tree;
}

// Null if it is absent or empty.
const YamlNode* find_setting(const YamlNode& entry, std::string_view group, std::string_view key) {
  const YamlNode* node = entry.find(group);
  node = node ? node->find(key) : nullptr;
  return node && !node->is_null() && !node->as_string().empty() ? node : nullptr;
}

std::vector<std::string> comma_list(const YamlNode* node) {
  std::vector<std::string> items;
  std::istringstream text(node ? node->as_string() : "");
  for (std::string item; std::getline(text, item, ',');) {
    items.push_back(boost::trim_copy(item));
    if (items.back().empty()) node->fail("an item of this list is empty");
  }
  return items;
}

// Checks that it is as long as the lists before it.
std::vector<std::string> column_list(const YamlNode* node, const YamlNode*& first) {
  std::vector<std::string> items = comma_list(node);
  if (items.empty()) return items;
  if (first == nullptr) first = node;
  if (items.size() != comma_list(first).size()) {
    node->fail(fmt::format("this lists {}, but {} lists {}; each column is one combination",
                           items.size(), first->path(), comma_list(first).size()));
  }
  return items;
}

void check_column_types(const YamlNode* node) {
  constexpr std::array<std::string_view, 12> kBeyondAicsim{
      "complex", "qint", "quint", "string", "resource", "variant",
      "uint1",   "int2", "uint2", "dual",   "float8",   "hifloat8"};
  for (const std::string& name : comma_list(node)) {
    const auto begins = [&](std::string_view start) { return to_lower(name).starts_with(start); };
    if (parse_dtype(name) || std::ranges::any_of(kBeyondAicsim, begins)) continue;
    node->fail(fmt::format("'{}' is not a type; {}", name, suggest(name, tensor_dtype_names())));
  }
}

std::vector<TensorInfo> read_tensor_infos(const YamlNode& entry, const std::string& stem,
                                          const YamlNode*& first_list) {
  std::vector<TensorInfo> tensors;
  while (const YamlNode* group = entry.find(stem + std::to_string(tensors.size()))) {
    TensorInfo tensor{.name = group->at("name").as_string()};
    if (std::ranges::count(tensors, tensor.name, &TensorInfo::name) > 0) {
      group->at("name").fail(fmt::format("another {} has this name", stem));
    }
    if (const YamlNode* node = find_setting(entry, group->key(), "paramType")) {
      tensor.presence = static_cast<Presence>(node->as_choice({"required", "optional", "dynamic"}));
    }
    check_column_types(find_setting(entry, group->key(), "dtype"));
    tensor.dtypes = column_list(find_setting(entry, group->key(), "dtype"), first_list);
    tensor.formats = column_list(find_setting(entry, group->key(), "format"), first_list);
    tensors.push_back(std::move(tensor));
  }
  for (const YamlNode& group : entry.entries()) {
    if (!group.key().starts_with(stem)) continue;
    const auto number = configs::parse_integer(group.key().substr(stem.size()));
    if (number && *number >= std::ssize(tensors)) {
      group.fail(fmt::format("there is no {}{} before it", stem, tensors.size()));
    }
  }
  return tensors;
}

kernels::AttrSpec read_attr_info(const YamlNode& entry, const std::string& name) {
  const std::string group = "attr_" + name;
  if (find_setting(entry, group, "type") == nullptr) {
    entry.at("attr").at("list").fail(
        fmt::format("this lists '{}', but there is no {}.type", name, group));
  }
  kernels::AttrSpec spec{.name = name, .type = read_attr_type(entry.at(group).at("type"))};
  const YamlNode* values = find_setting(entry, group, "value");
  if (spec.type == AttrType::String && values && values->as_string() != "all") {
    spec.choices = comma_list(values);
  }
  if (const YamlNode* node = find_setting(entry, group, "defaultValue")) {
    spec.fallback = read_attr_default(spec, *node);
  }
  const YamlNode* presence = find_setting(entry, group, "paramType");
  spec.optional =
      !spec.fallback && presence != nullptr && presence->as_choice({"required", "optional"}) == 1;
  return spec;
}

}  // namespace

YamlNode load_info_tree(const std::filesystem::path& file) {
  return to_lower(file.extension().string()) == ".json" ? configs::load_yaml(file) : load_ini(file);
}

OpInfo read_op_info(const YamlNode& entry) {
  OpInfo info{.type = entry.key(), .place = entry.place()};
  if (!is_identifier(info.type)) entry.fail("an operator's type has only letters, digits and _");
  const YamlNode* first_list = nullptr;
  info.inputs = read_tensor_infos(entry, "input", first_list);
  info.outputs = read_tensor_infos(entry, "output", first_list);
  if (info.outputs.empty()) entry.fail("an operator needs output0.name");
  info.columns = std::max<size_t>(comma_list(first_list).size(), 1);
  for (const std::string& name : comma_list(find_setting(entry, "attr", "list"))) {
    info.attrs.push_back(read_attr_info(entry, name));
  }

  const auto python_name = [&](const char* group) {
    const YamlNode* node = find_setting(entry, group, "value");
    if (node == nullptr || node->as_string() == "Null") return snake_case(info.type);
    if (!is_identifier(node->as_string())) node->fail("expected a Python name, without .py");
    return node->as_string();
  };
  info.module = python_name("opFile");
  info.function = python_name("opInterface");
  return info;
}

std::string info_json(const YamlNode& tree) {
  Json json = Json::object();
  for (const YamlNode& entry : tree.entries()) {
    for (const YamlNode& group : entry.entries()) {
      for (const YamlNode& setting : group.entries()) {
        json[entry.key()][group.key()][setting.key()] = setting.as_string();
      }
    }
  }
  return dump_json(json);
}

std::string_view info_attr_type(AttrType type) { return spelling_of(type).in_info; }
std::string_view case_attr_type(AttrType type) { return spelling_of(type).in_case; }

AttrType read_attr_type(const YamlNode& node) {
  std::vector<std::string> names;
  for (const auto& [type, in_info, in_case] : kAttrSpellings) {
    if (equal_ignoring_case(node.as_string(), in_info) ||
        equal_ignoring_case(node.as_string(), in_case)) {
      return type;
    }
    names.emplace_back(node.place().file.ends_with(".ini") ? in_info : in_case);
  }
  node.fail(fmt::format("'{}' is not an attribute's type; {}", node.as_string(),
                        suggest(node.as_string(), names)));
}

kernels::AttrValue read_attr_default(const kernels::AttrSpec& spec, const YamlNode& node) {
  if (!node.is_scalar() || !case_attr_type(spec.type).starts_with("list"))
    return read_attr(spec, node);
  std::string text = node.as_string();
  std::ranges::replace(text, '{', '[');
  std::ranges::replace(text, '}', ']');
  try {
    return read_attr(spec,
                     configs::parse_yaml(text.starts_with('[') ? text : "[" + text + "]", ""));
  } catch (const InputError& error) {
    node.fail(error.cause());
  }
}

std::string snake_case(std::string_view type) {
  const auto is = [&](int (*test)(int), size_t at) {
    return at < type.size() && test(static_cast<unsigned char>(type[at])) != 0;
  };
  std::string name;
  for (size_t i = 0; i < type.size(); ++i) {
    const bool starts_word =
        i > 0 && is(isupper, i) && type[i - 1] != '_' && (is(islower, i - 1) || is(islower, i + 1));
    if (starts_word) name += '_';
    name += type[i];
  }
  return to_lower(name);
}

bool is_identifier(std::string_view text) {
  const auto is_word = [](unsigned char letter) { return isalnum(letter) != 0 || letter == '_'; };
  return !text.empty() && isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_word);
}

}  // namespace aicsim::host::packages
