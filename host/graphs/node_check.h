// Checks each node of a compiled graph against the model's nodes that it stands for.
//
// The reference starts from what the chip gave the node, so an error does not travel: the tolerance
// is an operator's however deep the network is, and the first node that fails is the one at fault.
// It runs on the model as it was read, and so also checks what the compiler folded and fused.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "host/graphs/compile.h"
#include "host/tensors/compare.h"

namespace aicsim::host::graphs {

struct NodeCheck {
  ValueId value = 0;  // of the model: the node's output that fared worst
  Comparison comparison;
  bool overflows = false;  // in float16, where the model's own type would not
};

class NodeChecker {
 public:
  using Bytes = std::span<const std::byte>;

  NodeChecker(const CompiledNetwork& network, std::optional<double> tolerance);

  // Once the node has ended, with the device's bytes of each value. Nothing if it has no reference.
  std::optional<NodeCheck> check_node(size_t index, const std::function<Bytes(ValueId)>& bytes_of);
  // What the host received. If that is what its node wrote, this is that node's comparison.
  std::optional<Comparison> check_output(size_t index, Bytes received);

 private:
  // The model's values that a compiled one was computed from, or is, as the chip had them.
  using Frontier = std::map<ValueId, std::shared_ptr<const kernels::WideTensor>>;

  ValueId viewed(ValueId id) const;
  Frontier take(ValueId id);
  std::optional<std::vector<kernels::WideTensor>> expected(const std::vector<ValueId>& origins,
                                                           const Frontier& frontier,
                                                           const Narrowings& narrowings) const;
  double tolerance_of(const Node& node) const;
  bool overflows(const Node& node, ValueId output, const Frontier& inputs) const;

  const CompiledNetwork& network_;
  const Graph& model_;
  const Graph& graph_;
  std::optional<double> tolerance_;
  std::vector<size_t> reads_left_;  // by value, counting those of its views
  std::map<ValueId, Frontier> frontiers_;
  std::map<ValueId, std::optional<Comparison>> comparisons_;  // of values that are still to be read
};

// For an output against what the user expects of the whole network. Rounding errors add up as a
// random walk, so it is the coarsest type's tolerance times the root of the nodes on the longest
// way.
double end_to_end_tolerance(const CompiledNetwork& network, size_t output);

}  // namespace aicsim::host::graphs
