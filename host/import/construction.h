// The graph that the functions of value.h add to.
#pragma once

#include <set>
#include <string>

#include "host/graphs/evaluate.h"
#include "host/import/allowance.h"
#include "host/import/value.h"

namespace aicsim::host::importer {

// The latest one of a thread is the current one.
class Construction {
 public:
  Construction();
  ~Construction();
  Construction(const Construction&) = delete;
  Construction& operator=(const Construction&) = delete;

  // Throws InputError if nothing is being imported.
  static Construction& current();

  graphs::Graph graph;
  std::set<graphs::ValueId> random_inputs;  // whose values must not decide a shape
  graphs::Known known;  // small values that have been worked out, such as a loop's counter

  // Of the source node that is being mapped. The nodes that it becomes are named after it.
  std::string source_name;
  kernels::Engine engine = kernels::Engine::AiCore;

  // `wanted`, with a number if a node has that name already.
  std::string unique_name(const std::string& wanted);

 private:
  Construction* outer_;
  std::map<std::string, int64_t> uses_of_names_;
};

}  // namespace aicsim::host::importer
