#include "host/graphs/passes/cut.h"

#include <algorithm>

namespace aicsim::host::graphs {
namespace {

constexpr int64_t kUnbounded = INT64_MAX / 2;

// Edmonds and Karp's maximum flow, from the vertex of all that stays to that of all that changes.
class FlowNetwork {
 public:
  static constexpr size_t kStays = 0;
  static constexpr size_t kChanges = 1;

  size_t add_vertex() {
    leaving_.emplace_back();
    return leaving_.size() - 1;
  }

  // An edge and its reverse are neighbours, so that one's index is the other's with bit 0 flipped.
  void connect(size_t from, size_t to, int64_t capacity) {
    leaving_[from].push_back(edges_.size());
    edges_.push_back({to, capacity});
    leaving_[to].push_back(edges_.size());
    edges_.push_back({from, 0});
  }

  // For each vertex, whether it is on the side that changes.
  std::vector<bool> cut() {
    for (;;) {
      const std::vector<size_t> came_by = search();
      if (came_by[kChanges] == kUnreached) {
        std::vector<bool> changes;
        changes.reserve(came_by.size());
        for (const size_t edge : came_by) changes.push_back(edge == kUnreached);
        return changes;
      }
      std::vector<size_t> path;
      int64_t flow = kUnbounded;
      for (size_t at = kChanges; at != kStays; at = edges_[came_by[at] ^ 1].to) {
        path.push_back(came_by[at]);
        flow = std::min(flow, edges_[came_by[at]].room);
      }
      for (const size_t edge : path) {
        edges_[edge].room -= flow;
        edges_[edge ^ 1].room += flow;
      }
    }
  }

 private:
  static constexpr size_t kUnreached = SIZE_MAX;
  struct Edge {
    size_t to;
    int64_t room;
  };

  // The edge by which each vertex is first reached.
  std::vector<size_t> search() const {
    std::vector<size_t> came_by(leaving_.size(), kUnreached);
    came_by[kStays] = 0;
    std::vector<size_t> queue{kStays};
    for (size_t next = 0; next < queue.size() && came_by[kChanges] == kUnreached; ++next) {
      for (const size_t index : leaving_[queue[next]]) {
        const Edge& edge = edges_[index];
        if (edge.room == 0 || came_by[edge.to] != kUnreached) continue;
        came_by[edge.to] = index;
        queue.push_back(edge.to);
      }
    }
    return came_by;
  }

  std::vector<Edge> edges_;
  std::vector<std::vector<size_t>> leaving_{2};
};

}  // namespace

std::vector<bool> cheapest_changes(const Graph& graph, const std::vector<Change>& changes,
                                   const std::function<int64_t(ValueId)>& cost) {
  constexpr size_t kStays = FlowNetwork::kStays;
  FlowNetwork network;
  std::vector<size_t> vertices;
  std::vector<std::set<size_t>> users(graph.values().size());
  for (size_t index = 0; index < changes.size(); ++index) {
    const Change& change = changes[index];
    size_t vertex = change.need == Change::Need::Always ? FlowNetwork::kChanges : kStays;
    if (change.need == Change::Need::Free) vertex = network.add_vertex();
    vertices.push_back(vertex);
    const Node& node = graph.nodes()[index];
    for (const auto& [name, id] : node.inputs) {
      users[id].insert(change.inputs.contains(name) ? vertex : kStays);
    }
    for (const ValueId id : node.outputs) {
      users[id].insert(change.outputs.contains(id) ? vertex : kStays);
    }
  }
  for (const ValueId id : graph.inputs()) users[id].insert(kStays);
  for (const Output& output : graph.outputs()) users[output.value].insert(kStays);

  // Every path from one user of a value to another crosses the one edge that has its cost.
  for (ValueId id = 0; id < users.size(); ++id) {
    if (users[id].size() < 2 || graph.value(id).is_constant()) continue;
    const size_t in = network.add_vertex();
    const size_t out = network.add_vertex();
    network.connect(in, out, cost(id));
    for (const size_t user : users[id]) {
      network.connect(user, in, kUnbounded);
      network.connect(out, user, kUnbounded);
    }
  }
  const std::vector<bool> sides = network.cut();
  std::vector<bool> chosen;
  chosen.reserve(vertices.size());
  for (const size_t vertex : vertices) chosen.push_back(sides[vertex]);
  return chosen;
}

int64_t launch_cost(const kernels::TensorDesc& converted) {
  constexpr int64_t kLaunch = int64_t{1} << 44;
  return kLaunch + converted.bytes();
}

}  // namespace aicsim::host::graphs
