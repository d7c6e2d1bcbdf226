// A ModelProto as a source graph, with the model's own functions inlined.
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "host/import/construction.h"
#include "host/import/lowering/algebra.h"
#include "host/import/onnx/external_data.h"
#include "host/import/registry.h"
#include "host/import/source.h"
#include "host/import/wire.h"
#include "host/tensors/convert.h"
#include "host/tensors/onnx_tensor.h"
#include "isa/support/limits.h"

namespace aicsim::host::importer {
namespace {

using Opsets = std::map<std::string, int64_t>;

// Fields that are newer than the oldest libonnx that builds this, and so are read by number.
constexpr int kNodeOverload = 8;
constexpr int kFunctionDefaults = 11;
constexpr int kFunctionOverload = 13;

std::string plain_domain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

template <typename Imports>
Opsets with_opsets(Opsets opsets, const Imports& imports) {
  for (const auto& opset : imports) opsets[plain_domain(opset.domain())] = opset.version();
  return opsets;
}

SourceInput read_onnx_input(const onnx::ValueInfoProto& info) {
  if (info.has_type() && !info.type().has_tensor_type()) {
    return {info.name(),
            Unreadable{"it is a sequence, a map or an optional; only tensors are supported"}};
  }
  const auto& type = info.type().tensor_type();
  SourceInput input{info.name(), onnx_dtype(type.elem_type())};
  if (!type.has_shape()) return input;
  input.shape.emplace();
  for (const auto& dim : type.shape().dim()) {
    SourceExtent& extent = input.shape->emplace_back(SourceExtent{.symbol = dim.dim_param()});
    if (dim.has_dim_value() && dim.dim_value() >= 0) extent.size = dim.dim_value();
  }
  return input;
}

// Counts a model's nodes as if its functions were inlined, without inlining them.
class NodeCounter {
 public:
  explicit NodeCounter(const onnx::ModelProto& model) {
    for (const auto& function : model.functions())
      functions_[{plain_domain(function.domain()), function.name()}].definition = &function;
  }

  double count(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, int depth = 0) {
    double total = nodes.size();
    if (!limits::kNesting.allows(depth)) return total;  // which inlining will refuse
    for (const onnx::NodeProto& node : nodes) {
      for (const auto& attr : node.attribute()) total += count(attr.g().node(), depth + 1);
      const auto found = functions_.find({plain_domain(node.domain()), node.op_type()});
      if (found == functions_.end()) continue;
      Function& function = found->second;
      if (const auto* unseen = std::exchange(function.definition, nullptr))
        function.nodes = count(unseen->node(), depth + 1);
      total += function.nodes;
    }
    return total;
  }

 private:
  struct Function {
    const onnx::FunctionProto* definition = nullptr;  // until it is counted
    double nodes = 0;
  };

  std::map<std::pair<std::string, std::string>, Function> functions_;
};

// Protobuf's parser gives up on deep subgraphs as it does on damage.
void check_subgraph_depth(std::string_view graph, int depth) {
  limits::kNesting.check(depth);
  for (const std::string_view node :
       WireMessage(graph).all_bytes(onnx::GraphProto::kNodeFieldNumber)) {
    for (const std::string_view attr :
         WireMessage(node).all_bytes(onnx::NodeProto::kAttributeFieldNumber)) {
      for (const std::string_view inner :
           WireMessage(attr).all_bytes(onnx::AttributeProto::kGFieldNumber))
        check_subgraph_depth(inner, depth + 1);
    }
  }
}

// Where a node stands: in the model's graph, or in one call of a function.
struct Frame {
  Opsets opsets;
  std::string prefix;
  std::map<std::string, std::string> arguments;  // the caller's tensors, by the function's names
  std::map<std::string, Attribute> attrs;
  int depth = 0;

  std::string tensor(const std::string& name) const {
    if (arguments.contains(name)) return arguments.at(name);
    return name.empty() ? name : prefix + name;
  }
};

class OnnxReader {
 public:
  OnnxReader(onnx::ModelProto& model, const std::string& path) : model_(model), external_(path) {}

  SourceModel read() {
    Frame frame{with_opsets({}, model_.opset_import())};
    if (frame.opsets.empty()) {
      if (model_.ir_version() >= 3) refuse("the file is truncated: the model imports no opset");
      frame.opsets[""] = 1;
    }
    limits::kGraphNodes.check(NodeCounter(model_).count(model_.graph().node()));
    SourceGraph graph = read_graph(*model_.mutable_graph(), frame);
    // Only now, as sorting walks every use of a subgraph, and they might have been too many.
    for (const std::shared_ptr<SourceGraph>& subgraph : subgraphs_) sort_nodes(*subgraph, true);
    return {Framework::Onnx, std::move(graph), external_.files()};
  }

 private:
  Constant dense(onnx::TensorProto& proto) {
    const DType dtype = readable_dtype(onnx_dtype(proto.data_type()));
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
      std::map<std::string, std::string> keys;
      for (const auto& entry : proto.external_data()) keys[entry.key()] = entry.value();
      return external_.read({dtype, Shape(proto.dims().begin(), proto.dims().end())}, keys);
    }
    const OnnxTensor tensor = take_onnx_tensor(proto);
    const auto* first = reinterpret_cast<const std::byte*>(tensor.bytes.data());
    return {tensor.desc, graphs::make_data({first, first + tensor.bytes.size()})};
  }

  // Its indices are places in the flattened tensor, or rows of coordinates.
  Constant dense(onnx::SparseTensorProto& proto) {
    const Constant values = dense(*proto.mutable_values());
    const Constant places = dense(*proto.mutable_indices());
    const Ints indices = widen({places.desc, *places.bytes}).integers;
    const TensorDesc desc{values.desc.dtype, Shape(proto.dims().begin(), proto.dims().end())};
    std::vector<std::byte> bytes;
    repeat_last_element(bytes, desc);
    const Shape extents = places.desc.shape.size() == 2 ? desc.shape : Shape{desc.elements()};
    if (indices.size() != extents.size() * values.desc.elements())
      refuse("its indices do not match its values");
    const int64_t width = bytes_of(desc.dtype);
    auto index = indices.begin();
    for (int64_t i = 0; i < values.desc.elements(); ++i) {
      int64_t place = 0;
      for (const int64_t extent : extents) {
        if (*index < 0 || *index >= extent) refuse("its index {} is out of range", *index);
        place = place * extent + *index++;
      }
      std::memcpy(&bytes[place * width], &(*values.bytes)[i * width], width);
    }
    return {desc, graphs::make_data(std::move(bytes))};
  }

  template <typename Proto>
  Attribute tensor_or_cause(Proto& proto) {
    try {
      return dense(proto);
    } catch (const InputError& error) {
      return Unreadable{error.cause()};
    }
  }

  // The oldest models do not say which field holds the value.
  Attribute read_attribute(onnx::AttributeProto& proto, const Frame& frame) {
    using Proto = onnx::AttributeProto;
    const auto type = proto.type();
    if (proto.has_f() || type == Proto::FLOAT) return double{proto.f()};
    if (proto.has_i() || type == Proto::INT) return proto.i();
    if (proto.has_s() || type == Proto::STRING) return proto.s();
    if (proto.has_t()) return tensor_or_cause(*proto.mutable_t());
    if (proto.has_sparse_tensor()) return tensor_or_cause(*proto.mutable_sparse_tensor());
    if (proto.has_g()) {
      const size_t earlier = nodes_read_++;
      SourceGraph graph = read_graph(*proto.mutable_g(), frame);
      graph.expanded_nodes = nodes_read_ - earlier;
      return subgraphs_.emplace_back(std::make_shared<SourceGraph>(std::move(graph)));
    }
    if (proto.ints_size() > 0 || type == Proto::INTS)
      return Ints(proto.ints().begin(), proto.ints().end());
    if (proto.floats_size() > 0 || type == Proto::FLOATS)
      return Reals(proto.floats().begin(), proto.floats().end());
    if (proto.strings_size() > 0 || type == Proto::STRINGS) {
      return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
    }
    return Unreadable{"attributes of its kind are not supported"};
  }

  SourceGraph read_graph(onnx::GraphProto& proto, const Frame& frame) {
    SourceGraph graph;
    for (auto& weight : *proto.mutable_initializer()) {
      graph.weights[frame.tensor(weight.name())] = tensor_or_cause(weight);
    }
    for (auto& weight : *proto.mutable_sparse_initializer()) {
      graph.weights[frame.tensor(weight.values().name())] = tensor_or_cause(weight);
    }
    for (const auto& info : proto.input()) {
      if (graph.weights.contains(frame.tensor(info.name()))) continue;
      graph.inputs.emplace_back(read_onnx_input(info)).name = frame.tensor(info.name());
    }
    for (const auto& info : proto.output()) graph.outputs.push_back(frame.tensor(info.name()));
    for (auto& node : *proto.mutable_node()) read_node(node, frame, graph.nodes);
    return graph;
  }

  void read_node(onnx::NodeProto& proto, const Frame& frame, std::vector<SourceNode>& nodes) {
    limits::kGraphNodes.check(++nodes_read_);
    SourceNode node{.type = proto.op_type(), .domain = plain_domain(proto.domain())};
    if (frame.opsets.contains(node.domain)) node.opset = frame.opsets.at(node.domain);
    for (const std::string& input : proto.input()) node.inputs.push_back(frame.tensor(input));
    for (const std::string& output : proto.output()) node.outputs.push_back(frame.tensor(output));
    const auto named = std::ranges::find_if_not(node.outputs, &std::string::empty);
    node.name = named == node.outputs.end() ? node.type : *named;
    if (!proto.name().empty()) node.name = frame.prefix + proto.name();
    for (auto& attr : *proto.mutable_attribute()) {
      if (attr.ref_attr_name().empty()) {
        node.attrs[attr.name()] = read_attribute(attr, frame);
      } else if (frame.attrs.contains(attr.ref_attr_name())) {
        count_copy(node.attrs[attr.name()] = frame.attrs.at(attr.ref_attr_name()));
      }
    }
    if (frame.depth > 0) keep_names(node);
    node.attrs.erase("consumed_inputs");  // the first opsets' hint for working in place
    if (const onnx::FunctionProto* function = function_for(node, proto)) {
      inline_call(node, *function, frame, nodes);
    } else {
      nodes.push_back(std::move(node));
    }
  }

  static void keep_names(const SourceNode& node) {
    size_t bytes = node.name.size();
    for (const auto* names : {&node.inputs, &node.outputs}) {
      for (const std::string& name : *names) bytes += sizeof(std::string) + name.size();
    }
    Allowance::keep_bytes(static_cast<int64_t>(bytes), "inlining its functions");
  }

  // A subgraph that a function passes on is shared, but each use of it will be walked.
  void count_copy(const Attribute& attr) {
    const auto* graph = std::get_if<std::shared_ptr<const SourceGraph>>(&attr);
    if (graph != nullptr) limits::kGraphNodes.check(nodes_read_ += (*graph)->expanded_nodes);
  }

  // A mapping, such as a package's, is preferred to the model's definition.
  const onnx::FunctionProto* function_for(const SourceNode& node,
                                          const onnx::NodeProto& proto) const {
    for (const auto& function : model_.functions()) {
      if (function.name() != node.type || plain_domain(function.domain()) != node.domain) continue;
      if (registered_mapping(node, Framework::Onnx) != nullptr) break;
      const std::string call = proto.SerializeAsString();
      const std::string definition = function.SerializeAsString();
      if (WireMessage(call).bytes(kNodeOverload) ==
          WireMessage(definition).bytes(kFunctionOverload))
        return &function;
    }
    return nullptr;
  }

  void inline_call(const SourceNode& call, onnx::FunctionProto function, const Frame& caller,
                   std::vector<SourceNode>& nodes) {
    if (!limits::kNesting.allows(caller.depth + 1)) {
      refuse("{}; does the function {} call itself?", limits::kNesting.refusal(), call.type);
    }
    Frame frame{with_opsets(caller.opsets, function.opset_import()),
                call.name + "/",
                {},
                call.attrs,
                caller.depth + 1};
    if (const int earlier = calls_[call.name]++; earlier > 0)
      frame.prefix = fmt::format("{}_{}/", call.name, earlier);
    for (int i = 0; i < function.input_size(); ++i) {
      frame.arguments[function.input(i)] = i < std::ssize(call.inputs) ? call.inputs[i] : "";
    }
    for (int i = 0; i < function.output_size() && i < std::ssize(call.outputs); ++i) {
      if (call.outputs[i].empty() ||
          frame.arguments.emplace(function.output(i), call.outputs[i]).second)
        continue;
      nodes.push_back(
          {call.name, "Identity", "", 1, {frame.tensor(function.output(i))}, {call.outputs[i]}});
    }
    const std::string definition = function.SerializeAsString();
    Allowance::keep_bytes(std::ssize(definition), "inlining its functions");
    for (const std::string_view bytes : WireMessage(definition).all_bytes(kFunctionDefaults)) {
      onnx::AttributeProto attr;
      if (attr.ParseFromString(std::string(bytes)))
        frame.attrs.emplace(attr.name(), read_attribute(attr, frame));
    }
    for (auto& node : *function.mutable_node()) read_node(node, frame, nodes);
  }

  onnx::ModelProto& model_;
  ExternalData external_;
  std::map<std::string, int> calls_;
  std::vector<std::shared_ptr<SourceGraph>> subgraphs_;
  size_t nodes_read_ = 0;
};

}  // namespace

std::optional<SourceModel> read_onnx(std::string_view bytes, const std::string& path) {
  onnx::ModelProto model;
  if (model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return model.has_graph() ? std::optional(OnnxReader(model, path).read()) : std::nullopt;
  }
  try {
    check_subgraph_depth(WireMessage(bytes).bytes(onnx::ModelProto::kGraphFieldNumber), 1);
  } catch (const DamagedMessage&) {  // the caller says so
  }
  return std::nullopt;
}

}  // namespace aicsim::host::importer
