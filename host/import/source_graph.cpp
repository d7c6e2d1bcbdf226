// The order of a source graph's nodes, and which of them matter.
#include <algorithm>
#include <set>

#include "host/import/lowering/algebra.h"
#include "host/import/source.h"

namespace aicsim::host::importer {
namespace {

using Producers = std::map<std::string, size_t>;

Producers producers_in(const SourceGraph& graph) {
  Producers producers;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::string& output : graph.nodes[index].outputs) {
      if (output.empty() || producers.emplace(output, index).second) continue;
      refuse("two nodes make the tensor '{}'", output);
    }
  }
  return producers;
}

std::set<std::string_view> supplied_to(const SourceGraph& graph) {
  std::set<std::string_view> names;
  for (const auto& [name, weight] : graph.weights) names.insert(name);
  for (const SourceInput& input : graph.inputs) names.insert(input.name);
  return names;
}

struct Visit {
  size_t node = 0;
  std::vector<std::string> unread;
};

[[noreturn]] void refuse_cycle(const SourceGraph& graph, const std::vector<Visit>& path,
                               size_t again) {
  std::vector<std::string> names{graph.nodes[again].name};
  bool is_loop = false;
  for (auto visit = path.rbegin(); visit != path.rend(); ++visit) {
    names.push_back(graph.nodes[visit->node].name);
    is_loop = is_loop || graph.nodes[visit->node].type == "NextIteration";
    if (visit->node == again) break;
  }
  refuse("the graph has a cycle: '{}'{}", fmt::join(names, "' > '"),
         is_loop ? "; TensorFlow's while loops are not supported" : "");
}

}  // namespace

std::string without_output_zero(std::string tensor) {
  if (tensor.ends_with(":0")) tensor.resize(tensor.size() - 2);
  return tensor;
}

std::vector<std::string> tensors_read_by(const SourceNode& node) {
  std::vector<std::string> tensors = node.inputs;
  for (const auto& [name, attr] : node.attrs) {
    const auto* nested = std::get_if<std::shared_ptr<const SourceGraph>>(&attr);
    if (nested == nullptr) continue;
    const Producers own = producers_in(**nested);
    const std::set<std::string_view> supplied = supplied_to(**nested);
    std::vector<std::string> read = (*nested)->outputs;
    for (const SourceNode& inner : (*nested)->nodes) {
      std::ranges::move(tensors_read_by(inner), std::back_inserter(read));
    }
    for (const std::string& tensor : read) {
      if (!own.contains(tensor) && !supplied.contains(tensor)) tensors.push_back(tensor);
    }
  }
  std::erase(tensors, "");
  return tensors;
}

void sort_nodes(SourceGraph& graph, bool is_nested) {
  enum class State : uint8_t { Unseen, Open, Placed };
  const Producers producers = producers_in(graph);
  const std::set<std::string_view> supplied = supplied_to(graph);
  std::vector<State> states(graph.nodes.size(), State::Unseen);
  std::vector<size_t> order;
  std::vector<Visit> path;  // not recursion, since a graph may be very deep
  const auto open = [&](size_t node) {
    if (states[node] == State::Open) refuse_cycle(graph, path, node);
    if (states[node] == State::Placed) return;
    states[node] = State::Open;
    path.push_back({node, tensors_read_by(graph.nodes[node])});
  };
  for (size_t root = 0; root < graph.nodes.size(); ++root) {
    for (open(root); !path.empty();) {
      Visit& visit = path.back();
      if (visit.unread.empty()) {
        states[visit.node] = State::Placed;
        order.push_back(visit.node);
        path.pop_back();
        continue;
      }
      const std::string tensor = std::move(visit.unread.back());
      visit.unread.pop_back();
      if (producers.contains(tensor)) {
        open(producers.at(tensor));
      } else if (!is_nested && !supplied.contains(tensor)) {
        refuse("the node '{}' reads '{}', which nothing makes", graph.nodes[visit.node].name,
               tensor);
      }
    }
  }
  std::vector<SourceNode> sorted;
  sorted.reserve(order.size());
  for (const size_t index : order) sorted.push_back(std::move(graph.nodes[index]));
  graph.nodes = std::move(sorted);
}

void keep_only_needed(SourceGraph& graph) {
  const Producers producers = producers_in(graph);
  std::set<std::string> needed;
  for (std::vector<std::string> open = graph.outputs; !open.empty();) {
    const std::string tensor = std::move(open.back());
    open.pop_back();
    if (!needed.insert(tensor).second || !producers.contains(tensor)) continue;
    std::ranges::move(tensors_read_by(graph.nodes[producers.at(tensor)]), std::back_inserter(open));
  }
  const auto is_needed = [&](const std::string& tensor) { return needed.contains(tensor); };
  std::erase_if(graph.nodes, [&](const SourceNode& node) {
    return std::ranges::none_of(node.outputs, is_needed);
  });
  std::erase_if(graph.inputs, [&](const SourceInput& input) { return !is_needed(input.name); });
}

}  // namespace aicsim::host::importer
