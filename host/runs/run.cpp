#include "host/runs/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "host/runs/device_tensors.h"
#include "host/runs/diagnosis.h"
#include "host/runs/host_memory.h"
#include "host/runs/native_sources.h"
#include "host/runs/reference.h"
#include "host/runs/stopwatch.h"
#include "host/runtime/ai_cpu.h"

namespace aicsim::host {
namespace {

bool report(const RunOptions& options, std::string_view stage, const sim::Progress& progress = {}) {
  return !options.on_progress || options.on_progress({stage, progress});
}

std::vector<uint64_t> resolve(const std::vector<Argument>& arguments,
                              const DeviceTensors& tensors) {
  std::vector<uint64_t> words;
  for (const Argument& argument : arguments) {
    const auto* name = std::get_if<std::string>(&argument);
    words.push_back(name ? tensors.address_of(*name) : std::get<uint64_t>(argument));
  }
  return words;
}

std::optional<Cycle> cycle_limit(const Run& run, const RunOptions& options, size_t launch,
                                 const DeviceTensors& tensors) {
  if (options.max_cycles)
    return *options.max_cycles - std::min(*options.max_cycles, run.totals.cycles);
  if (!run.is_hand_written()) return std::nullopt;  // compiled loops always end
  const configs::CoreKind* kind = run.job.chip.find_core_kind(run.kernels[launch]->core_kind());
  const int64_t cores = std::min<int64_t>(run.plan.launches[launch].blocks, kind ? kind->count : 1);
  return default_cycle_limit(tensors.total_bytes(), cores);
}

sim::Checks checks_for(const Run& run, const RunOptions& options, const DeviceTensors& tensors) {
  const Job& job = run.job;
  if (!options.checkers) return {.races = false};
  // Only the author of a kernel can remove its flags.
  sim::Checks checks{.audit = run.is_hand_written(), .poison_buffers = true};
  for (const JobInput& input : job.inputs) {
    if (!may_overwrite(job, run.plan, input))
      checks.constant_tensors.push_back(tensors.address_of(input.name));
  }
  return checks;
}

sim::Launch make_launch(const Run& run, const RunOptions& options, size_t index,
                        const DeviceTensors& tensors) {
  return {.kernel = run.kernels[index].get(),
          .blocks = run.plan.launches[index].blocks,
          .arguments = resolve(run.plan.launches[index].arguments, tensors),
          .timing_only = options.timing_only,
          .max_cycles = cycle_limit(run, options, index, tensors),
          .checks = checks_for(run, options, tensors)};
}

sim::LaunchResult launch_on_device(Run& run, const sim::Launch& launch) {
  try {
    return run.device->run(launch);
  } catch (const InputError& error) {
    if (!error.place().file.empty()) throw;
    run.job.fail_at(run.job.has_own_kernel() ? "kernel" : "op", error.cause());
  }
}

// Replaces the run's results with those of one pass through its plan.
void launch_all(Run& run, const RunOptions& options, const DeviceTensors& tensors,
                std::string_view stage, traces::Recorder* recorder) {
  run.launches.clear();
  run.findings = run.job.warnings;
  run.totals = {};
  run.completed = true;
  for (size_t i = 0; i < run.plan.launches.size() && run.completed; ++i) {
    sim::Launch launch = make_launch(run, options, i, tensors);
    const Cycle offset = run.totals.cycles;
    if (recorder != nullptr) {
      recorder->begin_launch(*launch.kernel, offset);
      launch.listeners.push_back(recorder);
    }
    if (options.on_progress) {
      launch.on_progress = [&](sim::Progress progress) {
        progress.cycles += offset;
        progress.instructions += run.totals.instructions;
        progress.gm_bytes += run.totals.gm_read_bytes() + run.totals.gm_write_bytes();
        return report(options, stage, progress);
      };
    }

    run.launches.push_back(launch_on_device(run, launch));
    run.completed = run.launches.back().completed;
    run.totals.add(run.launches.back(), run.job.chip);
    for (traces::Finding finding : run.launches.back().findings) {
      finding.cycle += offset;
      if (finding.kind == "max_cycles" && !options.max_cycles) {
        finding.message +=
            " (the default limit; if the kernel does end, raise it with --max-cycles)";
      } else if (finding.kind == "max_cycles" && offset > 0) {
        finding.message += fmt::format(" (earlier launches took {} of the {} cycles allowed)",
                                       offset, *options.max_cycles);
      }
      run.findings.push_back(std::move(finding));
    }
  }
}

void run_on_ai_cpu(Run& run, const DeviceTensors& tensors) {
  const Job& job = run.job;
  std::map<std::string, uint64_t> inputs;
  for (const JobInput& input : job.inputs) inputs[input.name] = tensors.address_of(input.name);
  std::vector<PlacedTensor> outputs;
  for (const JobOutput& y : job.outputs) outputs.push_back({y.desc, tensors.address_of(y.name)});
  const CpuTask task =
      make_cpu_task(*job.op, job.call, inputs, outputs, *run.device, run.timing_only);
  try {
    run.totals.cycles = ai_cpu_cycles(job.chip, task.operations, task.bytes);
    task.run();
  } catch (const kernels::KeyError& error) {
    job.fail_at(error.key(), error.cause());
  } catch (const InputError& error) {
    job.fail_at("op", error.cause());
  }
  run.findings = job.warnings;
  run.completed = true;
}

void simulate(Run& run, const RunOptions& options, DeviceTensors& tensors) {
  if (run.plan.on_ai_cpu()) return run_on_ai_cpu(run, tensors);
  Stopwatch watch;
  for (const KernelLaunch& launch : run.plan.launches) run.kernels.push_back(make_kernel(launch));
  if (options.trace) run.recorder = std::make_unique<traces::Recorder>(options.retention);
  if (run.job.warm_l2) {
    launch_all(run, options, tensors, "warm-up", nullptr);
    run.wall.simulate += watch.lap();
    // So that a kernel which accumulates, or works in place, gives the values of one launch.
    tensors.restore();
    run.wall.inputs += watch.lap();
  }
  launch_all(run, options, tensors, "simulate", run.recorder.get());
  run.wall.simulate += watch.lap();
  add_native_sources(run);
}

}  // namespace

const RunOutput& Run::output(std::string_view name) const {
  for (const RunOutput& candidate : outputs) {
    if (candidate.name == name) return candidate;
  }
  throw std::out_of_range(fmt::format("the run has no output '{}'", name));
}

std::optional<bool> Run::matches_reference() const {
  std::optional<bool> matches;
  for (const RunOutput& candidate : outputs) {
    if (candidate.comparison) matches = matches.value_or(true) && candidate.comparison->passed();
  }
  return matches;
}

bool Run::has_error() const {
  return std::ranges::count(findings, traces::Severity::Error, &traces::Finding::severity) > 0;
}

bool Run::passed() const { return completed && matches_reference().value_or(true) && !has_error(); }

Cycle default_cycle_limit(int64_t tensor_bytes, int64_t cores) {
  constexpr int64_t kBaseAllowance = 1'000'000'000;
  constexpr int64_t kAllowancePerByte = 256;
  return static_cast<Cycle>((kBaseAllowance + kAllowancePerByte * tensor_bytes) / cores);
}

Run run_job(Job job, const RunOptions& options) {
  const Stopwatch watch;
  try {
    if (job.op != nullptr && !options.max_cycles) check_cycles(*job.op, job.call, job.chip);
  } catch (const InputError& error) {
    job.fail_at("op", error.cause());
  }
  Plan plan = make_plan(job);
  const double compile_seconds = watch.seconds();
  Run run = run_plan(std::move(job), std::move(plan), options);
  run.wall.compile = compile_seconds;
  return run;
}

Run run_plan(Job job, Plan plan, const RunOptions& options) {
  Run run{.job = std::move(job),
          .plan = std::move(plan),
          .timing_only = options.timing_only,
          .checkers = options.checkers};
  const bool compares = options.reference && !options.timing_only;
  Stopwatch watch;
  run.device = std::make_unique<sim::Device>(run.job.chip);
  DeviceTensors tensors(run.job, run.plan, options.timing_only, *run.device);
  run.wall.simulate = watch.lap();

  if (!options.timing_only) check_host_memory(run.job, compares, host_memory_bytes());
  if (!report(options, "inputs")) return run;
  tensors.load_inputs();
  if (options.junk) tensors.fill_others_with_junk();
  run.wall.inputs = watch.lap();
  std::optional<OriginalInputs> originals;
  if (compares) originals.emplace(run.job, run.plan, tensors);
  run.wall.reference = watch.lap();

  simulate(run, options, tensors);
  if (options.timing_only) return run;
  for (const JobOutput& output : run.job.outputs) {
    run.outputs.push_back({output.name, tensors.view(output.name, output.desc)});
  }
  watch.lap();
  if (compares && run.completed) run.completed = report(options, "reference");
  if (originals && run.completed) compare_outputs(run.job, *originals, run.outputs);
  if (options.checkers && run.completed && !run.plan.on_ai_cpu() && !run.has_error()) {
    const auto remake = [&](size_t index, const DeviceTensors& others) {
      return make_launch(run, options, index, others);
    };
    for (traces::Finding& finding : diagnose(run, tensors, remake))
      run.findings.push_back(std::move(finding));
  }
  run.wall.reference += watch.lap();
  return run;
}

}  // namespace aicsim::host
