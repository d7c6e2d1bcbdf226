#include "host/graphs/node_check.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "host/graphs/evaluate.h"
#include "host/tensors/convert.h"

namespace aicsim::host::graphs {
namespace {

// The elements of a map in NC1HWC0, in NCHW and without the padding.
std::vector<std::byte> without_blocks(const TensorView& blocked, const Shape& nchw) {
  const int64_t size = bytes_of(blocked.desc.dtype);
  const int64_t blocks = blocked.desc.shape[1];
  const int64_t c0 = blocked.desc.shape[4];
  const int64_t pixels = nchw[2] * nchw[3];
  std::vector<std::byte> plain(kernels::element_count(nchw) * size);
  std::byte* to = plain.data();
  for (int64_t n = 0; n < nchw[0]; ++n) {
    for (int64_t c = 0; c < nchw[1]; ++c) {
      const std::byte* from = &blocked.bytes[((n * blocks + c / c0) * pixels * c0 + c % c0) * size];
      for (int64_t pixel = 0; pixel < pixels; ++pixel, to += size) {
        std::memcpy(to, from + pixel * c0 * size, size);
      }
    }
  }
  return plain;
}

bool is_all_finite(const kernels::WideTensor& tensor) {
  return std::ranges::all_of(tensor.reals, [](double x) { return std::isfinite(x); });
}

bool is_narrowed(const CompiledNetwork& network, const Node& node) {
  return std::ranges::any_of(node.sources,
                             [&](size_t source) { return network.narrowings.contains(source); });
}

// Of the types that it reads, writes, or holds between the steps that it fuses.
double coarsest_tolerance(const CompiledNetwork& network, const Node& node) {
  double coarsest = is_narrowed(network, node) ? default_tolerance(DType::Float16) : 0;
  for (const size_t source : node.sources) {
    const ValueId result = network.model.nodes()[source].outputs.front();
    coarsest = std::max(coarsest, default_tolerance(network.model.desc(result).dtype));
  }
  for (const auto& [name, desc] : node.call.inputs) {
    coarsest = std::max(coarsest, default_tolerance(desc.dtype));
  }
  for (const ValueId id : node.outputs) {
    coarsest = std::max(coarsest, default_tolerance(network.graph.desc(id).dtype));
  }
  return coarsest;
}

bool is_worse(const Comparison& a, const Comparison& b) {
  return std::pair(a.mismatches > 0, a.max_scaled_error) >
         std::pair(b.mismatches > 0, b.max_scaled_error);
}

}  // namespace

NodeChecker::NodeChecker(const CompiledNetwork& network, std::optional<double> tolerance)
    : network_(network),
      model_(network.model),
      graph_(network.graph),
      tolerance_(tolerance),
      reads_left_(graph_.values().size()) {
  for (const Node& node : graph_.nodes()) {
    for (const auto& [name, id] : node.inputs) reads_left_[viewed(id)] += node.is_view() ? 0 : 1;
  }
  for (const Output& output : graph_.outputs()) ++reads_left_[viewed(output.value)];
}

ValueId NodeChecker::viewed(ValueId id) const {
  for (;;) {
    const std::optional<size_t> producer = graph_.value(id).producer;
    if (!producer || !graph_.nodes()[*producer].is_view()) return id;
    id = graph_.nodes()[*producer].inputs.at("x");
  }
}

// An input or a constant has none: the model has its values.
NodeChecker::Frontier NodeChecker::take(ValueId id) {
  id = viewed(id);
  Frontier frontier = frontiers_[id];
  if (--reads_left_[id] == 0) {
    frontiers_.erase(id);
    comparisons_.erase(id);
  }
  return frontier;
}

std::optional<std::vector<kernels::WideTensor>> NodeChecker::expected(
    const std::vector<ValueId>& origins, const Frontier& frontier,
    const Narrowings& narrowings) const {
  Known known;
  for (const auto& [origin, values] : frontier) known[origin] = *values;
  try {
    return evaluate(model_, origins, std::move(known), narrowings);
  } catch (const NoReference&) {
    return std::nullopt;
  }
}

// An operator's for each node that it stands for, and one more if they have been narrowed.
double NodeChecker::tolerance_of(const Node& node) const {
  const size_t roundings = node.sources.size() + (is_narrowed(network_, node) ? 1 : 0);
  return tolerance_.value_or(coarsest_tolerance(network_, node) *
                             static_cast<double>(std::max<size_t>(roundings, 1)));
}

// Whether the model's own types would have kept its result finite.
bool NodeChecker::overflows(const Node& node, ValueId output, const Frontier& inputs) const {
  const ValueId origin = graph_.value(output).origin.value();
  if (!is_narrowed(network_, node) && graph_.desc(output).dtype == model_.desc(origin).dtype)
    return false;
  if (is_all_finite(*frontiers_.at(output).at(origin))) return false;
  return is_all_finite(expected({origin}, inputs, {}).value().front());
}

std::optional<NodeCheck> NodeChecker::check_node(size_t index,
                                                 const std::function<Bytes(ValueId)>& bytes_of) {
  const Node& node = graph_.nodes()[index];
  Frontier frontier;
  for (const auto& [name, id] : node.inputs) frontier.merge(take(id));
  std::vector<ValueId> outputs;
  std::vector<ValueId> origins;
  for (const ValueId id : node.outputs) {
    if (reads_left_[id] == 0) continue;
    if (const std::optional<ValueId> origin = graph_.value(id).origin) {
      outputs.push_back(id);
      origins.push_back(*origin);
    } else {
      frontiers_[id] = frontier;  // the node that finishes the model's value is checked for it
    }
  }
  const auto reference = expected(origins, frontier, network_.narrowings);

  std::optional<NodeCheck> worst;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorDesc& own = model_.desc(origins[i]);
    TensorView got{graph_.desc(outputs[i]), bytes_of(outputs[i])};
    std::vector<std::byte> plain;
    if (got.desc.shape.size() != own.shape.size()) {
      plain = without_blocks(got, own.shape);
      got = {{got.desc.dtype, own.shape}, plain};
    }
    const auto values = std::make_shared<const kernels::WideTensor>(widen(got));
    frontiers_[outputs[i]] = {{origins[i], values}};
    comparisons_[outputs[i]].reset();
    if (!reference) continue;
    const NodeCheck check{origins[i], compare(got, (*reference)[i], tolerance_of(node)),
                          overflows(node, outputs[i], frontier)};
    comparisons_[outputs[i]] = check.comparison;
    if (!worst || is_worse(check.comparison, worst->comparison)) worst = check;
  }
  return worst;
}

std::optional<Comparison> NodeChecker::check_output(size_t index, Bytes received) {
  const ValueId id = graph_.outputs()[index].value;
  const bool has_node = comparisons_.contains(viewed(id));
  const std::optional<Comparison> made = has_node ? comparisons_[viewed(id)] : std::nullopt;
  const auto reference = expected({model_.outputs()[index].value}, take(id), {});
  if (!reference) return std::nullopt;
  const Comparison copied = compare({graph_.desc(id), received}, reference->front(), 0);
  return copied.passed() && has_node ? made : copied;
}

double end_to_end_tolerance(const CompiledNetwork& network, size_t output) {
  const Graph& graph = network.graph;
  const ValueId last = graph.outputs()[output].value;
  std::vector<size_t> depths(graph.values().size());
  double coarsest = default_tolerance(graph.desc(last).dtype);
  for (const size_t index : nodes_behind(graph, {last})) {
    const Node& node = graph.nodes()[index];
    size_t depth = 0;
    for (const auto& [name, id] : node.inputs) depth = std::max(depth, depths[id]);
    for (const ValueId id : node.outputs)
      depths[id] = depth + (node.is_view() ? 0 : node.sources.size());
    coarsest = std::max(coarsest, coarsest_tolerance(network, node));
  }
  return coarsest * std::sqrt(static_cast<double>(std::max<size_t>(depths[last], 1)));
}

}  // namespace aicsim::host::graphs
