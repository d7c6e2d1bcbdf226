#include "host/packages/op_info.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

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

// Null if it is absent or empty.
const YamlNode* find_setting(const YamlNode& entry, std::string_view group, std::string_view key) {
  const YamlNode* node = entry.find(group);
  node = node ? node->find(key) : nullptr;
  return node && !node->is_null() && !node->as_string().empty() ? node : nullptr;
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
  if (spec.type == AttrType::String && values && !equal_ignoring_case(values->as_string(), "all")) {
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

OpInfo read_op_info(const YamlNode& entry) {
  OpInfo info{.type = entry.key(), .place = entry.place()};
  if (!is_identifier(info.type)) entry.fail("an operator's type has only letters, digits and _");
  const YamlNode* first_list = nullptr;
  info.inputs = read_tensor_infos(entry, "input", first_list);
  info.outputs = read_tensor_infos(entry, "output", first_list);
  if (info.outputs.empty()) entry.fail("an operator needs output0.name");
  info.columns = std::max<size_t>(comma_list(first_list).size(), 1);
  for (const std::string& name : comma_list(find_setting(entry, "attr", "list"))) {
    if (std::ranges::count(info.attrs, name, &kernels::AttrSpec::name) > 0) {
      entry.at("attr").at("list").fail(fmt::format("'{}' is given twice", name));
    }
    info.attrs.push_back(read_attr_info(entry, name));
  }

  const auto python_name = [&](const char* group) {
    const YamlNode* node = find_setting(entry, group, "value");
    if (node == nullptr || equal_ignoring_case(node->as_string(), "null"))
      return snake_case(info.type);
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
  const auto is_within = [&](size_t at, char first, char last) {
    return at < type.size() && type[at] >= first && type[at] <= last;
  };
  std::string name;
  for (size_t i = 0; i < type.size(); ++i) {
    const bool starts_word = i > 0 && is_within(i, 'A', 'Z') && type[i - 1] != '_' &&
                             (is_within(i - 1, 'a', 'z') || is_within(i + 1, 'a', 'z'));
    if (starts_word) name += '_';
    name += type[i];
  }
  return to_lower(name);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && (text[0] < '0' || text[0] > '9') &&
         std::ranges::all_of(text, is_word_letter);
}

}  // namespace aicsim::host::packages
