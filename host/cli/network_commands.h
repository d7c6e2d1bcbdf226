// What `run`, `compile` and `tune` do with a model or a graph.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/cli/options.h"

namespace aicsim::host {

struct NetworkArguments {
  // These stand for keys of the job.
  std::vector<std::string> inputs;  // NAME=FILE
  std::vector<std::string> shapes;  // NAME=1,3,224,224
  std::vector<std::string> dims;    // NAME=N
  std::vector<std::string> expected;
  std::vector<std::string> fetched;
  std::optional<std::string> precision;
  std::optional<std::string> streams;
  bool fuses = true;
  bool fuses_scopes = true;

  bool dumps_graph = false;
  bool measures_drift = false;
  std::vector<std::string> traced_nodes;
};

// Those that stand for keys of the job.
void add_network_options(Command& command, NetworkArguments& arguments);
void add_dump_graph_option(Command& command, NetworkArguments& arguments);
// --trace-node and --drift.
void add_network_run_options(Command& command, NetworkArguments& arguments);

// A job or a model, with the options applied. Throws InputError.
Job load_job_or_model(const JobArguments& arguments, const NetworkArguments& network);

ExitStatus run_network_command(Job job, const JobArguments& arguments, const RunArguments& run,
                               const NetworkArguments& network);
ExitStatus compile_network_command(const Job& job, const JobArguments& arguments,
                                   const NetworkArguments& network);

}  // namespace aicsim::host
