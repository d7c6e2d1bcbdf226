// Public header: a network of operators, as importers and layers build it. Every shape is static,
// and is inferred as its node is added.
//
//   Graph graph;
//   const ValueId x = graph.add_input("x", {DType::Float16, {8, 64}});
//   graph.add_output("y", graph.add({.op = "Relu", .inputs = {{"x", x}}}).front());
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::host::graphs {

using ValueId = size_t;
// Row-major elements, which the copies of a graph share.
using Data = std::shared_ptr<const std::vector<std::byte>>;

Data make_data(std::vector<std::byte> bytes);
// Rounded to the type.
Data make_data(DType dtype, const kernels::WideTensor& values);

// Of any type and rank. It may have no elements.
struct Value {
  std::string name;  // need not be unique
  kernels::TensorDesc desc;
  Data data;                       // a constant's, or an input's if they are known
  std::optional<size_t> producer;  // its node; none for an input or a constant
  bool varies = false;             // it is an input, or depends on one
  std::optional<ValueId> origin;   // in a compiled graph, the model's value that it holds

  bool is_input() const { return varies && !producer; }
  bool is_constant() const { return !varies && !producer; }
};

struct NodeSpec {
  // An operator's name, or "Reshape", whose `x` and attribute `shape` give a view that costs
  // nothing. One extent of that shape may be -1, for what is left.
  std::string op;
  std::string name;                       // made from `op` if it is empty
  std::map<std::string, ValueId> inputs;  // by the operator's names for them
  std::map<std::string, kernels::AttrValue> attrs;
  // Left out, it is the AI Cores, unless only the operator's AI CPU kernel takes the call.
  std::optional<kernels::Engine> engine;
  std::vector<std::string> output_names;  // those left out or empty are made from `name`
};

struct Node {
  std::string name;
  std::shared_ptr<const kernels::Operator> op;
  kernels::OpCall call;  // prepared
  std::map<std::string, ValueId> inputs;
  std::vector<ValueId> outputs;  // all of the operator's, read or not
  std::optional<kernels::Engine> engine;
  std::vector<size_t> sources;  // in a compiled graph, the model's nodes that it stands for

  bool is_view() const;
  std::vector<std::string> input_names() const;  // those that it has, in the operator's order
};

// An output may be any value: an input, a constant, or one that another output is too.
struct Output {
  std::string name;
  ValueId value = 0;
};

class Graph {
 public:
  // All of these throw InputError, and leave the graph as it was.

  // Give `data` if they are known, since a shape may depend on them.
  ValueId add_input(const std::string& name, const kernels::TensorDesc& desc, Data data = {});
  ValueId add_constant(const std::string& name, const kernels::TensorDesc& desc, Data data);
  ValueId add_constant(const std::string& name, const kernels::TensorDesc& desc,
                       const kernels::WideTensor& values);
  // Checks the call, and returns the outputs in the operator's order. A fault in the call is a
  // kernels::KeyError that does not name the node.
  std::vector<ValueId> add(NodeSpec spec);
  // The same with an operator that need not be registered. `spec.op` is not read.
  std::vector<ValueId> add(std::shared_ptr<const kernels::Operator> op, NodeSpec spec);
  // A node from another graph, unchecked. Its inputs are this graph's, and `outputs` are copied.
  std::vector<ValueId> append(Node node, const std::vector<Value>& outputs);
  ValueId reshape(ValueId x, const kernels::Shape& shape, const std::string& name = {});
  void add_output(const std::string& name, ValueId value);

  // Works a value out on the host, for a shape that depends on it. An input that it needs and that
  // has no data is filled from `seed`, and keeps those data.
  kernels::WideTensor read(ValueId value);

  const Value& value(ValueId id) const { return values_.at(id); }
  Value& value(ValueId id) { return values_.at(id); }
  const kernels::TensorDesc& desc(ValueId id) const { return value(id).desc; }
  const std::vector<Value>& values() const { return values_; }
  const std::vector<Node>& nodes() const { return nodes_; }  // each after those that it reads
  Node& node(size_t index) { return nodes_.at(index); }
  const std::vector<ValueId>& inputs() const { return inputs_; }
  const std::vector<Output>& outputs() const { return outputs_; }

  uint64_t seed = 0;

 private:
  ValueId add_value(Value value);

  std::vector<Value> values_;
  std::vector<Node> nodes_;
  std::vector<ValueId> inputs_;
  std::vector<Output> outputs_;
};

// A registered operator, or "Reshape"; null if there is none of that name.
std::shared_ptr<const kernels::Operator> find_node_operator(const std::string& name);

}  // namespace aicsim::host::graphs
