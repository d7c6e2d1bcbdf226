// A graph's values, worked out on the host by its operators' references.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/graphs/graph.h"

namespace aicsim::host::graphs {

using Known = std::map<ValueId, kernels::WideTensor>;

kernels::WideTensor widen_data(const kernels::TensorDesc& desc, const Data& data);

// The float32 values that a node reads or writes as float16, by the node's index.
using Narrowings = std::map<size_t, std::set<ValueId>>;

// A node on the way has no reference for its call.
class NoReference : public InputError {
 public:
  using InputError::InputError;
};

// The nodes that `wanted` depend on, in order, without going past the values that are `known`.
std::vector<size_t> nodes_behind(const Graph& graph, const std::vector<ValueId>& wanted,
                                 const Known& known = {});

// Starts from `known` and from the values that have data, and rounds each result to its type.
// Throws NoReference, or InputError for a bad index; both name the node.
std::vector<kernels::WideTensor> evaluate(const Graph& graph, const std::vector<ValueId>& wanted,
                                          Known known = {}, const Narrowings& narrowings = {});

// Whether its operator has one at all.
bool has_reference(const Node& node);

[[noreturn]] void fail_at_node(const Node& node, const std::string& cause);

}  // namespace aicsim::host::graphs
