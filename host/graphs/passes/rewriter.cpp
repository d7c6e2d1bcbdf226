#include "host/graphs/passes/rewriter.h"

#include <algorithm>
#include <utility>

namespace aicsim::host::graphs {

Rewriter::Rewriter(const Graph& from, Convert convert) : from_(from), convert_(std::move(convert)) {
  graph.seed = from.seed;
  for (const ValueId id : from.inputs()) {
    const Value& input = from.value(id);
    set(id, graph.add_input(input.name, input.desc, input.data));
  }
}

ValueId Rewriter::get(ValueId old, Form form) {
  if (const auto found = counterparts_.find({old, form}); found != counterparts_.end()) {
    return found->second;
  }
  const Value& value = from_.value(old);
  const ValueId made =
      value.is_constant() && form == Form::Plain
          ? graph.add_constant(value.name, value.desc, value.data)
          : convert_(old, form == Form::Changed ? get(old) : counterparts_.at({old, Form::Changed}),
                     form);
  set(old, made, form);
  return made;
}

void Rewriter::set(ValueId old, ValueId now, Form form) {
  counterparts_[{old, form}] = now;
  graph.value(now).origin = from_.value(old).origin;
  graph.value(now).name = from_.value(old).name;
}

Inputs Rewriter::plain_inputs(const Node& node) {
  Inputs inputs;
  for (const auto& [name, id] : node.inputs) inputs[name] = get(id);
  return inputs;
}

void Rewriter::copy(const Node& node) {
  Node twin = node;
  twin.inputs = plain_inputs(node);
  std::vector<Value> outputs;
  outputs.reserve(node.outputs.size());
  for (const ValueId id : node.outputs) outputs.push_back(from_.value(id));
  const std::vector<ValueId> made = graph.append(std::move(twin), outputs);
  for (size_t i = 0; i < made.size(); ++i) set(node.outputs[i], made[i]);
}

std::vector<ValueId> Rewriter::vary(const Node& node, Inputs inputs, Attrs changed) {
  changed.merge(given_attrs(node));
  // A view that has been dropped may have been what took an input's format away.
  std::map<ValueId, std::optional<kernels::Format>> formats;
  for (const auto& [name, seen] : node.call.inputs) {
    kernels::TensorDesc& desc = graph.value(inputs.at(name)).desc;
    if (!seen.format && desc.format == kernels::Format::NCHW) {
      formats[inputs.at(name)] = std::exchange(desc.format, std::nullopt);
    }
  }
  std::vector<ValueId> outputs = graph.add(node.op, {.name = node.name,
                                                     .inputs = std::move(inputs),
                                                     .attrs = std::move(changed),
                                                     .engine = node.engine});
  graph.node(graph.nodes().size() - 1).sources = node.sources;
  for (const auto& [id, format] : formats) graph.value(id).desc.format = format;
  return outputs;
}

ValueId Rewriter::insert(NodeSpec spec, std::vector<size_t> sources) {
  const ValueId output = graph.add(std::move(spec)).front();
  graph.node(graph.nodes().size() - 1).sources = std::move(sources);
  return output;
}

Graph Rewriter::finish() {
  for (const Output& output : from_.outputs()) graph.add_output(output.name, get(output.value));
  return std::move(graph);
}

Readers::Readers(const Graph& graph)
    : nodes_(graph.values().size()), is_output_(graph.values().size()) {
  for (size_t index = 0; index < graph.nodes().size(); ++index) {
    for (const auto& [name, id] : graph.nodes()[index].inputs) {
      if (nodes_[id].empty() || nodes_[id].back() != index) nodes_[id].push_back(index);
    }
  }
  for (const Output& output : graph.outputs()) is_output_[output.value] = true;
}

std::optional<size_t> Readers::only(ValueId value) const {
  if (is_output(value) || nodes(value).size() != 1) return std::nullopt;
  return nodes(value).front();
}

bool Readers::reads_only_first(const Node& node) const {
  return std::none_of(node.outputs.begin() + 1, node.outputs.end(),
                      [&](ValueId id) { return is_read(id); });
}

Attrs given_attrs(const Node& node) {
  Attrs attrs = node.call.attrs;
  for (const std::string& name : node.call.defaulted_attrs) attrs.erase(name);
  return attrs;
}

bool is_for_ai_core(const Graph& graph, const Node& node) {
  return node.engine != kernels::Engine::AiCpu && !why_not_ai_core(*node.op, node.call) &&
         node.call.values.empty() && graph.desc(node.outputs.front()).elements() > 0;
}

Role role_of(const Graph& graph, const Node& node, const configs::Chip& chip) {
  // A fused kernel names its steps, so it would find whichever operator is registered.
  if (!is_for_ai_core(graph, node) || kernels::find_operator(node.op->name) != node.op.get()) {
    return Role::None;
  }
  try {
    return kernels::ops::fused::role_of(*node.op, node.call, chip);
  } catch (const InputError&) {
    return Role::None;  // compiling it will say why
  }
}

std::optional<std::vector<kernels::TensorDesc>> try_inputs(
    const Node& node, const std::map<std::string, kernels::TensorDesc>& changed) {
  kernels::OpCall call{node.call.inputs, given_attrs(node)};
  for (const auto& [name, desc] : changed) call.inputs[name] = desc;
  try {
    std::vector<kernels::TensorDesc> outputs = prepare_call(*node.op, call);
    if (node.is_view() || !why_not_ai_core(*node.op, call)) return outputs;
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace aicsim::host::graphs
