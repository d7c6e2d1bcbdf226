#pragma once

#include <iosfwd>
#include <string>

#include "host/graphs/graph.h"

namespace aicsim::host::graphs {

// As an ONNX model for a viewer. The nodes are this simulator's operators, in the domain "aicsim".
// A large constant is a node `Weight`, without its data.
void write_onnx(const Graph& graph, const std::string& name, std::ostream& out);

}  // namespace aicsim::host::graphs
