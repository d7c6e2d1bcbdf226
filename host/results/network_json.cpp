// A network's summary.json, which is also all that its page reads.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ostream>

#include "host/results/network.h"
#include "host/results/summary_parts.h"

namespace aicsim::host {
namespace {

using graphs::NetworkRun;
using graphs::NetworkTask;
using graphs::Step;

Json tensor_json(const std::string& name, const TensorDesc& desc) {
  return {{"name", name},
          {"dtype", name_of(desc.dtype)},
          {"shape", desc.shape},
          {"format", name_of(desc.format.value_or(kernels::Format::ND))}};
}

Json node_json(const NetworkRun& run, size_t index) {
  const graphs::CompiledNetwork& compiled = run.compiled;
  const graphs::Node& node = compiled.graph.nodes()[index];
  const graphs::CompiledNode& placed = compiled.nodes[index];
  const graphs::NodeKernel* kernel = placed.kernel ? &compiled.kernels[*placed.kernel] : nullptr;
  const std::optional<graphs::NodeCheck>& check = run.checks[index];
  Json json{{"name", node.name},
            {"op", placed.op},
            {"engine", kernel          ? Json("ai_core")
                       : placed.on_cpu ? Json("ai_cpu")
                                       : Json()},
            {"why_ai_cpu", or_null(placed.on_cpu)},
            {"sources", Json::array()},
            {"inputs", Json::array()},
            {"outputs", Json::array()},
            {"kernel", or_null(placed.kernel)},
            {"algorithm", kernel ? or_null(kernel->plan.algorithm) : Json()},
            {"tiling", kernel ? Json(kernel->plan.tiling) : Json::object()},
            {"tuned", kernel != nullptr && kernel->is_tuned},
            {"check", check ? comparison_json(check->comparison, {}) : Json()},
            {"report", run.pages.contains(index) ? Json(page_file_name(run, index)) : Json()}};
  for (const size_t source : node.sources)
    json["sources"].push_back(compiled.model.nodes()[source].name);
  for (const std::string& name : node.input_names()) {
    const graphs::ValueId id = node.inputs.at(name);
    json["inputs"].push_back(tensor_json(compiled.graph.value(id).name, compiled.graph.desc(id)));
  }
  for (const graphs::ValueId id : node.outputs) {
    json["outputs"].push_back(tensor_json(compiled.graph.value(id).name, compiled.graph.desc(id)));
  }
  return json;
}

Json task_json(const NetworkRun& run, const NetworkTask& task) {
  const Step& step = run.compiled.schedule.steps[task.step];
  Json json{{"name", task_name(run, task)},
            {"op", task_op(run, task)},
            {"engine", task.is_launch() ? name_of(task.kind) : "copy"},
            {"cycles", task.cycles()},
            {"start", task.start},
            {"submitted", task.submitted},
            {"stream", step.stream},
            {"node", step.kind == Step::Kind::Node ? Json(step.index) : Json()},
            {"bytes", task.bytes}};
  if (task.kind != TaskKind::AiCore) return json;
  const size_t kernel = run.compiled.nodes[step.index].kernel.value();
  const KernelLaunch& launch = run.compiled.kernels[kernel].plan.launches[task.launch];
  json["kernel_name"] = launch.program.name;
  json["blocks"] = launch.blocks;
  json["cores"] = task.cores;
  json["instructions"] = task.instructions;
  json["l2_read_hit_rate"] = std::round(task.l2_read_hit_rate * 1e4) / 1e4;
  Json& busy = json["busy"] = Json::object();
  for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
    if (task.busy[pipe] > 0)
      busy[std::string(kPipeNames[pipe])] = std::round(task.busy[pipe] * 1e4) / 1e4;
  }
  return json;
}

// [cycle, bytes] at each change of the bytes that inputs, results and workspaces hold.
Json live_bytes_json(const NetworkRun& run) {
  const graphs::Schedule& schedule = run.compiled.schedule;
  std::map<size_t, std::pair<Cycle, Cycle>> spans;  // by step
  for (const NetworkTask& task : run.tasks) {
    spans.try_emplace(task.step, task.start, 0).first->second.second = task.end;
  }
  std::map<Cycle, int64_t> changes;
  for (const graphs::Buffer& buffer : schedule.buffers) {
    if (schedule.slots[buffer.slot].constant || buffer.steps.empty()) continue;
    const auto written = spans.find(buffer.steps.front());
    if (written == spans.end()) continue;
    Cycle end = 0;
    for (const size_t step : buffer.steps) {
      end = std::max(end, spans.contains(step) ? spans[step].second : run.cycles);
    }
    changes[written->second.first] += buffer.bytes;
    changes[end] -= buffer.bytes;
  }
  Json series = Json::array();
  int64_t live = 0;
  for (const auto& [cycle, change] : changes) series.push_back({cycle, live += change});
  return series;
}

Json network_reference_json(const NetworkRun& run) {
  const std::optional<bool> matches = run.matches_reference();
  if (!matches) return nullptr;
  const std::optional<size_t> wrong = run.first_wrong_node;
  return {{"passed", *matches},
          {"outputs", comparisons_json(run.job, run.outputs)},
          {"nodes_checked",
           std::ranges::count_if(run.checks, [](const auto& c) { return c.has_value(); })},
          {"first_wrong_node", wrong ? Json(run.compiled.graph.nodes()[*wrong].name) : Json()}};
}

Json drift_json(const NetworkRun& run) {
  Json json;
  for (size_t i = 0; i < run.drift.size(); ++i) {
    json[run.outputs[i].name] = {{"max_abs_error", run.drift[i].max_abs_error},
                                 {"max_scaled_error", run.drift[i].max_scaled_error}};
  }
  return json;
}

}  // namespace

std::string summary_json(const NetworkRun& run, std::optional<double> write_seconds) {
  const Job& job = run.job;
  const graphs::CompiledNetwork& compiled = run.compiled;
  const graphs::Schedule& schedule = compiled.schedule;
  Json summary{{"format_version", kSummaryFormatVersion},
               {"aicsim_version", AICSIM_VERSION},
               {"job", job.name},
               {"title", describe_network(job)},
               {"chip", job.chip.name},
               {"calibrated", !job.chip.calibrated.empty()},
               {"mhz", job.chip.mhz},
               {"op", nullptr},
               {"passed", run.passed()},
               {"completed", run.completed},
               {"timing_only", run.timing_only},
               {"checkers", run.checkers},
               {"l2", job.warm_l2 ? "warm" : "cold"},
               {"seed", job.seed},
               {"cycles", run.cycles},
               {"time_us", run.microseconds()},
               {"instructions", run.totals.instructions},
               {"algorithm", nullptr},
               {"tiling", Json::object()},
               {"pipes", pipe_totals_json(run.totals)},
               {"memory", memory_json(run.totals, job.chip)},
               {"roofline_us", network_roofline_us(run)},
               {"verdict", network_verdict(run)},
               {"network",
                {{"name", job.network->name},
                 {"precision", job.network->in_float16 ? "fp16" : "model"},
                 {"model_nodes", compiled.model.nodes().size()},
                 {"distinct_kernels", compiled.kernels.size()},
                 {"streams", schedule.streams},
                 {"launch_cycles", run.launch_cycles()},
                 {"weight_bytes", schedule.weight_bytes()},
                 {"working_bytes", schedule.working_bytes()},
                 {"bytes_without_reuse", schedule.bytes_without_reuse()}}},
               {"reference", network_reference_json(run)},
               {"drift", drift_json(run)},
               {"findings", findings_json(run.findings)},
               {"outputs", outputs_json(job, !run.outputs.empty())}};
  for (const char* key : {"operators", "kernels", "copies", "nodes"}) summary[key] = Json::array();
  for (const OperatorTime& time : time_by_operator(run)) {
    summary["operators"].push_back({{"op", time.op},
                                    {"engine", time.engine},
                                    {"nodes", time.nodes},
                                    {"launches", time.launches},
                                    {"cycles", time.cycles}});
  }
  for (const NetworkTask& task : run.tasks) {
    summary[task.is_launch() ? "kernels" : "copies"].push_back(task_json(run, task));
  }
  for (size_t i = 0; i < compiled.nodes.size(); ++i) summary["nodes"].push_back(node_json(run, i));
  summary["live_bytes"] = live_bytes_json(run);
  if (write_seconds)
    summary["wall_seconds"] = wall_json(run.wall, run.seconds_on_pages + *write_seconds);
  return dump_json(summary);
}

void write_network_trace(const NetworkRun& run, std::ostream& out) {
  const configs::Chip& chip = run.job.chip;
  const char* separator = R"({"displayTimeUnit":"ns","traceEvents":[)";
  const auto put = [&](const Json& event) {
    out << std::exchange(separator, ",") << '\n'
        << event.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  const auto name = [&](const char* what, size_t thread, const std::string& text) {
    put({{"ph", "M"}, {"name", what}, {"pid", 0}, {"tid", thread}, {"args", {{"name", text}}}});
  };
  name("process_name", 0, chip.name);
  for (size_t stream = 0; stream < run.compiled.schedule.streams; ++stream) {
    name("thread_name", stream, fmt::format("stream {}", stream));
  }
  for (const NetworkTask& task : run.tasks) {
    const Json figures = task_json(run, task);
    put({{"ph", "X"},
         {"name", figures["name"]},
         {"cat", figures["engine"]},
         {"pid", 0},
         {"tid", figures["stream"]},
         {"ts", chip.to_microseconds(task.start)},
         {"dur", chip.to_microseconds(task.cycles())},
         {"args", figures}});
  }
  for (const Json& point : live_bytes_json(run)) {
    put({{"ph", "C"},
         {"name", "live memory"},
         {"pid", 0},
         {"ts", chip.to_microseconds(point[0].get<Cycle>())},
         {"args", {{"bytes", point[1]}}}});
  }
  out << "\n]}\n";
}

}  // namespace aicsim::host
