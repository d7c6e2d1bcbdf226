// What a job with `model` or `graph` runs. docs/networks.md describes the keys.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

#include "host/graphs/graph.h"
#include "host/jobs/job.h"

namespace aicsim::host::graphs {

inline constexpr int kMostStreams = 32;

// The job's inputs and outputs are those of its graph, in the same order.
struct Network {
  std::string name;
  Graph graph;
  std::set<std::string> weights;  // inputs that the compiler may take for constants
  bool in_float16 = false;
  bool fuses = true;
  int streams = 1;
  double seconds_to_read = 0;
};

// Whether it has `model` or `graph`, or a layer for its `op`.
bool is_network_job(const configs::YamlNode& document);
// Reads all of such a job that an operator's would not have. Throws InputError.
void read_network(const JobOptions& options, const std::filesystem::path& folder, Job& job);

}  // namespace aicsim::host::graphs
