// Runs a job in memory: compile, fill the inputs, simulate, compare. Nothing here writes a file.
//
//   const Run run = run_job(parse_job("{op: Relu, inputs: {x: {shape: [64], dtype: float16}}}"));
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/runs/plan.h"
#include "host/runs/totals.h"
#include "host/tensors/compare.h"
#include "sim/device.h"
#include "traces/recorder.h"

namespace aicsim::host {

struct RunProgress {
  std::string_view stage;   // "inputs", "warm-up", "simulate" or "reference"
  sim::Progress simulated;  // since the stage began
};

struct RunOptions {
  bool timing_only = false;
  bool reference = true;
  bool trace = true;  // keep the records, which the timeline and the critical path need
  bool checkers = true;
  bool junk = false;  // outputs and workspaces start as junk instead of zeros
  traces::Retention retention;
  // Of all launches together. Left out, the user's own kernels get default_cycle_limit().
  std::optional<Cycle> max_cycles;
  // Returning false abandons the run, which then has not completed.
  std::function<bool(const RunProgress&)> on_progress;
};

struct WallSeconds {
  double inputs = 0;
  double compile = 0;
  double simulate = 0;   // building the device, and every launch
  double reference = 0;  // and the replays that explain a wrong output
};

struct RunOutput {
  std::string name;
  TensorView tensor;  // in the run's device
  std::optional<Comparison> comparison;
};

struct Run {
  Job job;
  Plan plan;
  std::unique_ptr<sim::Device> device;
  std::vector<std::shared_ptr<const isa::Kernel>> kernels;  // one for each launch of the plan

  bool timing_only = false;
  bool checkers = true;
  bool completed = false;
  std::vector<sim::LaunchResult> launches;  // up to the first that did not complete
  Totals totals;
  std::vector<traces::Finding> findings;
  std::vector<RunOutput> outputs;  // none if timing only
  std::unique_ptr<traces::Recorder> recorder;
  WallSeconds wall;

  double microseconds() const { return job.chip.to_microseconds(totals.cycles); }
  bool is_hand_written() const { return host::is_hand_written(job, plan); }
  const RunOutput& output(std::string_view name) const;
  // Empty if no output was compared.
  std::optional<bool> matches_reference() const;
  bool has_error() const;  // among its findings
  // It completed, with no mismatch and no error among its findings.
  bool passed() const;
};

// Throws InputError. A fault in the kernel is among the run's findings.
Run run_job(Job job, const RunOptions& options = {});
// The same, for a job that has been compiled already.
Run run_plan(Job job, Plan plan, const RunOptions& options = {});

// Far more than a slow kernel needs for tensors of that size, yet an endless loop reaches it in
// seconds. The host's work grows with the cores, so they share the allowance.
Cycle default_cycle_limit(int64_t tensor_bytes, int64_t cores);

}  // namespace aicsim::host
