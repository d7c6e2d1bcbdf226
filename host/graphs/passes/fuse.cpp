#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/graphs/passes/passes.h"
#include "host/graphs/passes/rewriter.h"
#include "host/tensors/tensor.h"

namespace aicsim::host::graphs {
namespace {

// More would leave the unified buffer little room for each operand's tiles.
constexpr size_t kMostFusedNodes = 16;

// Only its last node's result is read from outside, so it can run in that node's place.
struct Group {
  std::vector<size_t> members;  // the last first
  bool has_product = false;
};

// The last bit of a fused operand could tip such a node the other way, and then no check of the
// kernel's result against its inputs could tell rounding from a fault.
bool is_discontinuous(const Graph& graph, const Node& node) {
  constexpr std::array kJumps{"Ceil", "Floor", "FloorDiv", "FloorMod", "Mod", "Round", "Sign"};
  const bool reads_floats = std::ranges::any_of(
      node.call.inputs, [](const auto& input) { return is_float(input.second.dtype); });
  return reads_floats && (!is_float(graph.desc(node.outputs.front()).dtype) ||
                          std::ranges::count(kJumps, node.op->name) > 0);
}

// From the last node back, each joins the group that has all its readers. Indexed by last node.
std::map<size_t, Group> find_groups(const Graph& graph, const configs::Chip& chip) {
  const Readers readers(graph);
  std::map<size_t, Group> groups;
  std::vector<std::optional<size_t>> open_to(graph.nodes().size());  // what its operands may join
  for (size_t index = graph.nodes().size(); index-- > 0;) {
    const Node& node = graph.nodes()[index];
    const ValueId y = node.outputs.front();
    const Role role = role_of(graph, node, chip);
    const std::vector<size_t>& next = readers.nodes(y);
    size_t last = next.empty() || readers.is_output(y) ? index : open_to[next[0]].value_or(index);
    if (last != index) {
      const Group& group = groups[last];
      const bool joins =
          (role == Role::Elementwise || (role == Role::Product && !group.has_product)) &&
          group.members.size() < kMostFusedNodes &&
          graph.desc(y).shape == graph.desc(graph.nodes()[last].outputs.front()).shape &&
          std::ranges::all_of(next, [&](size_t reader) { return open_to[reader] == last; });
      if (!joins) last = index;
    }
    groups[last].members.push_back(index);
    groups[last].has_product = groups[last].has_product || role == Role::Product;
    if (role == Role::Elementwise && !is_discontinuous(graph, node)) open_to[index] = last;
  }
  return groups;
}

// Its inputs and its output are still those of `graph`.
Node fused_node(const Graph& graph, const std::vector<size_t>& members) {
  Node fused{.op = find_node_operator("Fused"), .engine = kernels::Engine::AiCore};
  std::map<ValueId, std::string> names;
  std::vector<std::string> steps;
  for (const size_t index : members) {
    const Node& node = graph.nodes()[index];
    std::map<std::string, std::string> operands;
    for (const std::string& input : node.input_names()) {
      const ValueId id = node.inputs.at(input);
      const auto [entry, is_new] = names.try_emplace(id, fmt::format("x{}", fused.inputs.size()));
      operands[input] = entry->second;
      if (!is_new) continue;
      fused.inputs[entry->second] = id;
      fused.call.inputs[entry->second] = node.call.input(input);
    }
    names[node.outputs.front()] = fmt::format("t{}", steps.size());
    steps.push_back(kernels::ops::fused::step_text(*node.op, node.call, operands));
    if (fused.sources.empty()) fused.name = node.name;
    for (const size_t source : node.sources) {
      if (std::ranges::count(fused.sources, source) == 0) fused.sources.push_back(source);
    }
    fused.outputs = node.outputs;
  }
  fused.call.attrs["steps"] = steps;
  return fused;
}

}  // namespace

Graph fuse(const Graph& graph, const PassContext& context) {
  Rewriter rewriter(graph);
  for (auto& [last, group] : find_groups(graph, context.chip)) {
    std::ranges::reverse(group.members);
    if (group.members.size() > 1) {
      const Node fused = fused_node(graph, group.members);
      if (context.compiles(fused)) {
        rewriter.copy(fused);
        continue;
      }
    }
    for (const size_t index : group.members) rewriter.copy(graph.nodes()[index]);
  }
  return rewriter.finish();
}

}  // namespace aicsim::host::graphs
