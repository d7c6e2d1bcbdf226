#include "host/graphs/run_network.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "host/graphs/evaluate.h"
#include "host/graphs/node_pages.h"
#include "host/runs/reference.h"
#include "host/runs/stopwatch.h"
#include "host/runtime/ai_cpu.h"

namespace aicsim::host::graphs {
namespace {

// Puts a compiled network's steps on the runtime's streams, and takes note of how they end.
class Executor {
 public:
  Executor(NetworkRun& run, const NetworkOptions& options)
      : run_(run),
        options_(options.run),
        graph_(run.compiled.graph),
        schedule_(run.compiled.schedule),
        pages_(run, options),
        runtime_(run.job.chip) {
    if (run.is_compared) checker_.emplace(run.compiled, run.job.tolerance);
    for (size_t i = 1; i < schedule_.streams; ++i) streams_.push_back(runtime_.create_stream());
    for (const Slot& slot : schedule_.slots) load(slot);
  }

  void run_all() {
    run_.completed = true;
    if (run_.job.warm_l2) {
      is_timed_ = false;
      submit_all();
      is_timed_ = true;
    }
    origin_ = runtime_.host_time();
    if (run_.completed) submit_all();
    std::ranges::stable_sort(run_.tasks, {}, &NetworkTask::start);
  }

 private:
  // The weights are there before the run begins, as those of a loaded model are.
  void load(const Slot& slot) {
    const uint64_t address = addresses_.emplace_back(runtime_.allocate(slot.bytes, slot.name));
    if (slot.constant) {
      std::ranges::copy(*slot.constant, runtime_.device().bytes_to_write(address).begin());
    } else if (options_.junk) {
      std::ranges::fill(runtime_.device().bytes_to_write(address), std::byte{0x7E});
    }
  }

  uint64_t buffer_address(size_t buffer) const {
    return addresses_[schedule_.buffers[buffer].slot];
  }
  uint64_t address_of(ValueId id) const { return buffer_address(schedule_.buffer_of[id]); }
  StreamId stream_of(size_t step) const { return streams_[schedule_.steps[step].stream]; }

  void submit_all() {
    std::map<size_t, EventId> events;
    for (size_t index = 0; index < schedule_.steps.size() && run_.completed; ++index) {
      const Step& step = schedule_.steps[index];
      for (const size_t other : step.awaited) runtime_.wait(stream_of(index), events.at(other));
      submit(index);
      if (step.is_awaited)
        runtime_.record(stream_of(index), events[index] = runtime_.create_event());
    }
    runtime_.synchronize();
  }

  void submit(size_t index) {
    const Step& step = schedule_.steps[index];
    if (step.kind == Step::Kind::Input) {
      const ValueId id = graph_.inputs()[step.index];
      const Data& data = graph_.value(id).data;
      if (!data) return skip_copy(index, TaskKind::ToDevice, id);
      runtime_.copy_to_device(stream_of(index), address_of(id), *data, hooks(index, data->size()));
    } else if (step.kind == Step::Kind::Output) {
      const ValueId id = graph_.outputs()[step.index].value;
      if (run_.timing_only) return skip_copy(index, TaskKind::ToHost, id);
      std::vector<std::byte>& bytes = run_.output_bytes[step.index];
      runtime_.copy_to_host(stream_of(index), bytes, address_of(id), hooks(index, bytes.size()));
    } else if (const std::optional<size_t> kernel = run_.compiled.nodes[step.index].kernel) {
      submit_launches(index, run_.compiled.kernels[*kernel]);
    } else {
      submit_to_cpu(index);
    }
  }

  void skip_copy(size_t index, TaskKind kind, ValueId id) {
    const uint64_t bytes = graph_.desc(id).bytes();
    runtime_.skip_copy(stream_of(index), kind, address_of(id), bytes, hooks(index, bytes));
  }

  void submit_to_cpu(size_t index) {
    const Node& node = graph_.nodes()[schedule_.steps[index].index];
    std::map<std::string, uint64_t> inputs;
    for (const auto& [name, id] : node.inputs) inputs[name] = address_of(id);
    std::vector<PlacedTensor> outputs;
    for (const ValueId id : node.outputs) outputs.push_back({graph_.desc(id), address_of(id)});
    CpuTask task = make_cpu_task(*node.op, node.call, std::move(inputs), std::move(outputs),
                                 runtime_.device(), run_.timing_only);
    task.run = [this, &node, compute = std::move(task.run)] {
      try {
        compute();
      } catch (const WrongSize& error) {
        stop(wrong_size(node, error));
      } catch (const InputError& error) {
        fail_at_node(node, error.cause());
      }
    };
    const TaskHooks noted = hooks(index, task.bytes);
    runtime_.launch(stream_of(index), std::move(task), noted);
  }

  traces::Finding wrong_size(const Node& node, const WrongSize& error) const {
    return {
        .kind = "shape",
        .message = fmt::format(
            "node '{}': {}. Its shape was worked out from the reference's "
            "values, and the chip's differ; {}end the network before it, as --fetch does",
            node.name, error.cause(), run_.job.network->in_float16 ? "run without fp16, or " : "")};
  }

  // The address of each of a kernel's tensors. One that it updates in place is first copied to the
  // output, since other nodes may still read the input.
  std::map<std::string, uint64_t> bind_tensors(size_t index, const Plan& plan) {
    const Step& step = schedule_.steps[index];
    const Node& node = graph_.nodes()[step.index];
    std::map<std::string, uint64_t> tensors;
    for (const auto& [name, id] : node.inputs) tensors[name] = address_of(id);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const uint64_t address = address_of(node.outputs[i]);
      const auto [entry, is_new] = tensors.try_emplace(node.op->output_name(i), address);
      if (is_new) continue;
      const uint64_t bytes = graph_.desc(node.outputs[i]).bytes();
      const uint64_t input = std::exchange(entry->second, address);
      if (run_.timing_only) {
        skip_copy(index, TaskKind::OnDevice, node.outputs[i]);
      } else {
        runtime_.copy_on_device(stream_of(index), address, input, bytes, hooks(index, bytes));
      }
    }
    for (size_t i = 0; i < plan.workspaces.size(); ++i) {
      const kernels::Workspace& workspace = plan.workspaces[i];
      const uint64_t address = tensors[workspace.name] = buffer_address(step.workspaces[i]);
      if (workspace.initial.empty()) continue;
      runtime_.copy_to_device(stream_of(index), address, workspace.initial,
                              hooks(index, workspace.initial.size()));
    }
    return tensors;
  }

  void submit_launches(size_t index, const NodeKernel& kernel) {
    const size_t node = schedule_.steps[index].index;
    const std::map<std::string, uint64_t> tensors = bind_tensors(index, kernel.plan);
    sim::Launch launch{.timing_only = run_.timing_only,
                       .max_cycles = options_.max_cycles,
                       .checks = {.races = run_.checkers, .poison_buffers = run_.checkers}};
    int64_t bytes = 0;
    for (const auto& [name, id] : graph_.nodes()[node].inputs) {
      bytes += graph_.desc(id).bytes();
      if (!kernel.plan.has_native_kernel())
        launch.checks.constant_tensors.push_back(address_of(id));
    }
    if (traces::Listener* listener = is_timed_ ? pages_.listener_for(node) : nullptr) {
      launch.listeners = {listener};
    }
    if (options_.on_progress)
      launch.on_progress = [this](const sim::Progress& p) { return report(p); };
    for (size_t i = 0; i < kernel.kernels.size(); ++i) {
      const KernelLaunch& planned = kernel.plan.launches[i];
      launch.kernel = kernel.kernels[i].get();
      launch.blocks = planned.blocks;
      if (planned.native && !options_.max_cycles) launch.max_cycles = default_cycle_limit(bytes, 1);
      launch.arguments.clear();
      for (const Argument& argument : planned.arguments) {
        const auto* name = std::get_if<std::string>(&argument);
        launch.arguments.push_back(name ? tensors.at(*name) : std::get<uint64_t>(argument));
      }
      TaskHooks noted = hooks(index, 0, i);
      noted.on_start = [this, node](Cycle) { pages_.begin_launch(node); };
      runtime_.launch(stream_of(index), launch, std::move(noted));
    }
  }

  TaskHooks hooks(size_t step, uint64_t bytes, size_t launch = 0) {
    return {.on_end = [=, this](const TaskRecord& record) {
      if (is_timed_ || (record.kind == TaskKind::AiCore && !record.result.completed)) {
        note({.step = step, .launch = launch, .bytes = bytes}, record);
      }
    }};
  }

  bool report(sim::Progress progress) const {
    progress.cycles += run_.cycles;
    progress.instructions += run_.totals.instructions;
    progress.gm_bytes += run_.totals.gm_read_bytes() + run_.totals.gm_write_bytes();
    return !options_.on_progress ||
           options_.on_progress({is_timed_ ? "simulate" : "warm-up", progress});
  }

  void stop(std::optional<traces::Finding> finding = {}) {
    if (finding && run_.completed) run_.findings.push_back(std::move(*finding));
    run_.completed = false;
    runtime_.abandon();
  }

  void note(NetworkTask task, const TaskRecord& record) {
    const Step& step = schedule_.steps[task.step];
    task.kind = record.kind;
    task.submitted = record.submitted - origin_;
    task.start = record.start - origin_;
    run_.cycles = task.end = record.end - origin_;
    bool ends_node = record.kind == TaskKind::AiCpu;
    if (record.kind == TaskKind::AiCore) {
      note_launch(task, record.result);
      const size_t kernel = run_.compiled.nodes[step.index].kernel.value();
      ends_node =
          !run_.completed || task.launch + 1 == run_.compiled.kernels[kernel].kernels.size();
    }
    run_.tasks.push_back(task);
    if (checker_ && run_.completed && (ends_node || step.kind == Step::Kind::Output)) check(step);
    if (ends_node) pages_.end_node(step.index);
    if (options_.max_cycles && task.end > *options_.max_cycles) {
      stop(
          {{.kind = "max_cycles",
            .message = fmt::format("still running at the limit of {} cycles", *options_.max_cycles),
            .cycle = task.end}});
    }
    if (!report({})) stop();
  }

  void note_launch(NetworkTask& task, const sim::LaunchResult& result) {
    const size_t node = schedule_.steps[task.step].index;
    Totals own;
    own.add(result, run_.job.chip);
    run_.totals.add(result, run_.job.chip);
    task.cores = own.cores;
    task.instructions = own.instructions;
    task.bytes = own.gm_read_bytes() + own.gm_write_bytes();
    task.l2_read_hit_rate = static_cast<float>(own.l2_read_hit_rate());
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
      task.busy[pipe] = static_cast<float>(own.ratio(static_cast<Pipe>(pipe)));
    }
    pages_.end_launch(node, result);
    // Nodes that share a kernel share its findings.
    for (traces::Finding finding : result.findings) {
      const auto [entry, is_new] = finding_of_.try_emplace(
          {run_.compiled.nodes[node].kernel.value(), finding.kind, finding.instruction},
          run_.findings.size());
      if (!is_new) {
        run_.findings[entry->second].count += finding.count;
        continue;
      }
      finding.message = fmt::format("node '{}': {}", graph_.nodes()[node].name, finding.message);
      finding.cycle += task.start;
      run_.findings.push_back(std::move(finding));
    }
    if (!result.completed) stop();
  }

  void check(const Step& step) {
    const Stopwatch watch;
    NodeChecker& checker = checker_.value();
    if (step.kind == Step::Kind::Output) {
      run_.outputs[step.index].comparison =
          checker.check_output(step.index, run_.output_bytes[step.index]);
    } else {
      run_.checks[step.index] = checker.check_node(step.index, [&](ValueId id) {
        return runtime_.device().bytes_to_read(address_of(id), graph_.desc(id).bytes());
      });
    }
    run_.wall.reference += watch.seconds();
  }

  NetworkRun& run_;
  const RunOptions& options_;
  const Graph& graph_;
  const Schedule& schedule_;
  NodePages pages_;
  std::optional<NodeChecker> checker_;
  Runtime runtime_;
  std::vector<StreamId> streams_{StreamId::Default};
  std::vector<uint64_t> addresses_;  // by slot
  std::map<std::tuple<size_t, std::string, std::string>, size_t> finding_of_;
  bool is_timed_ = true;
  Cycle origin_ = 0;
};

void report_checks(NetworkRun& run) {
  const CompiledNetwork& compiled = run.compiled;
  bool has_overflowed = false;
  for (size_t index = 0; index < run.checks.size(); ++index) {
    const std::optional<NodeCheck>& check = run.checks[index];
    if (!check) continue;
    const std::string node =
        fmt::format("'{}' ({})", compiled.graph.nodes()[index].name, compiled.nodes[index].op);
    if (check->overflows && !std::exchange(has_overflowed, true)) {
      run.findings.push_back(
          {"overflow", traces::Severity::Warning,
           fmt::format("node {} is the first whose results are too large for float16", node)});
    }
    if (check->comparison.passed() || run.first_wrong_node) continue;
    run.first_wrong_node = index;
    run.findings.push_back({"mismatch", traces::Severity::Error,
                            fmt::format("the first wrong node is {}: {}", node,
                                        describe_mismatch(compiled.model.value(check->value).name,
                                                          check->comparison))});
  }
}

void compare_with_expected(NetworkRun& run) {
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    const double tolerance = run.job.tolerance.value_or(end_to_end_tolerance(run.compiled, i));
    if (auto comparison = host::compare_with_expected(run.job, run.job.outputs[i],
                                                      run.outputs[i].tensor, tolerance)) {
      run.outputs[i].comparison = std::move(comparison);
    }
  }
}

void measure_drift(NetworkRun& run) {
  std::vector<ValueId> outputs;
  for (const Output& output : run.compiled.model.outputs()) outputs.push_back(output.value);
  const std::vector<kernels::WideTensor> whole = evaluate(run.compiled.model, outputs);
  for (size_t i = 0; i < whole.size(); ++i) {
    run.drift.push_back(
        compare(run.outputs[i].tensor, whole[i], end_to_end_tolerance(run.compiled, i)));
  }
}

}  // namespace

Cycle NetworkRun::launch_cycles() const {
  Cycle sum = 0;
  for (const NetworkTask& task : tasks) sum += task.is_launch() ? task.cycles() : 0;
  return sum;
}

std::optional<bool> NetworkRun::matches_reference() const {
  std::optional<bool> matches;
  for (const RunOutput& output : outputs) {
    if (output.comparison) matches = matches.value_or(true) && output.comparison->passed();
  }
  for (const std::optional<NodeCheck>& check : checks) {
    if (check) matches = matches.value_or(true) && check->comparison.passed();
  }
  return matches;
}

bool NetworkRun::passed() const {
  return completed && matches_reference().value_or(true) &&
         std::ranges::count(findings, traces::Severity::Error, &traces::Finding::severity) == 0;
}

NetworkRun run_network(Job job, const NetworkOptions& options) {
  Stopwatch watch;
  for (const Node& node : job.network->graph.nodes()) {
    try {
      if (!options.run.max_cycles) check_cycles(*node.op, node.call, job.chip);
    } catch (const InputError& error) {
      job.fail_at("", fmt::format("node '{}': {}", node.name, error.cause()));
    }
  }
  Graph model = load_model(job, options.run.timing_only);
  const double inputs = job.network->seconds_to_read + watch.lap();
  CompiledNetwork compiled = compile_network(job, std::move(model), options.compile);
  const double compile = watch.lap();
  NetworkRun run = run_compiled(std::move(job), std::move(compiled), options);
  run.wall.inputs = inputs;
  run.wall.compile = compile;
  return run;
}

NetworkRun run_compiled(Job job, CompiledNetwork compiled, const NetworkOptions& options) {
  Stopwatch watch;
  NetworkRun run{.job = std::move(job),
                 .compiled = std::move(compiled),
                 .timing_only = options.run.timing_only,
                 .checkers = options.run.checkers,
                 .is_compared = options.run.reference && !options.run.timing_only};
  run.findings = run.job.warnings;
  run.findings.insert(run.findings.end(), run.compiled.warnings.begin(),
                      run.compiled.warnings.end());
  run.checks.resize(run.compiled.nodes.size());
  for (const JobOutput& output : run.job.outputs) {
    if (run.timing_only) break;
    run.outputs.push_back(
        {output.name, {output.desc, run.output_bytes.emplace_back(output.desc.bytes())}});
  }
  Executor(run, options).run_all();
  run.wall.simulate = watch.lap() - run.wall.reference - run.seconds_on_pages;

  report_checks(run);
  if (run.completed && run.is_compared) compare_with_expected(run);
  if (run.completed && !run.timing_only && options.measures_drift) measure_drift(run);
  run.wall.reference += watch.lap();
  return run;
}

}  // namespace aicsim::host::graphs
