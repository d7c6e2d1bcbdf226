// The order of a compiled graph's work: its streams, the events between them, and its memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/graphs/graph.h"

namespace aicsim::host::graphs {

// An input's copy to the device, a node's launches, or an output's copy to the host.
struct Step {
  enum class Kind : uint8_t { Input, Node, Output };
  Kind kind = Kind::Node;
  size_t index = 0;  // among the graph's inputs, nodes or outputs
  size_t stream = 0;
  std::vector<size_t> awaited;  // steps on other streams
  bool is_awaited = false;
  std::vector<size_t> workspaces;  // its buffers, in the kernel's order
};

// A value with its views, or a workspace.
struct Buffer {
  int64_t bytes = 0;
  size_t slot = 0;
  std::vector<size_t> steps;  // that write or read it
};

// An allocation of the device: a constant's, or one for buffers that are never live together.
struct Slot {
  std::string name;
  int64_t bytes = 0;
  Data constant;
};

struct Schedule {
  std::vector<Step> steps;  // as the host submits them
  std::vector<Buffer> buffers;
  std::vector<Slot> slots;
  std::vector<size_t> buffer_of;  // for each value that a step uses
  size_t streams = 1;

  int64_t weight_bytes() const;
  int64_t working_bytes() const;
  int64_t bytes_without_reuse() const;
};

struct NodeNeeds {
  bool runs = false;
  std::vector<kernels::Workspace> workspaces;
};

// Branches get streams of their own, up to `streams`. `needs` has an entry for each node.
Schedule make_schedule(const Graph& graph, const std::vector<NodeNeeds>& needs, int streams);

}  // namespace aicsim::host::graphs
