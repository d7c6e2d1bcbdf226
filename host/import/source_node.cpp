#include <array>

#include "host/import/lowering/algebra.h"
#include "host/import/source.h"

namespace aicsim::host::importer {
namespace {

template <typename T>
T attribute_as(const SourceNode& node, const std::string& name, std::string_view what,
               const std::optional<T>& fallback = {}) {
  const auto found = node.attrs.find(name);
  if (found == node.attrs.end()) {
    if (!fallback) refuse("the attribute '{}' is missing", name);
    return *fallback;
  }
  if (const auto* value = std::get_if<T>(&found->second)) return *value;
  if (const auto* unreadable = std::get_if<Unreadable>(&found->second)) {
    refuse("the attribute '{}' cannot be read: {}", name, unreadable->cause);
  }
  refuse("the attribute '{}' must be {}", name, what);
}

template <typename T>
const T* attribute_if(const SourceNode& node, const std::string& name) {
  return node.has(name) ? std::get_if<T>(&node.attrs.at(name)) : nullptr;
}

}  // namespace

int64_t SourceNode::integer(const std::string& attr, std::optional<int64_t> fallback) const {
  return attribute_as(*this, attr, "an integer", fallback);
}

bool SourceNode::flag(const std::string& attr, bool fallback) const {
  return integer(attr, fallback ? 1 : 0) != 0;
}

double SourceNode::real(const std::string& attr, std::optional<double> fallback) const {
  if (const auto* whole = attribute_if<int64_t>(*this, attr)) return static_cast<double>(*whole);
  return attribute_as(*this, attr, "a number", fallback);
}

std::string SourceNode::text(const std::string& attr, std::optional<std::string> fallback) const {
  return attribute_as(*this, attr, "a string", fallback);
}

Ints SourceNode::integers(const std::string& attr) const {
  return attribute_as<Ints>(*this, attr, "a list of integers");
}

Ints SourceNode::integers(const std::string& attr, Ints fallback) const {
  return has(attr) ? integers(attr) : std::move(fallback);
}

Reals SourceNode::reals(const std::string& attr) const {
  if (const auto* whole = attribute_if<Ints>(*this, attr)) return {whole->begin(), whole->end()};
  return attribute_as<Reals>(*this, attr, "a list of numbers");
}

std::vector<std::string> SourceNode::texts(const std::string& attr) const {
  // TensorFlow's empty list does not say what it is a list of.
  if (const auto* list = attribute_if<Ints>(*this, attr); list != nullptr && list->empty())
    return {};
  return attribute_as<std::vector<std::string>>(*this, attr, "a list of strings");
}

DType SourceNode::dtype(const std::string& attr, std::optional<DType> fallback) const {
  const auto* number = attribute_if<int64_t>(*this, attr);
  if (number == nullptr) return attribute_as(*this, attr, "a type", fallback);
  return readable_dtype(onnx_dtype(*number));
}

Constant SourceNode::tensor(const std::string& attr) const {
  return attribute_as<Constant>(*this, attr, "a tensor");
}

const Value& Node::input(size_t index) const {
  if (index >= operands.size() || !operands[index]) refuse("its input {} is missing", index);
  return operands[index];
}

Value Node::optional_input(size_t index) const {
  return index < operands.size() ? operands[index] : Value();
}

bool Node::wants_output(size_t index) const {
  return index < outputs.size() && !outputs[index].empty();
}

DType readable_dtype(const Attribute& dtype) {
  if (const auto* unreadable = std::get_if<Unreadable>(&dtype)) refuse("{}", unreadable->cause);
  return std::get<DType>(dtype);
}

Attribute onnx_dtype(int64_t number) {
  // In the order of TensorProto.DataType.
  constexpr std::array kNames{
      "undefined",      "float32",    "uint8",          "int8",       "uint16",   "int16",
      "int32",          "int64",      "string",         "bool",       "float16",  "float64",
      "uint32",         "uint64",     "complex64",      "complex128", "bfloat16", "float8e4m3fn",
      "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4",     "float4e2m1"};
  const bool is_named = number >= 0 && number < std::ssize(kNames);
  const std::string name = is_named ? kNames.at(number) : fmt::format("number {}", number);
  const std::optional<DType> dtype = parse_dtype(name);
  if (dtype && dtype != DType::Int4) return *dtype;
  return Unreadable{fmt::format("the type {} is not supported", name)};
}

}  // namespace aicsim::host::importer
