#include "host/graphs/onnx_dump.h"

#include <onnx/onnx_pb.h>

#include <cctype>
#include <ostream>
#include <set>

#include "host/tensors/tensor.h"
#include "kernels/ops/attribute_text.h"

namespace aicsim::host::graphs {
namespace {

constexpr const char* kDumpDomain = "aicsim";
constexpr int64_t kMostInlineBytes = int64_t{16} << 10;

int onnx_data_type(DType dtype) {
  using Proto = onnx::TensorProto;
  if (dtype == DType::Float32) return Proto::FLOAT;
  if (dtype == DType::Float64) return Proto::DOUBLE;
  std::string name(name_of(dtype));  // the others are NumPy's in capitals
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  Proto::DataType type = Proto::UNDEFINED;
  Proto::DataType_Parse(name, &type);
  return type;
}

void set_attribute(const kernels::AttrValue& value, onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    proto.set_type(Proto::INT);
    proto.set_i(*whole);
  } else if (const auto* real = std::get_if<double>(&value)) {
    proto.set_type(Proto::FLOAT);
    proto.set_f(static_cast<float>(*real));
  } else if (const auto* list = std::get_if<Shape>(&value); list != nullptr && !list->empty()) {
    proto.set_type(Proto::INTS);
    proto.mutable_ints()->Add(list->begin(), list->end());
  } else if (const auto* texts = std::get_if<std::vector<std::string>>(&value);
             texts != nullptr && !texts->empty()) {
    proto.set_type(Proto::STRINGS);
    for (const std::string& text : *texts) proto.add_strings(text);
  } else {
    const auto* text = std::get_if<std::string>(&value);
    proto.set_type(Proto::STRING);
    proto.set_s(text ? *text : kernels::attr_text(value));
  }
}

class OnnxWriter {
 public:
  OnnxWriter(const Graph& graph, onnx::GraphProto& proto) : graph_(graph), proto_(proto) {}

  void write() {
    for (const ValueId id : graph_.inputs()) describe(id, name_for(id), *proto_.add_input());
    // An output has its own name, unless it is an input or another output too.
    for (const Output& output : graph_.outputs()) {
      if (graph_.value(output.value).producer && !names_.contains(output.value)) {
        names_[output.value] = unique(output.name);
      }
    }
    for (const Node& node : graph_.nodes()) add(node);
    for (const Output& output : graph_.outputs()) {
      describe(output.value, name_for(output.value), *proto_.add_output());
    }
  }

 private:
  std::string unique(const std::string& wish) {
    std::string name = wish.empty() ? "value" : wish;
    for (size_t n = 1; !taken_.insert(name).second; ++n) name = wish + "#" + std::to_string(n);
    return name;
  }

  void describe(ValueId id, const std::string& name, onnx::ValueInfoProto& info) const {
    const TensorDesc& desc = graph_.desc(id);
    info.set_name(name);
    if (desc.format) info.mutable_type()->set_denotation(std::string(name_of(*desc.format)));
    onnx::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx_data_type(desc.dtype));
    onnx::TensorShapeProto& shape = *type.mutable_shape();
    for (const int64_t extent : desc.shape) shape.add_dim()->set_dim_value(extent);
  }

  onnx::NodeProto& add_node(const std::string& op, const std::string& name) {
    onnx::NodeProto& proto = *proto_.add_node();
    proto.set_domain(kDumpDomain);
    proto.set_op_type(op);
    proto.set_name(name);
    return proto;
  }

  // A constant is written when it is first read.
  const std::string& name_for(ValueId id) {
    const auto [entry, is_new] = names_.try_emplace(id);
    if (!is_new) return entry->second;
    const Value& value = graph_.value(id);
    const std::string& name = entry->second = unique(value.name);
    if (!value.is_constant()) return name;
    if (value.desc.bytes() > kMostInlineBytes) {
      add_node("Weight", name).add_output(name);
      describe(id, name, *proto_.add_value_info());
      return name;
    }
    onnx::TensorProto& tensor = *proto_.add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(onnx_data_type(value.desc.dtype));
    tensor.mutable_dims()->Add(value.desc.shape.begin(), value.desc.shape.end());
    tensor.set_raw_data(value.data->data(), value.data->size());
    return name;
  }

  void add(const Node& node) {
    std::vector<std::string> inputs;
    for (const kernels::InputSpec& spec : node.op->inputs) {
      for (const std::string& name :
           spec.variadic ? node.call.members(spec.name) : std::vector{spec.name}) {
        inputs.push_back(node.inputs.contains(name) ? name_for(node.inputs.at(name)) : "");
      }
    }
    while (!inputs.empty() && inputs.back().empty()) inputs.pop_back();
    onnx::NodeProto& proto = add_node(node.op->name, node.name);
    for (const std::string& input : inputs) proto.add_input(input);
    for (const ValueId id : node.outputs) {
      const bool is_output = names_.contains(id);
      proto.add_output(name_for(id));
      if (!is_output) describe(id, name_for(id), *proto_.add_value_info());
    }
    for (const auto& [name, value] : node.call.attrs) {
      if (node.call.defaulted_attrs.contains(name)) continue;
      onnx::AttributeProto& attribute = *proto.add_attribute();
      attribute.set_name(name);
      set_attribute(value, attribute);
    }
  }

  const Graph& graph_;
  onnx::GraphProto& proto_;
  std::map<ValueId, std::string> names_;
  std::set<std::string> taken_;
};

}  // namespace

void write_onnx(const Graph& graph, const std::string& name, std::ostream& out) {
  constexpr int64_t kIrVersion = 8;
  onnx::ModelProto model;
  model.set_ir_version(kIrVersion);
  model.set_producer_name("aicsim");
  onnx::OperatorSetIdProto& opset = *model.add_opset_import();
  opset.set_domain(kDumpDomain);
  opset.set_version(1);
  model.mutable_graph()->set_name(name);
  OnnxWriter(graph, *model.mutable_graph()).write();
  model.SerializeToOstream(&out);
}

}  // namespace aicsim::host::graphs
