#include "host/ascendc/project/prototype.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/ascendc/project/implementation.h"
#include "host/ascendc/project/isolation.h"
#include "host/ascendc/vendor_types.h"
#include "host/tensors/convert.h"

namespace aicsim::host::ascend_c {
namespace {

using kernels::AttrType;
using kernels::OpCall;
using ::ops::OpAttrDef;
using ::ops::OpParamDef;

// The declaration itself, and as each family of chips amends it.
std::vector<::ops::OpTensors> variants_of(const ::ops::OpDef& definition) {
  std::vector<::ops::OpTensors> variants{definition};
  for (const ::ops::OpAICoreConfig& config : definition.op_core.configs) {
    if (config.inputs.empty() && config.outputs.empty()) continue;
    ::ops::OpTensors& variant = variants.emplace_back(definition);
    for (const OpParamDef& input : config.inputs) variant.Input(input.name.c_str()) = input;
    for (const OpParamDef& output : config.outputs) variant.Output(output.name.c_str()) = output;
  }
  return variants;
}

kernels::InputSpec input_spec(const ProjectOperator& op, size_t index) {
  const OpParamDef& input = op.definition.inputs[index];
  kernels::InputSpec spec{.name = input.name,
                          .optional = input.option == ::ops::OPTIONAL,
                          .variadic = input.option == ::ops::DYNAMIC};
  spec.decides_shape = input.needs_values || std::ranges::count(op.functions().value_inputs,
                                                                static_cast<int32_t>(index)) > 0;
  for (const ::ops::OpTensors& variant : variants_of(op.definition)) {
    const OpParamDef* source = &variant.inputs[index];
    for (const OpParamDef& other : variant.inputs) {
      if (other.name == input.type_follows) source = &other;
    }
    for (const ge::DataType number : source->types) {
      const std::optional<DType> dtype = dtype_numbered(number);
      if (dtype && std::ranges::count(spec.dtypes, *dtype) == 0) spec.dtypes.push_back(*dtype);
    }
  }
  return spec;
}

kernels::AttrSpec attr_spec(const OpAttrDef& attr) {
  kernels::AttrSpec spec{.name = attr.name, .optional = attr.option != ::ops::REQUIRED};
  const auto is = [&](AttrType type, kernels::AttrValue value) {
    spec.type = type;
    if (attr.has_default) spec.fallback = std::move(value);
    return spec;
  };
  const int64_t integer = attr.integers.empty() ? 0 : attr.integers.front();
  switch (attr.kind) {
    case OpAttrDef::Kind::Bool:
      return is(AttrType::Bool, integer != 0);
    case OpAttrDef::Kind::Int:
      return is(AttrType::Int, integer);
    case OpAttrDef::Kind::Float:
      return is(AttrType::Float, attr.reals.empty() ? 0 : attr.reals.front());
    case OpAttrDef::Kind::String:
      return is(AttrType::String, attr.text);
    case OpAttrDef::Kind::Bools:
      return is(AttrType::Bools, std::vector<bool>(attr.integers.begin(), attr.integers.end()));
    case OpAttrDef::Kind::Ints:
      return is(AttrType::Ints, attr.integers);
    case OpAttrDef::Kind::Floats:
      break;
  }
  return is(AttrType::Floats, attr.reals);
}

template <typename Item>
gert::RuntimeAttrs::Attribute packed(const auto& items, bool is_list) {
  gert::RuntimeAttrs::Attribute attribute{{items.size(), {}}, is_list, true};
  for (const auto& wide : items) {
    const auto item = static_cast<Item>(wide);
    const auto* first = reinterpret_cast<const char*>(&item);
    attribute.value.bytes.insert(attribute.value.bytes.end(), first, first + sizeof item);
  }
  // Ends a string, and lets a bool or a float be read as something wider, as some projects do.
  attribute.value.bytes.resize(attribute.value.bytes.size() + sizeof(int64_t));
  return attribute;
}

gert::RuntimeAttrs::Attribute attribute_of(const OpAttrDef& attr, const OpCall& call) {
  if (!call.attrs.contains(attr.name)) return {};
  switch (attr.kind) {
    case OpAttrDef::Kind::Bool:
      return packed<bool>(std::array{call.attr<bool>(attr.name)}, false);
    case OpAttrDef::Kind::Int:
      return packed<int64_t>(std::array{call.attr<int64_t>(attr.name)}, false);
    case OpAttrDef::Kind::Float:
      return packed<float>(std::array{call.attr<double>(attr.name)}, false);
    case OpAttrDef::Kind::String:
      return packed<char>(call.attr<std::string>(attr.name), false);
    case OpAttrDef::Kind::Bools:
      return packed<bool>(call.attr<std::vector<bool>>(attr.name), true);
    case OpAttrDef::Kind::Ints:
      return packed<int64_t>(call.attr<std::vector<int64_t>>(attr.name), true);
    case OpAttrDef::Kind::Floats:
      break;
  }
  return packed<float>(call.attr<std::vector<double>>(attr.name), true);
}

gert::Tensor tensor_of(const std::string& name, const TensorDesc& desc, const OpCall& call) {
  const TensorDesc& original = call.originals.contains(name) ? call.originals.at(name) : desc;
  gert::Tensor tensor;
  tensor.type = number_of(desc.dtype);
  tensor.format = {number_of(original.format), number_of(desc.format)};
  for (const int64_t size : original.shape) tensor.shape.MutableOriginShape().AppendDim(size);
  for (const int64_t size : desc.shape) tensor.shape.MutableStorageShape().AppendDim(size);
  if (const auto found = call.values.find(name); found != call.values.end()) {
    tensor.values.resize(desc.bytes());
    auto* bytes = reinterpret_cast<std::byte*>(tensor.values.data());
    if (is_float(desc.dtype))
      narrow(desc.dtype, std::span<const double>(found->second.reals), bytes);
    else
      narrow(desc.dtype, std::span<const int64_t>(found->second.integers), bytes);
  }
  return tensor;
}

bool takes(const OpParamDef& tensor, size_t column, DType dtype) {
  if (tensor.types.empty()) return true;
  if (tensor.combines_freely) return std::ranges::count(tensor.types, number_of(dtype)) > 0;
  return tensor.types[std::min(column, tensor.types.size() - 1)] == number_of(dtype);
}

// Only the last output may be DYNAMIC, so a call's tensors past the declarations are its members.
std::vector<std::string> output_names(const ProjectOperator& op, const OpCall& call) {
  std::vector<std::string> names;
  for (size_t i = 0; i < op.definition.outputs.size(); ++i)
    std::ranges::move(tensors_of_output(op, i, call), std::back_inserter(names));
  return names;
}

// The outputs' types in one column of the declaration, if the call fits it.
std::optional<std::vector<DType>> types_in_column(const ::ops::OpTensors& declared, size_t column,
                                                  const OpCall& call) {
  for (const OpParamDef& input : declared.inputs) {
    for (const std::string& name : tensors_of(input, call)) {
      if (!takes(input, column, call.input(name).dtype)) return std::nullopt;
    }
  }
  std::vector<DType> types;
  for (const OpParamDef& output : declared.outputs) {
    std::optional<DType> dtype;
    if (!output.types.empty())
      dtype = dtype_numbered(output.types[std::min(column, output.types.size() - 1)]);
    const char* member = output.option == ::ops::DYNAMIC ? "0" : "";
    for (const std::string& followed : {output.type_follows, output.type_follows + member}) {
      if (call.inputs.contains(followed)) dtype = call.input(followed).dtype;
    }
    if (call.declared_outputs.contains(output.name + member))
      dtype = call.declared_outputs.at(output.name + member).dtype;
    if (!dtype || !takes(output, column, *dtype)) return std::nullopt;
    types.push_back(*dtype);
  }
  return types;
}

std::vector<std::vector<DType>> possible_output_types(const ProjectOperator& op,
                                                      const OpCall& call) {
  std::vector<std::vector<DType>> found;
  for (const ::ops::OpTensors& variant : variants_of(op.definition)) {
    size_t columns = 1;
    for (const auto* side : {&variant.inputs, &variant.outputs}) {
      for (const OpParamDef& tensor : *side) columns = std::max(columns, tensor.types.size());
    }
    for (size_t column = 0; column < columns; ++column) {
      const auto types = types_in_column(variant, column, call);
      if (types && std::ranges::count(found, *types) == 0) found.push_back(*types);
    }
  }
  if (!found.empty()) return found;
  std::vector<std::string> given;
  for (const auto* side : {&call.inputs, &call.declared_outputs}) {
    for (const auto& [name, desc] : *side)
      given.push_back(fmt::format("{} {}", aicsim::name_of(desc.dtype), name));
  }
  throw kernels::KeyError("inputs", fmt::format("{} ({}) declares no form that has {}", op.name(),
                                                op.place.to_string(), fmt::join(given, ", ")));
}

std::vector<TensorDesc> typed_outputs(const ProjectOperator& op, const OpCall& call) {
  std::vector<std::vector<DType>> choices = possible_output_types(op, call);
  for (std::vector<DType>& choice : choices) {
    if (!choice.empty()) choice.resize(output_names(op, call).size(), DType{choice.back()});
  }
  std::vector<TensorDesc> outputs;
  for (const DType dtype : choices.front()) outputs.push_back({dtype});
  if (choices.size() == 1 || op.functions().infer_type == nullptr) return outputs;
  const std::vector<int64_t> numbers = run_isolated("InferDataType", op.place, [&] {
    gert::InferDataTypeContext context;
    describe_call(op, call, outputs, context);
    op.functions().infer_type(&context);
    std::vector<int64_t> reply;
    for (const gert::Tensor& output : context.outputs) reply.push_back(output.type);
    return reply;
  });
  for (const std::vector<DType>& choice : choices) {
    if (!std::ranges::equal(choice, numbers, {},
                            [](DType dtype) { return int64_t{number_of(dtype)}; }))
      continue;
    for (size_t i = 0; i < choice.size(); ++i) outputs[i].dtype = choice[i];
  }
  return outputs;
}

std::vector<Shape> inferred_shapes(const ProjectOperator& op, const OpCall& call,
                                   const std::vector<TensorDesc>& outputs) {
  const std::vector<int64_t> reply = run_isolated("InferShape", op.place, [&] {
    gert::InferShapeContext context;
    describe_call(op, call, outputs, context);
    std::vector<int64_t> words{op.functions().infer_shape(&context)};
    for (const gert::Tensor& output : context.outputs) {
      const gert::Shape& shape = output.GetOriginShape();
      words.push_back(static_cast<int64_t>(shape.GetDimNum()));
      for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) words.push_back(shape[axis]);
    }
    return words;
  });
  if (reply.front() != ge::GRAPH_SUCCESS) {
    throw kernels::KeyError("inputs", fmt::format("the InferShape of {} ({}) refuses this call",
                                                  op.name(), op.place.to_string()));
  }
  std::vector<Shape> shapes;
  for (auto at = reply.begin() + 1; at != reply.end(); at += 1 + *at)
    shapes.emplace_back(at + 1, at + 1 + *at);
  return shapes;
}

}  // namespace

std::vector<std::string> tensors_of(const OpParamDef& input, const OpCall& call) {
  if (input.option == ::ops::DYNAMIC) return call.members(input.name);
  return call.inputs.contains(input.name) ? std::vector{input.name} : std::vector<std::string>{};
}

std::vector<std::string> tensors_of_output(const ProjectOperator& op, size_t index,
                                           const OpCall& call) {
  const OpParamDef& output = op.definition.outputs[index];
  if (output.option != ::ops::DYNAMIC) return {output.name};
  if (is_in_place(op.definition, output)) return call.members(output.name);
  const auto list = std::ranges::find(op.definition.inputs, ::ops::DYNAMIC, &OpParamDef::option);
  const size_t least = list == op.definition.inputs.end() ? 1 : call.members(list->name).size();
  std::vector<std::string> names;
  const auto next = [&] { return output.name + std::to_string(names.size()); };
  while (call.declared_outputs.contains(next())) names.push_back(next());
  if (!names.empty()) return names;
  while (names.size() < std::max<size_t>(least, 1)) names.push_back(next());
  return names;
}

bool is_in_place(const ::ops::OpDef& definition, const OpParamDef& output) {
  return std::ranges::count(definition.inputs, output.name, &OpParamDef::name) > 0;
}

DType type_of_absent_input(const ProjectOperator& op, size_t index, const OpCall& call) {
  const std::vector<ge::DataType>& types = op.definition.inputs[index].types;
  for (size_t column = 0; column < types.size(); ++column) {
    const std::optional<DType> dtype = dtype_numbered(types[column]);
    if (dtype && types_in_column(op.definition, column, call)) return *dtype;
  }
  return DType::Float32;
}

void describe_call(const ProjectOperator& op, const OpCall& call,
                   const std::vector<TensorDesc>& outputs, gert::ExtendedKernelContext& context) {
  context.name = op.name();
  for (const OpParamDef& input : op.definition.inputs) {
    const std::vector<std::string> names = tensors_of(input, call);
    context.declared_inputs.push_back({context.inputs.size(), names.size()});
    for (const std::string& name : names)
      context.inputs.push_back(tensor_of(name, call.input(name), call));
  }
  for (size_t i = 0; i < op.definition.outputs.size(); ++i) {
    const std::vector<std::string> names = tensors_of_output(op, i, call);
    context.declared_outputs.push_back({context.outputs.size(), names.size()});
    for (const std::string& name : names)
      context.outputs.push_back(tensor_of(name, outputs.at(context.outputs.size()), call));
  }
  for (const OpAttrDef& attr : op.definition.op_attrs)
    context.attrs.attributes.push_back(attribute_of(attr, call));
}

// Many projects leave InferShape as it was generated, since their callers give the outputs. So what
// the caller says comes first.
std::vector<TensorDesc> infer_outputs(const ProjectOperator& op, const OpCall& call) {
  std::vector<TensorDesc> outputs = typed_outputs(op, call);
  const std::vector<std::string> names = output_names(op, call);
  std::vector<Shape> shapes;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const OpParamDef& output = op.definition.outputs[std::min(i, op.definition.outputs.size() - 1)];
    const std::string& name = names[i];
    const std::string followed = output.shape_follows + name.substr(output.name.size());
    if (call.inputs.contains(name)) {
      outputs[i] = call.input(name);
    } else if (call.declared_outputs.contains(name)) {
      outputs[i] = call.declared_outputs.at(name);
    } else if (call.inputs.contains(followed)) {
      outputs[i].shape = call.input(followed).shape;
    } else if (op.functions().infer_shape != nullptr) {
      if (shapes.empty()) shapes = inferred_shapes(op, call, outputs);
      outputs[i].shape = shapes[i];
    } else {
      throw kernels::KeyError(
          "outputs", fmt::format("{} has no InferShape, so give the shape and dtype of '{}'",
                                 op.name(), name));
    }
  }
  return outputs;
}

kernels::Operator make_operator(const std::shared_ptr<const ProjectOperator>& declared) {
  const ::ops::OpDef& definition = declared->definition;
  kernels::Operator op{.name = declared->name(), .description = "An Ascend C operator project"};
  for (size_t i = 0; i < definition.inputs.size(); ++i)
    op.inputs.push_back(input_spec(*declared, i));
  for (const OpParamDef& output : definition.outputs) {
    const bool is_list = output.option == ::ops::DYNAMIC;
    if (is_list && &output != &definition.outputs.back())
      throw InputError(
          declared->place,
          fmt::format("the output '{}' is DYNAMIC, which aicsim supports only for the last",
                      output.name));
    op.outputs.push_back({.name = output.name, .variadic = is_list});
  }
  for (const OpAttrDef& attr : definition.op_attrs) op.attrs.push_back(attr_spec(attr));
  op.infer = [declared](const OpCall& call) { return infer_outputs(*declared, call); };
  op.algorithms.push_back(project_algorithm(declared));
  return op;
}

}  // namespace aicsim::host::ascend_c
