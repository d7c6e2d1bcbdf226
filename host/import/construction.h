// The graph that the functions of value.h add to.
#pragma once

#include <set>
#include <string>

#include "host/graphs/graph.h"
#include "host/import/value.h"

namespace aicsim::host::importer {

// Throws InputError for a constant that could not be held, which a small file can ask for.
void require_room_for(const TensorDesc& desc);
// Until the bytes fill `desc`. With none to repeat, they are zeros.
void repeat_last_element(std::vector<std::byte>& bytes, const TensorDesc& desc);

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
