#include "host/packages/examples.h"

#include <fmt/format.h>

#include <cmath>

#include "host/results/json.h"

namespace aicsim::host::packages {
namespace {

using kernels::AttrType;
using kernels::Format;

kernels::Shape example_shape(std::optional<Format> format) {
  switch (format.value_or(Format::ND)) {
    case Format::ND:
      return {32, 1024};
    case Format::NC1HWC0:
      return {2, 4, 16, 16, 16};
    case Format::NDC1HWC0:
      return {2, 2, 2, 16, 16, 16};
    default:
      return {8, 16, 16, 16};
  }
}

template <typename T>
std::string spell_as(const T& value, Syntax syntax) {
  if constexpr (std::is_same_v<T, bool>) {
    if (syntax == Syntax::Python) return value ? "True" : "False";
    return value ? "true" : "false";
  } else if constexpr (std::is_same_v<T, DType>) {
    if (syntax == Syntax::Cpp) return fmt::format("*aicsim::parse_dtype(\"{}\")", name_of(value));
    return spell_as(std::string(name_of(value)), syntax);
  } else if constexpr (std::is_same_v<T, std::string>) {
    return syntax == Syntax::Ini ? value
                                 : Json(value).dump(-1, ' ', false, Json::error_handler_t::replace);
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (std::isfinite(value)) return Json(value).dump();
    if (syntax == Syntax::Ini) return fmt::format("{}", value);
    if (syntax == Syntax::Json) return fmt::format("\"{}\"", value);
    return fmt::format("{}(\"{}\")", syntax == Syntax::Cpp ? "std::stod" : "float", value);
  } else {
    std::vector<std::string> items;
    items.reserve(value.size());
    for (const typename T::value_type& item : value) items.push_back(spell_as(item, syntax));
    const std::string inner = fmt::format("{}", fmt::join(items, ", "));
    return syntax == Syntax::Cpp ? "{" + inner + "}" : "[" + inner + "]";
  }
}

std::string example_descs(const std::vector<TensorInfo>& tensors, size_t column, bool are_inputs,
                          const std::optional<kernels::Shape>& common_shape) {
  std::vector<std::string> descs;
  for (const TensorInfo& tensor : tensors) {
    const auto [dtype, format, shape] = example_tensor(tensor, column);
    const bool is_variadic = tensor.presence == Presence::Dynamic;
    const bool is_whole = !is_float(parse_dtype(dtype).value_or(DType::Float32));
    const std::string data =
        fmt::format(",\n       \"data_distribute\": [\"uniform\"], \"value_range\": [{}]",
                    is_whole ? "[0, 8]" : "[0.1, 1.0]");
    for (int member = 0; member < (is_variadic ? kExampleMembers : 1); ++member) {
      descs.push_back(fmt::format(
          R"(      {{"name": {}, "format": [{}], "type": [{}], "shape": {}{}}})",
          spell_as(tensor.name + (is_variadic ? std::to_string(member) : ""), Syntax::Json),
          spell_as(format, Syntax::Json), spell_as(dtype, Syntax::Json),
          kernels::to_string(common_shape.value_or(shape)), are_inputs ? data : ""));
    }
  }
  return descs.empty() ? "[]" : fmt::format("[\n{}\n    ]", fmt::join(descs, ",\n"));
}

std::string example_attrs(const OpInfo& info, bool is_skeleton) {
  std::vector<std::string> attrs;
  for (const kernels::AttrSpec& attr : info.attrs) {
    const bool is_blank = !attr.fallback && (is_skeleton || attr.optional);
    attrs.push_back(
        fmt::format(R"(      {{"name": {}, "type": "{}", "value": {}}})",
                    spell_as(attr.name, Syntax::Json), case_attr_type(attr.type),
                    is_blank ? "null" : spell_value(example_value(attr), Syntax::Json)));
  }
  return attrs.empty() ? "" : fmt::format(",\n    \"attr\": [\n{}\n    ]", fmt::join(attrs, ",\n"));
}

}  // namespace

ExampleTensor example_tensor(const TensorInfo& tensor, size_t column) {
  const std::string format = tensor.formats.empty() ? "ND" : tensor.formats[column];
  return {tensor.dtypes.empty() ? "float16" : tensor.dtypes[column], format,
          example_shape(kernels::parse_format(format))};
}

kernels::AttrValue example_value(const kernels::AttrSpec& attr) {
  if (attr.fallback) return *attr.fallback;
  switch (attr.type) {
    case AttrType::Bool:
      return false;
    case AttrType::Int:
      return int64_t{1};
    case AttrType::Float:
      return 1.0;
    case AttrType::String:
      return attr.choices.empty() ? "text" : attr.choices[0];
    case AttrType::Ints:
      return std::vector<int64_t>{1};
    case AttrType::Type:
      return DType::Float16;
    case AttrType::Floats:
      return std::vector{1.0};
    case AttrType::Strings:
      return std::vector<std::string>{"text"};
    case AttrType::Bools:
      return std::vector{false};
    case AttrType::IntLists:
      break;
  }
  return std::vector<kernels::Shape>{{1}};
}

std::string spell_value(const kernels::AttrValue& value, Syntax syntax) {
  return std::visit([&](const auto& held) { return spell_as(held, syntax); }, value);
}

std::string example_cases(const std::vector<OpInfo>& infos, bool is_skeleton) {
  std::vector<std::string> cases;
  for (const OpInfo& info : infos) {
    for (size_t column = 0; column < info.columns; ++column) {
      std::optional<kernels::Shape> shape;
      if (!is_skeleton) shape = example_tensor(info.inputs.at(0), column).shape;
      cases.push_back(fmt::format(
          "  {{\n    \"case_name\": \"Test_{0}_{1:03}\",\n    \"op\": \"{0}\",\n"
          "    \"input_desc\": {2},\n    \"output_desc\": {3}{4}\n  }}",
          info.type, column + 1, example_descs(info.inputs, column, true, shape),
          example_descs(info.outputs, column, false, shape), example_attrs(info, is_skeleton)));
    }
  }
  return fmt::format("[\n{}\n]\n", fmt::join(cases, ",\n"));
}

}  // namespace aicsim::host::packages
