// The graph compiler: from a network's graph to kernels, streams and memory.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/graphs/evaluate.h"
#include "host/graphs/network.h"
#include "host/graphs/schedule.h"
#include "host/runs/plan.h"

namespace aicsim::host {
class Bank;
}  // namespace aicsim::host

namespace aicsim::host::graphs {

struct CompileOptions {
  const Bank* bank = nullptr;
  bool keeps_stages = false;
};

// Nodes with the same operator, attributes and inputs share one.
struct NodeKernel {
  Plan plan;
  std::vector<std::shared_ptr<const isa::Kernel>> kernels;  // one for each launch
  bool is_tuned = false;                                    // by the bank
  size_t first_node = 0;
};

struct CompiledNode {
  std::string op;                     // what it computes of the model: "Conv2D+BatchNorm+Relu"
  std::optional<size_t> kernel;       // if it runs on the AI Cores
  std::optional<std::string> on_cpu;  // why, if it runs on the AI CPU
};

struct Stage {
  std::string name;
  Graph graph;
};

struct CompiledNetwork {
  Graph model;            // with its inputs' data
  Narrowings narrowings;  // of the model's nodes
  Graph graph;
  std::vector<CompiledNode> nodes;  // one for each of `graph`; a view has no engine
  std::vector<NodeKernel> kernels;
  Schedule schedule;
  std::vector<Stage> stages;  // the model, and what each pass made of it
  std::vector<traces::Finding> warnings;
};

// The network's graph, with the data of every input. Throws InputError. For a timing-only run it
// leaves out large random inputs of floats, which can neither be indices nor steer a kernel.
Graph load_model(const Job& job, bool timing_only = false);

// Throws InputError, which lists every node that cannot be compiled.
CompiledNetwork compile_network(const Job& job, Graph model, const CompileOptions& options = {});

// A job for just that node, with random inputs.
Job node_job(const Job& job, const Node& node);

// One for each distinct kernel, named after the first node that uses it.
std::vector<Job> jobs_to_tune(const Job& job);

}  // namespace aicsim::host::graphs
