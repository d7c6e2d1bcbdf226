// Finds the name scopes of a graph, and replaces those that a fusion matches.
#include <algorithm>
#include <set>

#include "host/import/allowance.h"
#include "host/import/registry.h"
#include "host/import/source.h"
#include "host/tensors/convert.h"
#include "isa/support/limits.h"

namespace aicsim::host::importer {
namespace {

class ScopeFinder {
 public:
  explicit ScopeFinder(const SourceGraph& graph) {
    for (const SourceNode& node : graph.nodes) {
      int depth = 0;
      for (size_t end = node.name.find('/', 1); end != std::string::npos;
           end = node.name.find('/', end + 1)) {
        if (!limits::kNesting.allows(++depth)) break;  // deeper scopes are not offered
        members_[node.name.substr(0, end)].push_back(&node);
      }
      for (const std::string& output : node.outputs) producers_[output] = &node;
      for (const std::string& input : tensors_read_by(node)) readers_[input].push_back(node.name);
    }
    for (const std::string& output : graph.outputs) readers_[output].emplace_back();
  }

  // Each comes before the scopes around it.
  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (auto scope = members_.rbegin(); scope != members_.rend(); ++scope)
      all.push_back(scope->first);
    return all;
  }

  Scope scope(const std::string& name) const {
    Scope scope{.name = name};
    if (members_.contains(name)) scope.nodes = members_.at(name);
    scope.producer = [this](const std::string& tensor) {
      return producers_.contains(tensor) ? producers_.at(tensor) : nullptr;
    };
    const auto is_outside = [&](const std::string& node) { return !node.starts_with(name + "/"); };
    std::set<std::string> seen;
    for (const SourceNode* node : scope.nodes) {
      for (const std::string& input : tensors_read_by(*node)) {
        const SourceNode* source = scope.producer(input);
        if (source != nullptr && !is_outside(source->name)) continue;
        if (seen.insert(input).second) scope.inputs.push_back(input);
      }
      for (const std::string& output : node->outputs) {
        if (readers_.contains(output) && std::ranges::any_of(readers_.at(output), is_outside)) {
          scope.outputs.push_back(output);
        }
      }
    }
    return scope;
  }

 private:
  std::map<std::string, std::vector<const SourceNode*>> members_;
  std::map<std::string, const SourceNode*> producers_;
  std::map<std::string, std::vector<std::string>> readers_;  // by node; "" is the model's user
};

std::optional<SourceNode> fused_node(const Scope& scope, Framework framework) {
  for (size_t i = all_scope_fusions().size(); i-- > 0;) {
    const ScopeFusion fusion = all_scope_fusions()[i];
    std::optional<SourceNode> node =
        fusion.framework == framework ? fusion.fuse(scope) : std::nullopt;
    if (!node) continue;
    if (node->name.empty()) node->name = scope.name;
    if (node->outputs.empty()) node->outputs = scope.outputs;
    return node;
  }
  return std::nullopt;
}

// Nodes of the scope stay if something still needs them, such as a constant that `fused` reads.
void replace_scope(SourceGraph& graph, const std::string& scope, SourceNode fused) {
  const auto is_member = [&](const SourceNode& node) { return node.name.starts_with(scope + "/"); };
  std::set<std::string> needed(graph.outputs.begin(), graph.outputs.end());
  needed.insert(fused.inputs.begin(), fused.inputs.end());
  std::vector<SourceNode> kept;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    for (std::string& output : node->outputs) {
      if (std::ranges::count(fused.outputs, output) > 0) output.clear();
    }
    const auto is_needed = [&](const std::string& tensor) {
      return !tensor.empty() && needed.contains(tensor);
    };
    if (is_member(*node) && std::ranges::none_of(node->outputs, is_needed)) continue;
    for (const std::string& input : tensors_read_by(*node)) needed.insert(input);
    kept.push_back(std::move(*node));
  }
  std::ranges::reverse(kept);
  kept.push_back(std::move(fused));
  graph.nodes = std::move(kept);
  sort_nodes(graph);
}

}  // namespace

int64_t Scope::count(const std::string& type) const {
  return std::ranges::count(nodes, type, &SourceNode::type);
}

std::optional<Reals> Scope::constant(const std::string& tensor) const {
  const SourceNode* node = producer(tensor);
  while (node != nullptr && node->type == "Identity" && !node->inputs.empty()) {
    node = producer(node->inputs.front());
  }
  if (node == nullptr || (node->type != "Const" && node->type != "Constant")) return std::nullopt;
  const auto* value =
      node->has("value") ? std::get_if<Constant>(&node->attrs.at("value")) : nullptr;
  if (value == nullptr) return std::nullopt;
  Allowance::require_entries(static_cast<double>(value->desc.elements()));
  kernels::WideTensor wide = widen({value->desc, *value->bytes});
  wide.reals.insert(wide.reals.end(), wide.integers.begin(), wide.integers.end());
  return wide.reals;
}

void fuse_scopes(SourceGraph& graph, Framework framework) {
  if (std::ranges::count(all_scope_fusions(), framework, &ScopeFusion::framework) == 0) return;
  ScopeFinder finder(graph);
  for (const std::string& name : finder.names()) {
    std::optional<SourceNode> fused = fused_node(finder.scope(name), framework);
    if (!fused) continue;
    replace_scope(graph, name, std::move(*fused));
    finder = ScopeFinder(graph);
  }
}

}  // namespace aicsim::host::importer
