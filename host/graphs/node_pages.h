// Gives some nodes of a network the report that a lone operator gets, from their launches in that
// network. A node's records are kept only while it runs, so memory does not grow with the nodes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/graphs/run_network.h"

namespace aicsim::host::graphs {

class NodePages {
 public:
  // Throws InputError for a pattern that matches no node.
  NodePages(NetworkRun& run, const NetworkOptions& options);

  // What should hear of the node's launches; null if nothing should.
  traces::Listener* listener_for(size_t node);
  void begin_launch(size_t node);
  void end_launch(size_t node, const sim::LaunchResult& result);
  // Makes its page, after its check.
  void end_node(size_t node);

 private:
  // Whether there is room for a page of that many cycles, after dropping a faster one if need be.
  bool make_room(Cycle cycles);

  NetworkRun& run_;
  traces::Retention retention_;
  std::set<size_t> named_;
  std::set<size_t> first_of_kernel_;
  std::map<size_t, Run> recording_;
  std::set<std::pair<Cycle, size_t>> unnamed_pages_;
};

}  // namespace aicsim::host::graphs
