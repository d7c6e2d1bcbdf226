// Maps a source graph's nodes in turn. It carries on past those that fail, to report them all.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "host/import/construction.h"
#include "host/import/source.h"

namespace aicsim::host::importer {

class Translation {
 public:
  // By the source's names. A tensor that is not here depends on something that failed.
  using Tensors = std::map<std::string, Value>;

  Translation(Construction& work, Framework framework) : work_(work), framework_(framework) {}

  // Of a sorted graph whose inputs are in `tensors`. Its nodes' names get the prefix.
  void map_graph(const SourceGraph& graph, Tensors& tensors, const std::string& prefix = {});

  // Notes that a node or a tensor cannot be imported. Faults of one subject and cause share a line.
  void note_fault(const std::string& subject, const std::string& name, const std::string& cause);
  // Notes each node that has no mapping, in subgraphs too.
  void note_unsupported(const SourceGraph& graph);
  // Throws InputError if there were any.
  void report_faults() const;

 private:
  struct Fault {
    std::string subject;
    std::string cause;
    std::string first_name;
    std::set<std::string> names;
  };

  void map(const SourceNode& source, Tensors& tensors, const std::string& prefix);
  void note_unsupported_within(const SourceNode& source);
  Values inline_graph(const SourceGraph& graph, const Values& inputs, Tensors tensors);
  void name_after_source(size_t first_node, const std::string& name, const Values& results);

  Construction& work_;
  Framework framework_;
  std::vector<Fault> faults_;
  std::map<std::pair<std::string, std::string>, size_t> fault_indices_;  // by subject and cause
  size_t mapped_ = 0;
};

}  // namespace aicsim::host::importer
