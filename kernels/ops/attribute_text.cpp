#include "kernels/ops/attribute_text.h"

#include <fmt/format.h>

#include "isa/support/names.h"

namespace aicsim::kernels {

using configs::YamlNode;

namespace {

// One item needs no brackets.
template <typename Item>
std::vector<Item> read_attr_list(const YamlNode& node, const auto& read) {
  if (!node.is_list()) return {std::invoke(read, node)};
  std::vector<Item> values;
  for (const YamlNode& item : node.items()) values.push_back(std::invoke(read, item));
  return values;
}

struct AttrText {
  std::string operator()(const std::string& text) const { return yaml_string(text); }
  template <typename Item>
  std::string operator()(const std::vector<Item>& list) const {
    std::string text;
    for (const Item& item : list) text += (text.empty() ? "" : ", ") + (*this)(item);
    return "[" + text + "]";
  }
  std::string operator()(DType dtype) const { return std::string(name_of(dtype)); }
  std::string operator()(auto number) const { return fmt::format("{}", number); }
};

}  // namespace

const std::vector<std::string>& attr_type_names() {
  static const std::vector<std::string> kNames{"bool",  "int",    "float",   "string", "ints",
                                               "dtype", "floats", "strings", "bools",  "int_lists"};
  return kNames;
}

DType read_dtype(const YamlNode& node) {
  const std::optional<DType> dtype = parse_dtype(node.as_string());
  if (!dtype || *dtype == DType::Int4) {
    node.fail(fmt::format("'{}' is not a tensor's type; {}", node.as_string(),
                          suggest(node.as_string(), tensor_dtype_names())));
  }
  return *dtype;
}

AttrValue read_attr(const AttrSpec& spec, const YamlNode& node) {
  switch (spec.type) {
    case AttrType::Bool:
      return node.as_bool();
    case AttrType::Int:
      return node.as_integer();
    case AttrType::Float:
      return node.as_double();
    case AttrType::String:
      return spec.choices.empty() ? node.as_string() : spec.choices[node.as_choice(spec.choices)];
    case AttrType::Type:
      return read_dtype(node);
    case AttrType::Floats:
      return read_attr_list<double>(node, &YamlNode::as_double);
    case AttrType::Strings:
      return read_attr_list<std::string>(node, &YamlNode::as_string);
    case AttrType::Bools:
      return read_attr_list<bool>(node, &YamlNode::as_bool);
    case AttrType::IntLists:
      return read_attr_list<Shape>(node, [](const YamlNode& item) {
        return read_attr_list<int64_t>(item, [](const YamlNode& one) { return one.as_integer(); });
      });
    case AttrType::Ints:
      break;
  }
  if (!node.is_list()) return std::vector<int64_t>{node.as_integer()};
  std::vector<int64_t> values;
  // Paddings are usually written as a pair for each axis.
  for (const YamlNode& item : node.items()) {
    if (!node.items().front().is_list()) {
      values.push_back(item.as_integer());
      continue;
    }
    if (!item.is_list() || item.items().size() != 2) item.fail("expected a pair such as [1, 1]");
    for (const YamlNode& half : item.items()) values.push_back(half.as_integer());
  }
  return values;
}

std::map<std::string, AttrValue> read_attrs(const Operator& op, const YamlNode& node) {
  std::vector<std::string> names;
  names.reserve(op.attrs.size());
  for (const AttrSpec& spec : op.attrs) names.push_back(spec.name);
  node.allow_keys(names);
  std::map<std::string, AttrValue> attrs;
  for (const AttrSpec& spec : op.attrs) {
    if (const YamlNode* value = node.find(spec.name)) attrs[spec.name] = read_attr(spec, *value);
  }
  return attrs;
}

std::string yaml_string(const std::string& text) {
  std::string quoted = "'";
  for (const char letter : text) quoted.append(letter == '\'' ? 2 : 1, letter);
  return quoted + "'";
}

std::string attr_text(const AttrValue& value) { return std::visit(AttrText{}, value); }

std::string attrs_text(const OpCall& call) {
  std::string text;
  for (const auto& [name, value] : call.attrs) {
    if (call.defaulted_attrs.contains(name)) continue;
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", name, attr_text(value));
  }
  return "{" + text + "}";
}

}  // namespace aicsim::kernels
