#include "host/python/plugins.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/import/plugin.h"
#include "host/jobs/sections.h"
#include "host/packages/lookup.h"
#include "host/python/values.h"
#include "host/tensors/convert.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

using importer::SourceNode;

Json imported_value_json(const importer::Value& value) {
  if (!value) return nullptr;
  Json json = to_python(value.desc());
  json["id"] = value.id();
  json["is_constant"] = value.is_constant();
  return json;
}

importer::Values imported_values(const Json& ids) {
  importer::Values values;
  for (const Json& id : ids) {
    values.push_back(id.is_null() ? importer::Value() : importer::Value(id.get<size_t>()));
  }
  return values;
}

// An attribute that Python has no form for, such as a graph, is null.
Json source_node_json(const SourceNode& node, std::vector<TensorView>& arrays) {
  Json attrs = Json::object();
  for (const auto& [name, attribute] : node.attrs) {
    const auto convert = [&arrays]<typename T>(const T& held) -> Json {
      if constexpr (std::is_same_v<T, importer::Constant>) {
        arrays.push_back({held.desc, *held.bytes});
        return {{"$array", arrays.size() - 1}};
      } else if constexpr (std::is_constructible_v<kernels::AttrValue, T>) {
        return to_python(kernels::AttrValue(held));
      } else {
        return nullptr;
      }
    };
    attrs[name] = std::visit(convert, attribute);
  }
  return {{"type", node.type},  {"inputs", node.inputs},   {"attrs", attrs},
          {"name", node.name},  {"outputs", node.outputs}, {"domain", node.domain},
          {"opset", node.opset}};
}

// The operator's prototype says which type each has.
importer::Attrs attrs_from_python(const std::string& op_name, const Json& json) {
  const kernels::Operator* op = kernels::find_operator(op_name);
  if (op == nullptr) throw InputError(unknown_operator(op_name));
  YamlNode root;
  root.put("attrs", yaml_from_python(json));
  const YamlNode& given = root.at("attrs");
  given.allow_keys(names_of(op->attrs));
  importer::Attrs attrs;
  for (const kernels::AttrSpec& spec : op->attrs) {
    if (const YamlNode* node = given.find(spec.name)) attrs[spec.name] = read_attr(spec, *node);
  }
  return attrs;
}

importer::Attribute attribute_from_python(const Json& json) {
  if (json.is_boolean()) return int64_t{json.get<bool>() ? 1 : 0};
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  const auto all_are = [&](bool (Json::*is_kind)() const noexcept) {
    return json.is_array() && std::all_of(json.begin(), json.end(), std::mem_fn(is_kind));
  };
  if (all_are(&Json::is_number_integer)) return json.get<importer::Ints>();
  if (all_are(&Json::is_number)) return json.get<importer::Reals>();
  if (all_are(&Json::is_string)) return json.get<std::vector<std::string>>();
  return importer::Unreadable{"a Python plugin gave it a value that a node cannot have"};
}

// The scope that a plugin is looking at.
thread_local const importer::Scope* scope_in_python = nullptr;

std::optional<SourceNode> fuse_in_python(const Json& key, const importer::Scope& scope) {
  std::vector<TensorView> arrays;
  Json keywords{{"key", key},
                {"name", scope.name},
                {"nodes", Json::array()},
                {"inputs", scope.inputs},
                {"outputs", scope.outputs}};
  for (const SourceNode* node : scope.nodes) {
    keywords["nodes"].push_back(source_node_json(*node, arrays));
  }
  const Lent lent(scope_in_python, scope);
  const Json fused = ask_python("aicsim.plugins:_fuse", keywords, arrays);
  if (fused.is_null()) return std::nullopt;
  SourceNode node{.name = fused["name"],
                  .type = fused["type"],
                  .domain = fused["domain"],
                  .opset = fused["opset"],
                  .inputs = fused["inputs"],
                  .outputs = fused["outputs"]};
  for (const auto& attr : fused["attrs"].items()) {
    node.attrs[attr.key()] = attribute_from_python(attr.value());
  }
  return node;
}

importer::Values expand_in_python(const Json& key, const importer::Node& node) {
  std::vector<TensorView> arrays;
  Json keywords{
      {"key", key}, {"node", source_node_json(node, arrays)}, {"operands", Json::array()}};
  for (const importer::Value& value : node.operands) {
    keywords["operands"].push_back(imported_value_json(value));
  }
  return imported_values(ask_python("aicsim.plugins:_expand", keywords, arrays));
}

}  // namespace

void load_deployed_python_plugins() {
  Json files = Json::array();
  for (const std::filesystem::path& file : packages::deployed_plugin_files()) {
    files.push_back(file.string());
  }
  if (!files.empty()) ask_python("aicsim.plugins:_load", {{"files", files}});
}

void register_python_plugin(const std::string& description) {
  const Json json = Json::parse(description);
  const Json& key = json["key"];
  const auto framework =
      json["framework"] == "onnx" ? importer::Framework::Onnx : importer::Framework::TensorFlow;
  if (json["kind"] == "fuse") {
    return importer::register_scope_fusion(
        {framework, json["type"],
         [key](const importer::Scope& scope) { return fuse_in_python(key, scope); }});
  }
  importer::Mapping mapping{
      .framework = framework,
      .type = json["type"],
      .domain = json["domain"],
      .first_opset = json["opsets"][0],
      .last_opset = json["opsets"][1],
      .engine = json["engine"] == "ai_cpu" ? kernels::Engine::AiCpu : kernels::Engine::AiCore,
      .op = json["op"]};
  if (json["kind"] == "convert") {
    mapping.convert = [key, op = mapping.op](const SourceNode& node) {
      std::vector<TensorView> arrays;
      const Json keywords{{"key", key}, {"node", source_node_json(node, arrays)}};
      return attrs_from_python(op, ask_python("aicsim.plugins:_convert", keywords, arrays));
    };
  } else if (json["kind"] == "expand") {
    mapping.expand = [key](const importer::Node& node) { return expand_in_python(key, node); };
  }
  importer::register_mapping(std::move(mapping));
}

std::string add_imported_node(const std::string& request) {
  const Json json = Json::parse(request);
  const std::string op = json["op"];
  Json outputs = Json::array();
  for (const importer::Value& value : importer::add_node(op, imported_values(json["inputs"]),
                                                         attrs_from_python(op, json["attrs"]))) {
    outputs.push_back(imported_value_json(value));
  }
  return outputs.dump();
}

std::string add_imported_constant(PythonArray array) {
  const auto bytes = std::make_shared<const std::vector<std::byte>>(std::move(array.bytes));
  return imported_value_json(importer::constant({array.desc, bytes})).dump();
}

std::string reshape_imported(size_t id, const Shape& shape) {
  return imported_value_json(importer::reshape(importer::Value(id), shape)).dump();
}

PythonArray read_imported(size_t id) {
  const importer::Value value(id);
  const auto as_array = [&](DType dtype, const auto& elements) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(elements));
    return PythonArray{{dtype, value.shape()}, {bytes.begin(), bytes.end()}};
  };
  return is_float(value.dtype()) ? as_array(DType::Float64, value.reals())
                                 : as_array(DType::Int64, value.integers());
}

std::optional<std::vector<double>> read_scope_constant(const std::string& tensor) {
  return scope_in_python->constant(tensor);
}

}  // namespace aicsim::host
