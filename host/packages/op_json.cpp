#include "host/packages/op_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/jobs/sections.h"
#include "isa/support/limits.h"
#include "isa/support/names.h"

namespace aicsim::host::packages {
namespace {

constexpr std::string_view kExampleOperator = R"({
  input_desc: [{name: x1, type: [float16, float]}, {name: x2, type: [float16, float]}],
  output_desc: [{name: y, type: [float16, float]}]})";

constexpr std::array<std::string_view, 9> kOperatorKeys{"op",   "input_desc", "output_desc",
                                                        "attr", "name",       "param_type",
                                                        "type", "format",     "default_value"};

// With the keys of maps in their usual letter case.
std::vector<YamlNode> one_or_many(const YamlNode* node) {
  std::vector<YamlNode> items;
  if (node == nullptr) return items;
  limits::kKeys.check(node->one_or_many().size(), node->place());
  for (const YamlNode& item : node->one_or_many()) items.push_back(item.respelt(kOperatorKeys));
  return items;
}

// As information files spell them. A group stands for those of its types that an AI Core has.
std::vector<std::string> read_type_or_group(const YamlNode& node) {
  const std::string name = to_lower(node.as_string());
  if (name == "indexnumbertype") return {"int32", "int64"};
  if (name == "quantizedtype") return {"int8", "uint8", "int16", "int32"};
  if (name == "numbertype" || name == "realnumbertype" || name == "basictype" || name == "all") {
    return {"float16", "float", "int8", "uint8", "int16", "int32", "int64"};
  }
  const DType dtype = read_dtype(node);
  return {dtype == DType::Float32 ? "float" : std::string(name_of(dtype))};
}

std::string read_identifier(const YamlNode& node) {
  if (!is_identifier(node.as_string())) node.fail("a name has only letters, digits and _");
  return node.as_string();
}

std::vector<TensorInfo> read_json_tensors(const YamlNode* list, size_t& columns) {
  std::vector<TensorInfo> tensors;
  for (const YamlNode& node : one_or_many(list)) {
    TensorInfo tensor{.name = read_identifier(node.at("name"))};
    if (std::ranges::count(tensors, tensor.name, &TensorInfo::name) > 0) {
      node.at("name").fail("this name is given twice");
    }
    if (const YamlNode* presence = node.find("param_type")) {
      tensor.presence =
          static_cast<Presence>(presence->as_choice({"required", "optional", "dynamic"}));
    }
    for (const YamlNode& type : one_or_many(&node.at("type"))) {
      for (const std::string& name : read_type_or_group(type)) tensor.dtypes.push_back(name);
    }
    if (tensor.dtypes.empty()) node.at("type").fail("expected at least one type");
    for (const YamlNode& format : one_or_many(node.find("format"))) {
      tensor.formats.push_back(kernels::format_names()[format.as_choice(kernels::format_names())]);
    }
    if (tensor.formats.empty()) tensor.formats = {"ND"};
    for (const size_t size : {tensor.dtypes.size(), tensor.formats.size()}) {
      if (size > 1 && columns > 1 && size != columns) {
        node.fail(fmt::format("this lists {} types or formats, but an earlier list has {}", size,
                              columns));
      }
      columns = std::max(columns, size);
    }
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}

kernels::AttrSpec read_json_attr(const YamlNode& node) {
  kernels::AttrSpec spec{.name = read_identifier(node.at("name")),
                         .type = read_attr_type(node.at("type"))};
  const YamlNode* presence = node.find("param_type");
  const YamlNode* fallback = node.find("default_value");
  if (fallback != nullptr && !fallback->is_null() &&
      !(fallback->is_scalar() && fallback->as_string().empty())) {
    spec.fallback = read_attr_default(spec, *fallback);
  }
  spec.optional =
      !spec.fallback && presence != nullptr && presence->as_choice({"required", "optional"}) == 1;
  return spec;
}

OpInfo read_json_operator(const YamlNode& node, const std::string& type) {
  OpInfo info{.type = type,
              .module = snake_case(type),
              .function = snake_case(type),
              .place = node.place()};
  info.inputs = read_json_tensors(node.find("input_desc"), info.columns);
  info.outputs = read_json_tensors(&node.at("output_desc"), info.columns);
  if (info.outputs.empty()) node.at("output_desc").fail("an operator needs an output");
  limits::kValues.check((info.inputs.size() + info.outputs.size()) * info.columns, node.place());
  for (std::vector<TensorInfo>* tensors : {&info.inputs, &info.outputs}) {
    for (TensorInfo& tensor : *tensors) {
      tensor.dtypes.resize(info.columns, std::string(tensor.dtypes[0]));
      tensor.formats.resize(info.columns, std::string(tensor.formats[0]));
    }
  }
  for (const YamlNode& attr : one_or_many(node.find("attr"))) {
    kernels::AttrSpec spec = read_json_attr(attr);
    if (std::ranges::count(info.attrs, spec.name, &kernels::AttrSpec::name) > 0) {
      attr.at("name").fail("this name is given twice");
    }
    info.attrs.push_back(std::move(spec));
  }
  return info;
}

}  // namespace

std::vector<OpInfo> load_op_json(const std::filesystem::path& file) {
  const YamlNode root = configs::load_yaml(file);
  std::vector<OpInfo> infos;
  for (const YamlNode& node : one_or_many(&root)) {
    const OpInfo info = read_json_operator(node, read_identifier(node.at("op")));
    if (std::ranges::count(infos, info.module, &OpInfo::module) > 0) {
      node.at("op").fail("this operator is given twice");
    }
    infos.push_back(info);
  }
  if (infos.empty()) root.fail("expected a list of operators");
  return infos;
}

OpInfo example_op_info(const std::string& type) {
  if (!is_identifier(type)) {
    throw InputError(
        fmt::format("'{}' is neither a file nor an operator's name, such as MyAdd", type));
  }
  return read_json_operator(configs::parse_yaml(kExampleOperator, ""), type);
}

}  // namespace aicsim::host::packages
