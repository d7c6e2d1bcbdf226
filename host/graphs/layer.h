// Public header: layers, which are graphs that are used as operations are. See docs/layers.md.
//
//   register_layer({.name = "Dense", .inputs = {"x", "w"}, .outputs = {"y"},
//                   .build = [](LayerBuilder& layer) {
//                     const ValueId sums = layer.emit("MatMul", {layer.input("x"),
//                     layer.input("w")}); return std::vector{layer.emit("Relu", {sums})};
//                   }});
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "configs/yaml.h"
#include "host/graphs/graph.h"

namespace aicsim::host::graphs {

class LayerBuilder;

// An operation's inputs in its own order, with nothing for an optional one that is left out.
using Operands = std::vector<std::optional<ValueId>>;

struct Layer {
  std::string name;
  std::string description;
  std::vector<std::string> inputs;  // an optional one ends in '?'
  std::vector<std::string> outputs;
  // A JSON object of each parameter's default, or null for one that must be given. If this is
  // empty, any parameters are taken.
  std::string parameters = "{}";
  // Adds its nodes, and returns a value for each output. Throws InputError.
  std::function<std::vector<ValueId>(LayerBuilder&)> build;
  // Optional: what the outputs must be. A layer whose nodes give anything else is refused.
  std::function<std::vector<kernels::TensorDesc>(const LayerBuilder&)> infer;
};

// A node that names an operator or a layer.
struct Operation {
  std::string op;
  std::string name;  // within its layer; made from `op` if it is empty
  Operands operands;
  std::map<std::string, ValueId> named_operands;  // in place of those
  configs::YamlNode parameters;
  std::optional<kernels::Engine> engine;  // a layer passes it on to its nodes
  Place place;                            // for errors
  bool is_whole_graph = false;  // the names of a layer's nodes then do not start with its own
};

// A layer in the making. Whatever finds fault throws InputError.
class LayerBuilder {
 public:
  // For nodes at the top of a graph.
  explicit LayerBuilder(Graph& graph) : graph_(graph) {}

  Graph& graph() { return graph_; }
  // A map with the defaults filled in.
  const configs::YamlNode& parameters() const { return parameters_; }
  const std::map<std::string, ValueId>& inputs() const { return inputs_; }
  std::optional<ValueId> find_input(const std::string& name) const;
  ValueId input(const std::string& name) const;
  kernels::TensorDesc desc(ValueId value) const { return graph_.desc(value); }

  std::vector<ValueId> add(const Operation& operation);
  // The same, with parameters in JSON.
  std::vector<ValueId> add(const std::string& op, const Operands& operands,
                           std::string_view parameters = "{}", const std::string& name = {});
  // Its first output.
  ValueId emit(const std::string& op, const Operands& operands, std::string_view parameters = "{}",
               const std::string& name = {});
  ValueId reshape(ValueId x, const kernels::Shape& shape);

  // Adds the nodes of a description such as a job's `graph`, and returns its outputs.
  std::vector<ValueId> add_described(const configs::YamlNode& description);

  // Makes a layer known to this builder and to those below it, ahead of the registered ones.
  void define(Layer layer);
  const Layer* find(std::string_view name) const;

 private:
  std::string node_name(const Operation& operation);
  std::vector<ValueId> add_operator(const Operation& operation, const std::string& name);
  std::vector<ValueId> add_layer(const Layer& layer, const Operation& operation,
                                 const std::string& name);

  Graph& graph_;
  const LayerBuilder* parent_ = nullptr;
  std::string prefix_;
  int depth_ = 0;
  std::optional<kernels::Engine> engine_;
  configs::YamlNode parameters_{configs::YamlNode::Kind::Map};
  std::map<std::string, ValueId> inputs_;
  std::map<std::string, int> uses_of_name_;
  std::vector<std::shared_ptr<const Layer>> defined_;
};

// From a description with `inputs`, `outputs` and `nodes`. Throws InputError.
Layer read_layer(const std::string& name, const configs::YamlNode& description);

// Adds a layer, or replaces the one of that name. Throws InputError if an operator claims the name.
void register_layer(Layer layer);
// In any letter case, and also among the deployed packages' libraries; null if there is none.
const Layer* find_layer(std::string_view name);
// Sorted by name.
std::vector<const Layer*> all_layers();

}  // namespace aicsim::host::graphs
