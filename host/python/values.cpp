#include "host/python/values.h"

#include <fmt/format.h>

#include <cmath>

#include "host/jobs/sections.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

Json real_to_python(double value) {
  return std::isfinite(value) ? Json(value) : Json{{"$float", fmt::format("{}", value)}};
}

Json scalar_to_python(const std::string& text) {
  if (equal_ignoring_case(text, "true")) return true;
  if (equal_ignoring_case(text, "false")) return false;
  const std::string lower = to_lower(text);
  const bool looks_real =
      !lower.starts_with("0x") && lower.find_first_of(".e") != std::string::npos;
  if (const auto whole = configs::parse_integer(text); whole && !looks_real) return *whole;
  if (const auto real = configs::parse_real(text)) return real_to_python(*real);
  return text;
}

}  // namespace

std::string to_python_json(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json ask_python(std::string_view function, const Json& keywords,
                std::span<const TensorView> arrays) {
  return Json::parse(call_python(function, to_python_json(keywords), arrays).json);
}

Json to_python(const TensorDesc& desc) {
  return {{"shape", desc.shape},
          {"dtype", name_of(desc.dtype)},
          {"format", desc.format ? Json(name_of(*desc.format)) : Json()}};
}

Json to_python(const kernels::AttrValue& value) {
  if (const auto* dtype = std::get_if<DType>(&value)) return name_of(*dtype);
  if (const auto* real = std::get_if<double>(&value)) return real_to_python(*real);
  if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
    Json list = Json::array();
    for (const double real : *reals) list.push_back(real_to_python(real));
    return list;
  }
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json to_python(const configs::YamlNode& node) {
  if (node.is_null()) return nullptr;
  if (node.is_scalar()) return scalar_to_python(node.as_string());
  Json json = node.is_list() ? Json::array() : Json::object();
  for (const configs::YamlNode& child : node.is_list() ? node.items() : node.entries()) {
    (node.is_list() ? json.emplace_back() : json[child.key()]) = to_python(child);
  }
  return json;
}

configs::YamlNode yaml_from_python(const Json& json, const Place& place) {
  using Kind = configs::YamlNode::Kind;
  if (json.is_null()) return configs::YamlNode(Kind::Null, place);
  if (json.is_primitive()) {
    return configs::YamlNode::scalar(json.is_string() ? json.get<std::string>() : json.dump(),
                                     place);
  }
  configs::YamlNode node(json.is_array() ? Kind::List : Kind::Map, place);
  for (auto child = json.begin(); child != json.end(); ++child) {
    if (json.is_array()) {
      node.append(yaml_from_python(*child, place));
    } else if (!child->is_null()) {
      node.put(child.key(), yaml_from_python(*child, place));
    }
  }
  return node;
}

TensorDesc desc_from_python(const Json& json) { return read_desc(yaml_from_python(json)); }

Json tensor_to_python(const kernels::OpCall& call, const std::string& name,
                      const TensorDesc& desc) {
  Json json = to_python(desc);
  if (const auto original = call.originals.find(name); original != call.originals.end()) {
    const Json before = to_python(original->second);
    json["ori_shape"] = before["shape"];
    json["ori_format"] = before["format"];
  }
  return json;
}

Json inputs_to_python(const kernels::Operator& op, const kernels::OpCall& call) {
  const auto describe_input = [&](const std::string& name) {
    return tensor_to_python(call, name, call.input(name));
  };
  Json inputs = Json::object();
  for (const kernels::InputSpec& spec : op.inputs) {
    Json& input = inputs[spec.name];
    if (spec.variadic) {
      for (const std::string& name : call.members(spec.name)) input.push_back(describe_input(name));
    } else if (call.inputs.contains(spec.name)) {
      input = describe_input(spec.name);
    }
  }
  return inputs;
}

Json attrs_to_python(const kernels::Operator& op, const kernels::OpCall& call) {
  Json attrs = Json::object();
  for (const kernels::AttrSpec& spec : op.attrs) {
    const auto value = call.attrs.find(spec.name);
    if (value != call.attrs.end()) attrs[spec.name] = to_python(value->second);
  }
  return attrs;
}

}  // namespace aicsim::host
