#include "host/graphs/evaluate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "host/tensors/convert.h"

namespace aicsim::host::graphs {
namespace {

template <typename Wide>
void round_in_place(DType dtype, std::vector<Wide>& values) {
  std::array<std::byte, kPieceElements * sizeof(Wide)> packed{};
  for (size_t at = 0; at < values.size(); at += kPieceElements) {
    const std::span piece(&values[at], std::min(kPieceElements, values.size() - at));
    narrow(dtype, std::span<const Wide>(piece), packed.data());
    widen(dtype, packed.data(), piece);
  }
}

std::vector<kernels::WideTensor> run_reference(const Graph& graph, const Node& node,
                                               const kernels::WideTensors& inputs) {
  const auto is_empty = [&](ValueId id) { return graph.desc(id).elements() == 0; };
  if (std::ranges::all_of(node.outputs, is_empty)) {
    return std::vector<kernels::WideTensor>(node.outputs.size());
  }
  std::vector<kernels::WideTensor> results;
  try {
    for (const auto& [name, values] : inputs) check_indices(*node.op, node.call, name, values);
    if (has_reference(node)) results = node.op->reference(node.call, inputs);
  } catch (const InputError& error) {
    fail_at_node(node, error.cause());
  }
  if (!results.empty()) return results;
  throw NoReference(fmt::format("node '{}' ({}) has no reference to work its values out with",
                                node.name, node.op->name));
}

}  // namespace

kernels::WideTensor widen_data(const TensorDesc& desc, const Data& data) {
  return widen({desc, *data});
}

bool has_reference(const Node& node) { return static_cast<bool>(node.op->reference); }

void fail_at_node(const Node& node, const std::string& cause) {
  throw InputError(fmt::format("node '{}' ({}): {}", node.name, node.op->name, cause));
}

std::vector<size_t> nodes_behind(const Graph& graph, const std::vector<ValueId>& wanted,
                                 const Known& known) {
  std::set<size_t> found;
  for (std::vector<ValueId> open = wanted; !open.empty();) {
    const ValueId id = open.back();
    open.pop_back();
    const std::optional<size_t> producer = graph.value(id).producer;
    if (!producer || known.contains(id) || !found.insert(*producer).second) continue;
    for (const auto& [name, input] : graph.nodes()[*producer].inputs) open.push_back(input);
  }
  return {found.begin(), found.end()};
}

std::vector<kernels::WideTensor> evaluate(const Graph& graph, const std::vector<ValueId>& wanted,
                                          Known known, const Narrowings& narrowings) {
  const std::vector<size_t> order = nodes_behind(graph, wanted, known);
  std::map<ValueId, size_t> reads_left;
  for (const ValueId id : wanted) ++reads_left[id];
  for (const size_t index : order) {
    for (const auto& [name, input] : graph.nodes()[index].inputs) ++reads_left[input];
  }
  const auto take = [&](ValueId id) {
    const auto found = known.find(id);
    if (found == known.end()) {
      const Value& value = graph.value(id);
      if (!value.data) throw std::logic_error("nothing gives the value of " + value.name);
      return widen_data(value.desc, value.data);
    }
    return --reads_left[id] > 0 ? found->second : std::move(known.extract(found).mapped());
  };

  for (const size_t index : order) {
    const Node& node = graph.nodes()[index];
    const auto is_narrowed = [&](ValueId id) {
      return narrowings.contains(index) && narrowings.at(index).contains(id);
    };
    kernels::WideTensors inputs;
    for (const auto& [name, input] : node.inputs) {
      inputs[name] = take(input);
      if (is_narrowed(input)) round_in_place(DType::Float16, inputs[name].reals);
    }
    std::vector<kernels::WideTensor> results = run_reference(graph, node, inputs);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const ValueId id = node.outputs[i];
      if (!reads_left.contains(id)) continue;
      round_in_place(is_narrowed(id) ? DType::Float16 : graph.desc(id).dtype, results.at(i).reals);
      round_in_place(graph.desc(id).dtype, results.at(i).integers);
      known.try_emplace(id, std::move(results[i]));
    }
  }
  std::vector<kernels::WideTensor> results;
  results.reserve(wanted.size());
  for (const ValueId id : wanted) results.push_back(take(id));
  return results;
}

}  // namespace aicsim::host::graphs
