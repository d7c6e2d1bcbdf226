// Where a network's time goes, and a screenful about it for a terminal.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/results/network.h"
#include "host/results/roofline.h"

namespace aicsim::host {
namespace {

using graphs::NetworkRun;
using graphs::NetworkTask;
using graphs::Step;

constexpr size_t kOperatorsShown = 8;
constexpr size_t kCpuReasonsShown = 5;

Cycle busy_cycles(const std::vector<OperatorTime>& times) {
  Cycle sum = 0;
  for (const OperatorTime& time : times) sum += time.cycles;
  return sum;
}

std::string operator_table(const NetworkRun& run) {
  const std::vector<OperatorTime> times = time_by_operator(run);
  std::vector<OperatorTime> shown;
  for (const OperatorTime& time : times) {
    if (shown.size() < kOperatorsShown || times.size() == kOperatorsShown + 1) {
      shown.push_back(time);
      continue;
    }
    if (shown.size() == kOperatorsShown) shown.push_back({"the rest"});
    shown.back().nodes += time.nodes;
    shown.back().cycles += time.cycles;
  }
  std::string text;
  for (const OperatorTime& time : shown) {
    text += fmt::format(
        "  {:<10}{:3.0f}% {:10.2f} us {:4} x {}{}\n", text.empty() ? "operators" : "",
        100 * share(time.cycles, busy_cycles(times)), run.job.chip.to_microseconds(time.cycles),
        time.nodes, time.op, time.engine == "ai_cpu" ? " (ai_cpu)" : "");
  }
  return text;
}

std::string compiled_rows(const graphs::CompiledNetwork& compiled) {
  std::set<std::string> reasons;
  size_t running = 0;
  for (const graphs::CompiledNode& node : compiled.nodes) {
    running += node.kernel || node.on_cpu ? 1 : 0;
    if (node.on_cpu && reasons.size() < kCpuReasonsShown) {
      reasons.insert(fmt::format("{}, as {}", node.op, *node.on_cpu));
    }
  }
  const auto tuned = std::ranges::count(compiled.kernels, true, &graphs::NodeKernel::is_tuned);
  std::string text = summary_row(
      "graph", fmt::format("{} run as {}, with {}{}", plural(compiled.model.nodes().size(), "node"),
                           running, plural(compiled.kernels.size(), "distinct kernel"),
                           tuned > 0 ? fmt::format(", {} of them tiled by the bank", tuned) : ""));
  if (!reasons.empty()) text += summary_row("ai_cpu", fmt::format("{}", fmt::join(reasons, "; ")));
  const graphs::Schedule& schedule = compiled.schedule;
  const auto bytes = [](int64_t count) { return describe_bytes(static_cast<double>(count)); };
  return text +
         summary_row("memory",
                     fmt::format("{} of weights, and {} to work in ({} without reuse)",
                                 bytes(schedule.weight_bytes()), bytes(schedule.working_bytes()),
                                 bytes(schedule.bytes_without_reuse())));
}

std::string network_values_text(const NetworkRun& run) {
  if (run.timing_only) return "not computed (timing only)";
  if (!run.matches_reference().has_value()) return "not compared";
  if (const std::optional<size_t> wrong = run.first_wrong_node) {
    return fmt::format("FAILED: the first wrong node is '{}'",
                       run.compiled.graph.nodes()[*wrong].name);
  }
  size_t checked = 0;
  size_t unchecked = 0;
  double worst = 0;
  for (size_t index = 0; index < run.checks.size(); ++index) {
    const std::optional<graphs::NodeCheck>& check = run.checks[index];
    const graphs::CompiledNode& node = run.compiled.nodes[index];
    if (check) worst = std::max(worst, check->comparison.max_scaled_error);
    if (node.kernel || node.on_cpu) ++(check ? checked : unchecked);
  }
  std::string text =
      fmt::format("{} the reference, largest relative error {:.1e}",
                  checked == 1 ? "1 node matches" : plural(checked, "node") + " match", worst);
  if (unchecked > 0) text += fmt::format("; {} not checked", unchecked);
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    const RunOutput& output = run.outputs[i];
    if (!output.comparison) continue;
    if (!output.comparison->passed()) {
      return fmt::format("FAILED: {} is not as expected, though {}", output.name, text);
    }
    if (run.job.outputs[i].expect || run.job.outputs[i].expected) {
      text += fmt::format("; {} is as expected, within {:.1e}", output.name,
                          output.comparison->max_scaled_error);
    }
  }
  return "passed: " + text;
}

}  // namespace

std::string task_name(const NetworkRun& run, const NetworkTask& task) {
  const Step& step = run.compiled.schedule.steps[task.step];
  const graphs::Graph& graph = run.compiled.graph;
  if (step.kind == Step::Kind::Input) return graph.value(graph.inputs()[step.index]).name;
  return step.kind == Step::Kind::Output ? graph.outputs()[step.index].name
                                         : graph.nodes()[step.index].name;
}

std::string task_op(const NetworkRun& run, const NetworkTask& task) {
  if (!task.is_launch()) return std::string(name_of(task.kind));
  return run.compiled.nodes[run.compiled.schedule.steps[task.step].index].op;
}

std::vector<OperatorTime> time_by_operator(const NetworkRun& run) {
  std::map<std::pair<std::string, std::string>, OperatorTime> groups;
  for (const NetworkTask& task : run.tasks) {
    const OperatorTime first{task_op(run, task),
                             std::string(task.is_launch() ? name_of(task.kind) : "copy")};
    OperatorTime& time = groups.try_emplace({first.op, first.engine}, first).first->second;
    time.nodes += task.launch == 0 ? 1 : 0;
    time.launches += 1;
    time.cycles += task.cycles();
  }
  std::vector<OperatorTime> times;
  times.reserve(groups.size());
  for (auto& [key, time] : groups) times.push_back(std::move(time));
  std::ranges::stable_sort(times, std::greater(), &OperatorTime::cycles);
  return times;
}

double network_roofline_us(const NetworkRun& run) {
  const configs::Chip& chip = run.job.chip;
  double cube_cycles = 0;
  for (const graphs::Node& node : run.compiled.graph.nodes()) {
    cube_cycles += least_cube_cycles(*node.op, node.call, chip);
  }
  if (cube_cycles > 0) cube_cycles /= chip.cube_cores().count;
  // A Gather reads only part of its table, and a warm L2 holds some of the rest.
  auto cold_bytes = static_cast<uint64_t>(run.compiled.schedule.weight_bytes());
  for (const JobInput& input : run.job.inputs) {
    if (!run.job.network->weights.contains(input.name)) cold_bytes += input.desc.bytes();
  }
  cold_bytes = std::min(cold_bytes, run.totals.memory.hbm_read_bytes);
  return std::max(cube_cycles, static_cast<double>(cold_bytes) / chip.hbm.bytes_per_cycle) /
         chip.mhz;
}

std::string network_verdict(const NetworkRun& run) {
  if (!run.completed) return "The run stopped on an error, so the figures cover only part of it.";
  const std::vector<OperatorTime> times = time_by_operator(run);
  if (times.empty()) return "There is nothing to compute.";
  Cycle starting = 0;
  for (const NetworkTask& task : run.tasks) {
    if (task.kind != TaskKind::AiCore) continue;
    // The average core's wait, since the first are at work while the last are being started.
    starting += std::min(task.cycles(), run.job.chip.launch_overhead((task.cores + 1) / 2));
  }
  const OperatorTime& top = times.front();
  const Cycle all = busy_cycles(times);
  return fmt::format("{}{} takes {:.0f}% of the time, and waiting for cores to start {:.0f}%.",
                     top.engine == "copy" ? "The copy " : "",
                     top.op + (top.engine == "ai_cpu" ? " on the AI CPU" : ""),
                     100 * share(top.cycles, all), 100 * share(starting, all));
}

std::string describe_network(const Job& job) {
  return fmt::format("{}{} on {} ({}){}", job.network->name,
                     job.network->in_float16 ? " in float16" : "", job.chip.name,
                     job.chip.calibration_in_brief(), job.warm_l2 ? ", L2 warm" : "");
}

std::string compilation_text(const Job& job, const graphs::CompiledNetwork& compiled) {
  return describe_network(job) + "\n" + compiled_rows(compiled);
}

std::string summary_text(const NetworkRun& run) {
  const auto launches =
      static_cast<uint64_t>(std::ranges::count_if(run.tasks, &NetworkTask::is_launch));
  std::string text = describe_network(run.job) + "\n";
  text += summary_row("time", fmt::format("{:.2f} us: {}, {}, {} of {:.2f} us, {}",
                                          run.microseconds(), plural(run.cycles, "cycle"),
                                          plural(run.totals.instructions, "instruction"),
                                          plural(launches, "launch", "es"),
                                          run.job.chip.to_microseconds(run.launch_cycles()),
                                          plural(run.compiled.schedule.streams, "stream")));
  text += compiled_rows(run.compiled) + operator_table(run);
  text += summary_row("verdict", network_verdict(run));
  text += summary_row("values", network_values_text(run));
  for (size_t i = 0; i < run.drift.size(); ++i) {
    text += summary_row("drift", fmt::format("{} is within {:.1e} of the whole model's reference",
                                             run.outputs[i].name, run.drift[i].max_scaled_error));
  }
  return text + summary_row("findings", findings_text(run.findings, run.checkers));
}

std::vector<std::string> diagnostics(const NetworkRun& run) {
  return diagnostics(run.findings, run.outputs);
}

}  // namespace aicsim::host
