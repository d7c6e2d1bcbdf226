// A GraphDef as a source graph. It is read by its fields' numbers, so TensorFlow is not needed.
#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>

#include "host/import/construction.h"
#include "host/import/lowering/algebra.h"
#include "host/import/source.h"
#include "host/import/wire.h"
#include "host/tensors/tensor.h"
#include "isa/support/limits.h"

namespace aicsim::host::importer {
namespace {

// The fields of GraphDef, NodeDef, AttrValue and its ListValue, TensorShapeProto and TensorProto.
namespace field {
enum Graph : uint8_t { Nodes = 1, Versions = 4, Producer = 1 };
enum NodeDef : uint8_t { Name = 1, Op = 2, Inputs = 3, Attr = 5, Key = 1, Entry = 2 };
enum AttrValue : uint8_t { List = 1, String, Int, Float, Bool, Type, Extents, Tensor };
enum TensorShape : uint8_t { Dims = 2, UnknownRank = 3, Size = 1 };
enum TensorProto : uint8_t { ElementType = 1, TensorExtents = 2, Content = 4 };
}  // namespace field

struct TensorFlowType {
  int64_t number;
  DType dtype;
  int values_field;  // where a TensorProto lists its elements
};

std::optional<TensorFlowType> tensorflow_type(int64_t number) {
  using enum DType;
  constexpr int64_t kReference = 100;  // added to the type of a variable
  const std::vector<TensorFlowType> types{
      {1, Float32, 5},   {2, Float64, 6},  {3, Int32, 7},   {4, UInt8, 7},      {5, Int16, 7},
      {6, Int8, 7},      {9, Int64, 10},   {10, Bool, 11},  {14, BFloat16, 13}, {17, UInt16, 7},
      {19, Float16, 13}, {22, UInt32, 16}, {23, UInt64, 17}};
  const auto found = std::ranges::find(types, number % kReference, &TensorFlowType::number);
  return found == types.end() ? std::nullopt : std::optional(*found);
}

Attribute tensorflow_dtype(int64_t number) {
  if (const auto type = tensorflow_type(number)) return type->dtype;
  const std::map<int64_t, std::string> names{
      {7, "string"}, {8, "complex64"}, {18, "complex128"}, {20, "resource"}, {21, "variant"}};
  return Unreadable{
      fmt::format("the type {} is not supported",
                  names.contains(number) ? names.at(number) : fmt::format("number {}", number))};
}

Ints extents_in(const WireMessage& shape) {
  Ints extents;
  for (const std::string_view dim : shape.all_bytes(field::Dims))
    extents.push_back(WireMessage(dim).integer(field::Size));
  return extents;
}

// A short list of elements goes on with its last, and an empty one means zeros.
Constant tensorflow_tensor(const WireMessage& proto) {
  const int64_t number = proto.integer(field::ElementType);
  const TensorDesc desc{readable_dtype(tensorflow_dtype(number)),
                        extents_in(proto.message(field::TensorExtents))};
  check_size(desc, Emptiness::Allowed);
  const int values_field = tensorflow_type(number).value_or(TensorFlowType{}).values_field;
  std::string_view content = proto.bytes(field::Content);
  const bool is_listed = content.empty();
  std::string listed;
  if (desc.dtype == DType::Float32 || desc.dtype == DType::Float64) {
    listed = proto.packed(values_field);
  } else {
    for (const int64_t value : proto.integers(values_field))
      listed.append(reinterpret_cast<const char*>(&value), bytes_of(desc.dtype));
  }
  if (is_listed) content = listed;
  const int64_t held = std::ssize(content);
  if (is_listed ? held > desc.bytes() || held % bytes_of(desc.dtype) != 0 : held != desc.bytes()) {
    refuse("{} takes {} bytes, but it has {}", describe(desc), desc.bytes(), held);
  }
  const auto* first = reinterpret_cast<const std::byte*>(content.data());
  std::vector<std::byte> bytes(first, first + held);
  repeat_last_element(bytes, desc);
  return {desc, graphs::make_data(std::move(bytes))};
}

Reals floats_in(const WireMessage& message) {
  const std::string bytes = message.packed(field::Float);
  Reals reals;
  for (size_t at = 0; at + sizeof(float) <= bytes.size(); at += sizeof(float)) {
    float real = 0;
    std::memcpy(&real, &bytes[at], sizeof real);
    reals.push_back(real);
  }
  return reals;
}

Attribute tensorflow_list(const WireMessage& list) {
  if (list.has(field::Float)) return floats_in(list);
  if (list.has(field::String)) {
    const std::vector<std::string_view> texts = list.all_bytes(field::String);
    return std::vector<std::string>(texts.begin(), texts.end());
  }
  if (list.has(field::Type) || list.has(field::Extents) || list.has(field::Tensor)) {
    return Unreadable{"lists of types, shapes and tensors are not supported"};
  }
  return list.integers(list.has(field::Bool) ? field::Bool : field::Int);
}

Attribute tensorflow_attribute(const WireMessage& value) {
  if (value.has(field::List)) return tensorflow_list(value.message(field::List));
  if (value.has(field::String)) return value.text(field::String);
  if (value.has(field::Int)) return value.integer(field::Int);
  if (value.has(field::Bool)) return value.integer(field::Bool);
  if (const Reals reals = floats_in(value); !reals.empty()) return reals.back();
  if (value.has(field::Type)) return tensorflow_dtype(value.integer(field::Type));
  if (value.has(field::Extents)) {
    const WireMessage shape = value.message(field::Extents);
    if (shape.integer(field::UnknownRank) != 0) return Unreadable{"its rank is unknown"};
    return extents_in(shape);
  }
  if (!value.has(field::Tensor)) return Unreadable{"functions are not supported"};
  try {
    return tensorflow_tensor(value.message(field::Tensor));
  } catch (const InputError& error) {
    return Unreadable{error.cause()};
  }
}

SourceInput placeholder_input(const SourceNode& node, int64_t producer) {
  SourceInput input{node.name, Unreadable{"it has no dtype"}};
  if (const auto dtype = node.attrs.find("dtype");
      dtype != node.attrs.end() && (std::holds_alternative<DType>(dtype->second) ||
                                    std::holds_alternative<Unreadable>(dtype->second))) {
    input.dtype = dtype->second;
  }
  const Ints* shape = node.has("shape") ? std::get_if<Ints>(&node.attrs.at("shape")) : nullptr;
  // Before this version of the format, no axes meant any shape.
  constexpr int64_t kFirstWithScalars = 22;
  if (shape == nullptr || (shape->empty() && producer > 0 && producer < kFirstWithScalars))
    return input;
  input.shape.emplace();
  for (const int64_t extent : *shape)
    input.shape->push_back({extent < 0 ? std::nullopt : std::optional(extent)});
  return input;
}

// The file marks no outputs: they are the nodes that compute something that nothing uses.
void find_outputs(SourceGraph& graph, std::set<std::string> used) {
  std::map<std::string, SourceNode*> by_name;
  for (SourceNode& node : graph.nodes) by_name[node.name] = &node;
  for (const SourceNode& node : graph.nodes) {
    for (const std::string& input : node.inputs) {
      const std::string source = input.substr(0, input.rfind(':'));
      used.insert(source);
      if (source == input || !by_name.contains(source)) continue;
      size_t index = 0;
      std::from_chars(&input[source.size() + 1], input.data() + input.size(), index);
      std::vector<std::string>& outputs = by_name.at(source)->outputs;
      limits::kGraphEnds.check(index);
      if (index >= outputs.size()) {
        Allowance::keep_bytes(
            static_cast<int64_t>((index + 1 - outputs.size()) * sizeof(std::string)),
            "the nodes' outputs");
        outputs.resize(index + 1);
      }
      if (index > 0) outputs[index] = input;
    }
  }
  for (const SourceNode& node : graph.nodes) {
    const bool is_idle = node.type == "Const" || node.type == "NoOp" || node.type == "Assert";
    if (!is_idle && !used.contains(node.name)) graph.outputs.push_back(node.name);
  }
}

SourceModel read_graph_def(const WireMessage& proto) {
  SourceGraph graph;
  std::set<std::string> awaited;
  const int64_t producer = proto.message(field::Versions).integer(field::Producer);
  for (const std::string_view bytes : proto.all_bytes(field::Nodes)) {
    const WireMessage def(bytes);
    SourceNode node{.name = def.text(field::Name), .type = def.text(field::Op)};
    if (node.name.empty() || node.type.empty()) throw DamagedMessage();
    node.outputs = {node.name};
    for (const std::string_view input : def.all_bytes(field::Inputs)) {
      if (input.starts_with('^')) {
        awaited.emplace(input.substr(1));
      } else {
        node.inputs.push_back(without_output_zero(std::string(input)));
      }
    }
    for (const std::string_view attr : def.all_bytes(field::Attr)) {
      const WireMessage entry(attr);
      node.attrs[entry.text(field::Key)] = tensorflow_attribute(entry.message(field::Entry));
    }
    if (node.type == "Placeholder" || node.type == "PlaceholderV2") {
      graph.inputs.push_back(placeholder_input(node, producer));
    } else {
      graph.nodes.push_back(std::move(node));
    }
  }
  find_outputs(graph, std::move(awaited));
  return {Framework::TensorFlow, std::move(graph)};
}

}  // namespace

std::optional<SourceModel> read_tensorflow(std::string_view bytes) {
  try {
    const WireMessage proto(bytes);
    if (proto.all_bytes(field::Nodes).empty()) return std::nullopt;
    limits::kGraphNodes.check(proto.all_bytes(field::Nodes).size());
    return read_graph_def(proto);
  } catch (const DamagedMessage&) {
    return std::nullopt;
  }
}

}  // namespace aicsim::host::importer
