// Decides which nodes change to another type or layout, so that the conversions between those that
// do and those that do not cost the least. It is a minimum cut, and so exact.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "host/graphs/graph.h"

namespace aicsim::host::graphs {

struct Change {
  enum class Need : uint8_t { Never, Free, Always };
  Need need = Need::Never;
  // Those that would change with the node. The others are as the graph's inputs and outputs are.
  std::set<std::string> inputs;
  std::set<ValueId> outputs;
};

// `changes` has an entry for each node, and so has the result. A value costs `cost` once if some
// who write or read it change and others do not, unless it is a constant. In a tie a node changes.
std::vector<bool> cheapest_changes(const Graph& graph, const std::vector<Change>& changes,
                                   const std::function<int64_t(ValueId)>& cost);

// One conversion outweighs any number of bytes, which only break ties.
int64_t launch_cost(const kernels::TensorDesc& converted);

}  // namespace aicsim::host::graphs
