// A graph's values, worked out on the host by its operators' references.
#pragma once

#include <map>
#include <vector>

#include "host/graphs/graph.h"

namespace aicsim::host::graphs {

using Known = std::map<ValueId, kernels::WideTensor>;

kernels::WideTensor widen_data(const kernels::TensorDesc& desc, const Data& data);

// The nodes that `wanted` depend on, in order, without going past the values that are `known`.
std::vector<size_t> nodes_behind(const Graph& graph, const std::vector<ValueId>& wanted,
                                 const Known& known = {});

// Starts from `known` and from the values that have data, and rounds each result to its type.
// Throws InputError, naming the node, for one that has no reference or a bad index.
std::vector<kernels::WideTensor> evaluate(const Graph& graph, const std::vector<ValueId>& wanted,
                                          Known known = {});

// Whether `evaluate` can work the node out.
bool has_reference(const Node& node);

[[noreturn]] void fail_at_node(const Node& node, const std::string& cause);

}  // namespace aicsim::host::graphs
