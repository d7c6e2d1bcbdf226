#include "host/graphs/layer.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/graphs/builtin_layers.h"
#include "host/graphs/layer_text.h"
#include "host/jobs/job.h"
#include "host/packages/lookup.h"
#include "host/tensors/tensor.h"
#include "isa/support/limits.h"
#include "isa/support/names.h"
#include "kernels/ops/attribute_text.h"
#include "kernels/ops/registry.h"

namespace aicsim::host::graphs {
namespace {

using configs::YamlNode;

// By lower-case name.
std::map<std::string, Layer>& layer_registry() {
  static std::map<std::string, Layer> layers = [] {
    std::map<std::string, Layer> builtin;
    for (const Layer& layer : builtin_layers()) builtin[to_lower(layer.name)] = layer;
    return builtin;
  }();
  return layers;
}

// `names` has one for each operand that may be given in order.
std::map<std::string, ValueId> by_name(const Operation& operation,
                                       const std::vector<std::string>& names) {
  if (operation.operands.size() > names.size()) {
    throw InputError(fmt::format("it has {} inputs, but takes only {}", operation.operands.size(),
                                 fmt::join(names, ", ")));
  }
  std::map<std::string, ValueId> inputs = operation.named_operands;
  for (size_t i = 0; i < operation.operands.size(); ++i) {
    if (const std::optional<ValueId> operand = operation.operands[i]) inputs[names[i]] = *operand;
  }
  return inputs;
}

YamlNode with_defaults(const Layer& layer, const YamlNode& given) {
  YamlNode all(YamlNode::Kind::Map, given.place());
  if (!layer.parameters.empty()) {
    all = configs::parse_yaml(layer.parameters, "");
    std::vector<std::string> names;
    for (const YamlNode& parameter : all.entries()) names.push_back(parameter.key());
    given.allow_keys(names);
  }
  for (const YamlNode& parameter : given.entries()) all.put(parameter.key(), parameter);
  for (const YamlNode& parameter : all.entries()) {
    if (!parameter.is_null() || layer.parameters.empty()) continue;
    throw InputError(fmt::format("it needs the parameter '{}'", parameter.key()));
  }
  return all;
}

void check_outputs(const Layer& layer, const LayerBuilder& builder,
                   const std::vector<ValueId>& outputs) {
  if (outputs.size() != layer.outputs.size()) {
    throw InputError(
        fmt::format("it declares {} outputs, but gave {}", layer.outputs.size(), outputs.size()));
  }
  const std::vector<TensorDesc> stated =
      layer.infer ? layer.infer(builder) : std::vector<TensorDesc>{};
  for (size_t i = 0; i < std::min(stated.size(), outputs.size()); ++i) {
    check_stated(layer.outputs[i], stated[i], builder.desc(outputs[i]));
  }
}

// An error that already names its node.
class NodeError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace

std::string plain_name(const std::string& input) {
  return input.ends_with('?') ? input.substr(0, input.size() - 1) : input;
}

void check_stated(const std::string& output, const TensorDesc& stated, const TensorDesc& made) {
  if (stated.shape == made.shape && stated.dtype == made.dtype) return;
  throw InputError(fmt::format("the output '{}' is declared {}, but the nodes give {}", output,
                               describe(stated), describe(made)));
}

std::optional<ValueId> LayerBuilder::find_input(const std::string& name) const {
  const auto found = inputs_.find(name);
  return found == inputs_.end() ? std::nullopt : std::optional(found->second);
}

ValueId LayerBuilder::input(const std::string& name) const {
  if (const std::optional<ValueId> found = find_input(name)) return *found;
  throw InputError(fmt::format("it needs the input '{}'", name));
}

void LayerBuilder::define(Layer layer) {
  defined_.push_back(std::make_shared<const Layer>(std::move(layer)));
}

const Layer* LayerBuilder::find(std::string_view name) const {
  for (const auto& layer : defined_) {
    if (equal_ignoring_case(layer->name, name)) return layer.get();
  }
  return parent_ ? parent_->find(name) : find_layer(name);
}

std::string LayerBuilder::node_name(const Operation& operation) {
  const std::string& stem = operation.name.empty() ? operation.op : operation.name;
  const int earlier = uses_of_name_[stem]++;
  return prefix_ + (earlier == 0 ? stem : fmt::format("{}_{}", stem, earlier));
}

std::vector<ValueId> LayerBuilder::add(const Operation& operation) {
  const std::string name = node_name(operation);
  try {
    const Layer* layer = find(operation.op);
    return layer ? add_layer(*layer, operation, name) : add_operator(operation, name);
  } catch (const NodeError& error) {
    if (!error.place().file.empty()) throw;
    throw NodeError(operation.place, error.cause());
  } catch (const InputError& error) {
    const Place& place = error.place().file.empty() ? operation.place : error.place();
    const std::string subject =
        operation.is_whole_graph ? operation.op : fmt::format("node '{}' ({})", name, operation.op);
    throw NodeError(place, subject + ": " + error.cause());
  }
}

std::vector<ValueId> LayerBuilder::add_operator(const Operation& operation,
                                                const std::string& name) {
  const std::shared_ptr<const kernels::Operator> op = find_node_operator(operation.op);
  if (!op) throw InputError(unknown_operator(operation.op));
  std::vector<std::string> names;
  for (const kernels::InputSpec& spec : op->inputs) {
    if (!spec.variadic) names.push_back(spec.name);
    for (size_t i = 0; spec.variadic && names.size() < operation.operands.size(); ++i) {
      names.push_back(spec.name + std::to_string(i));
    }
  }
  return graph_.add(op, {.name = name,
                         .inputs = by_name(operation, names),
                         .attrs = read_attrs(*op, operation.parameters),
                         .engine = operation.engine ? operation.engine : engine_});
}

std::vector<ValueId> LayerBuilder::add_layer(const Layer& layer, const Operation& operation,
                                             const std::string& name) {
  if (!limits::kNesting.allows(depth_ + 1)) {
    throw NodeError(operation.place, fmt::format("{}; does {} contain itself?",
                                                 limits::kNesting.refusal(), layer.name));
  }
  std::vector<std::string> names(layer.inputs.size());
  std::ranges::transform(layer.inputs, names.begin(), plain_name);
  LayerBuilder inner(graph_);
  inner.parent_ = this;
  inner.prefix_ = operation.is_whole_graph ? "" : name + "/";
  inner.depth_ = depth_ + 1;
  inner.engine_ = operation.engine ? operation.engine : engine_;
  inner.parameters_ = with_defaults(layer, operation.parameters);
  inner.inputs_ = by_name(operation, names);
  for (const auto& [input, id] : inner.inputs_) {
    if (std::ranges::count(names, input) > 0) continue;
    throw InputError(fmt::format("unknown input '{}'; {}", input, suggest(input, names)));
  }
  for (const std::string& input : layer.inputs) {
    if (!input.ends_with('?')) inner.input(input);
  }
  std::vector<ValueId> outputs = layer.build(inner);
  check_outputs(layer, inner, outputs);
  return outputs;
}

std::vector<ValueId> LayerBuilder::add(const std::string& op, const Operands& operands,
                                       std::string_view parameters, const std::string& name) {
  return add({.op = op,
              .name = name,
              .operands = operands,
              .parameters = configs::parse_yaml(parameters, "")});
}

ValueId LayerBuilder::emit(const std::string& op, const Operands& operands,
                           std::string_view parameters, const std::string& name) {
  return add(op, operands, parameters, name).at(0);
}

ValueId LayerBuilder::reshape(ValueId x, const Shape& shape) {
  return desc(x).shape == shape ? x : graph_.reshape(x, shape, node_name({.op = "Reshape"}));
}

void register_layer(Layer layer) {
  // A package may be what calls this, so the packages are not asked.
  const kernels::Operator* op = kernels::find_builtin_operator(layer.name);
  if ((op && !kernels::yields_its_name(*op)) || equal_ignoring_case(layer.name, "Reshape")) {
    throw InputError(fmt::format("a layer cannot be called '{}', as an operator is", layer.name));
  }
  const std::string key = to_lower(layer.name);
  layer_registry().insert_or_assign(key, std::move(layer));
}

bool may_name_a_layer(const std::string& name) {
  const std::shared_ptr<const kernels::Operator> op = find_node_operator(name);
  return !op || kernels::yields_its_name(*op);
}

const Layer* find_layer(std::string_view name) {
  const std::string key = to_lower(name);
  if (!layer_registry().contains(key) && may_name_a_layer(key)) packages::load_package_libraries();
  const auto found = layer_registry().find(key);
  return found == layer_registry().end() ? nullptr : &found->second;
}

std::vector<const Layer*> all_layers() {
  std::vector<const Layer*> layers;
  for (const auto& [name, layer] : layer_registry()) layers.push_back(&layer);
  return layers;
}

}  // namespace aicsim::host::graphs
