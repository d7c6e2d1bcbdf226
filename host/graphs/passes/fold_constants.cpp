#include <algorithm>

#include "host/graphs/evaluate.h"
#include "host/graphs/passes/passes.h"
#include "host/graphs/passes/rewriter.h"
#include "host/tensors/tensor.h"

namespace aicsim::host::graphs {
namespace {

// The model as the passes see it, each value its own origin. The ids stay as they are.
Graph annotated(const Graph& model, const std::set<std::string>& weights) {
  Graph graph;
  graph.seed = model.seed;
  for (ValueId id = 0; id < model.values().size(); id = graph.values().size()) {
    const Value& value = model.value(id);
    if (value.producer) {
      Node node = model.nodes()[*value.producer];
      node.sources = {*value.producer};
      const auto first = model.values().begin() + static_cast<ptrdiff_t>(id);
      const std::vector<Value> outputs(first, first + std::ssize(node.outputs));
      graph.append(std::move(node), outputs);
    } else if (value.is_input() && !weights.contains(value.name)) {
      graph.add_input(value.name, value.desc, value.data);
    } else {
      graph.add_constant(value.name, value.desc, value.data);
    }
  }
  for (ValueId id = 0; id < graph.values().size(); ++id) graph.value(id).origin = id;
  for (const Output& output : model.outputs()) graph.add_output(output.name, output.value);
  return graph;
}

// False if the node has no reference.
bool fold_node(const Graph& graph, const Node& node, Rewriter& rewriter) {
  Known known;
  for (const auto& [name, id] : node.inputs) {
    const Value& input = rewriter.graph.value(rewriter.get(id));
    if (node.is_view()) {
      const ValueId view = node.outputs.front();
      rewriter.set(view, rewriter.graph.add_constant({}, graph.desc(view), input.data));
      return true;
    }
    known[id] = widen_data(input.desc, input.data);
  }
  std::vector<kernels::WideTensor> results;
  try {
    results = evaluate(graph, node.outputs, std::move(known));
  } catch (const NoReference&) {
    return false;
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const ValueId id = node.outputs[i];
    rewriter.set(id, rewriter.graph.add_constant({}, graph.desc(id), results[i]));
  }
  return true;
}

}  // namespace

Graph fold_constants(const Graph& model, const std::set<std::string>& weights) {
  const Graph graph = annotated(model, weights);
  std::vector<ValueId> outputs;
  std::vector<ValueId> constant_outputs;
  for (const Output& output : graph.outputs()) {
    outputs.push_back(output.value);
    if (!graph.value(output.value).varies) constant_outputs.push_back(output.value);
  }
  const std::vector<size_t> for_chip = nodes_behind(graph, constant_outputs);

  Rewriter rewriter(graph);
  const auto is_known = [&](const auto& input) {
    return rewriter.graph.value(rewriter.get(input.second)).is_constant();
  };
  for (const size_t index : nodes_behind(graph, outputs)) {
    const Node& node = graph.nodes()[index];
    const bool may_fold =
        std::ranges::all_of(node.inputs, is_known) && !std::ranges::binary_search(for_chip, index);
    if (!may_fold || !fold_node(graph, node, rewriter)) rewriter.copy(node);
  }
  return rewriter.finish();
}

Graph merge_views(const Graph& graph, const PassContext& /*context*/) {
  const Readers readers(graph);
  const auto is_view = [&](size_t index) { return graph.nodes()[index].is_view(); };
  Rewriter rewriter(graph);
  std::map<ValueId, ValueId> viewed;  // the value that has a view's bytes
  for (const Node& node : graph.nodes()) {
    if (!node.is_view()) {
      rewriter.copy(node);
      continue;
    }
    const ValueId x = node.inputs.at("x");
    const ValueId y = node.outputs.front();
    const ValueId root = viewed[y] = viewed.contains(x) ? viewed[x] : x;
    if (!readers.is_output(y) && std::ranges::all_of(readers.nodes(y), is_view)) continue;
    const TensorDesc& held = graph.desc(root);
    const bool is_plain = held.format.value_or(kernels::Format::NCHW) == kernels::Format::NCHW;
    if (is_plain && held.shape == graph.desc(y).shape) {
      rewriter.alias(y, rewriter.get(root));
    } else {
      rewriter.set(y, rewriter.vary(node, {{"x", rewriter.get(root)}}).front());
    }
  }
  return rewriter.finish();
}

}  // namespace aicsim::host::graphs
