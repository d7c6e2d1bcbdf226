// Runs a job with `model` or `graph` in memory. host/results/network.h writes what it gives.
//
//   const NetworkRun run = run_network(load_job("resnet50.onnx"));
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/graphs/compile.h"
#include "host/graphs/node_check.h"
#include "host/runs/run.h"
#include "host/runtime/runtime.h"

namespace aicsim::host::graphs {

struct NetworkOptions {
  RunOptions run;  // with `trace`, the slowest distinct kernels get pages of their own
  CompileOptions compile;
  std::vector<std::string> traced_nodes;  // names or shell patterns of nodes that get pages too
  bool measures_drift = false;            // from the whole model in the reference's arithmetic
};

// A launch or a copy. Its cycles count from the start of the run.
struct NetworkTask {
  size_t step = 0;
  size_t launch = 0;  // among those of its node's kernel
  TaskKind kind = TaskKind::AiCore;
  Cycle submitted = 0;
  Cycle start = 0;
  Cycle end = 0;
  int cores = 0;
  uint64_t instructions = 0;
  std::array<float, kPipeCount> busy{};  // each pipe's share of the time of the cores that have it
  uint64_t bytes = 0;                    // to and from global memory
  float l2_read_hit_rate = 0;

  Cycle cycles() const { return end - start; }
  bool is_launch() const { return kind == TaskKind::AiCore || kind == TaskKind::AiCpu; }
};

struct NetworkRun {
  Job job;
  CompiledNetwork compiled;

  bool timing_only = false;
  bool checkers = true;
  bool completed = false;
  Cycle cycles = 0;                // from the host's first call to the last output's arrival
  std::vector<NetworkTask> tasks;  // in the order of their starts
  Totals totals;                   // of the launches on the AI Cores
  std::vector<traces::Finding> findings;

  std::vector<RunOutput> outputs;  // none if timing only
  std::vector<std::vector<std::byte>> output_bytes;
  bool is_compared = false;
  std::vector<std::optional<NodeCheck>> checks;  // by compiled node
  std::optional<size_t> first_wrong_node;
  std::vector<Comparison> drift;  // by output, if it was measured

  std::map<size_t, std::string> pages;  // a node's own report, by compiled node
  WallSeconds wall;
  double seconds_on_pages = 0;

  double microseconds() const { return job.chip.to_microseconds(cycles); }
  Cycle launch_cycles() const;  // summed, and so without the copies and the gaps
  // Empty if nothing was compared.
  std::optional<bool> matches_reference() const;
  // It completed, with no mismatch and no error among its findings.
  bool passed() const;
};

// Throws InputError. A fault in a kernel is among the run's findings.
NetworkRun run_network(Job job, const NetworkOptions& options = {});
// The same, for a job that has been compiled already.
NetworkRun run_compiled(Job job, CompiledNetwork compiled, const NetworkOptions& options = {});

}  // namespace aicsim::host::graphs
