// The graph compiler's passes, in their order. Each gives a graph with the same inputs and outputs,
// whose values keep their `origin` and whose nodes their `sources`.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "host/graphs/graph.h"

namespace aicsim::host::graphs {

struct PassContext {
  const configs::Chip& chip;
  std::function<bool(const Node&)> compiles;
};

// Makes constants of the named inputs, drops what no output needs, and works out the nodes that
// depend on no input. An output that depends on none is still left to the chip.
Graph fold_constants(const Graph& model, const std::set<std::string>& weights);

// Makes one view of a view of a view, and none of one that changes nothing.
Graph merge_views(const Graph& graph, const PassContext& context);

// Folds what scales and shifts each channel of a product, such as BatchNorm, into its weights and
// its bias.
Graph fold_scales(const Graph& graph, const PassContext& context);

// Computes in float16 wherever an AI Core kernel can, with the fewest Cast nodes.
Graph lower_precision(const Graph& graph, const PassContext& context);

// Spells out an inference BatchNorm that an element-wise node follows, so that the two can fuse.
// After lower_precision, since it computes in float32.
Graph expand_batch_norms(const Graph& graph, const PassContext& context);

// Gives convolutions the cube's layouts, and their neighbours whichever needs the fewest TransData
// nodes.
Graph choose_formats(const Graph& graph, const PassContext& context);

// Joins element-wise nodes with each other, and with the product that they follow.
Graph fuse(const Graph& graph, const PassContext& context);

}  // namespace aicsim::host::graphs
