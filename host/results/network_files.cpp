#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "host/graphs/onnx_dump.h"
#include "host/jobs/portable.h"
#include "host/results/network.h"
#include "host/results/output_files.h"
#include "host/results/output_folder.h"
#include "host/results/profile_files.h"
#include "host/results/report_page.h"
#include "host/runs/stopwatch.h"
#include "host/tensors/npy.h"
#include "traces/page/page.h"
#include "traces/profile/columns.h"
#include "traces/profile/csv.h"

namespace aicsim::host {
namespace {

constexpr size_t kLongestStem = 100;

std::string numbered_stem(size_t number, const std::string& name) {
  return fmt::format("{}-{}", number, safe_file_name(name).substr(0, kLongestStem));
}

// Files that go in a folder, and those that earlier results left there.
class NetworkFolder {
 public:
  NetworkFolder(const Job& job, const std::filesystem::path& folder)
      : job_(job), folder_(folder), out_(folder) {}

  void stage(const std::string& name, const std::function<void(std::ostream&)>& write) {
    refuse_to_overwrite(job_, folder_ / name);
    const std::string top =
        name.substr(0, name.find('/') == std::string::npos ? name.size() : name.find('/') + 1);
    if (written_.names.empty() || written_.names.back() != top) written_.names.push_back(top);
    out_.stage(name, write);
  }

  void stage_graphs(const std::vector<graphs::Stage>& stages) {
    for (size_t i = 0; i < stages.size(); ++i) {
      stage(fmt::format("graph/{}.onnx", numbered_stem(i, stages[i].name)),
            [&](std::ostream& out) { write_onnx(stages[i].graph, stages[i].name, out); });
    }
  }

  Written commit(std::initializer_list<std::string_view> stale) {
    written_.set_aside = out_.commit([&](const std::string& name) {
      const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
      return std::ranges::any_of(stale, starts) && !job_.reads(folder_ / name);
    });
    return written_;
  }

 private:
  const Job& job_;
  std::filesystem::path folder_;
  OutputFolder out_;
  Written written_;
};

// The columns of the vendor's profiler that describe a task.
void write_op_summary(const graphs::NetworkRun& run, std::ostream& out) {
  const graphs::CompiledNetwork& compiled = run.compiled;
  const configs::Chip& chip = run.job.chip;
  out << traces::kTaskColumns << '\n';
  std::vector<Cycle> free_at(compiled.schedule.streams);
  for (size_t id = 0; id < run.tasks.size(); ++id) {
    const graphs::NetworkTask& task = run.tasks[id];
    const graphs::Step& step = compiled.schedule.steps[task.step];
    const Cycle waited = task.start - std::exchange(free_at[step.stream], task.end);
    if (!task.is_launch()) continue;
    const graphs::Node& node = compiled.graph.nodes()[step.index];
    std::string_view type = "AI_CPU";
    int64_t blocks = 0;
    int64_t partners = 0;
    if (const std::optional<size_t> kernel = compiled.nodes[step.index].kernel) {
      const KernelLaunch& launch = compiled.kernels[*kernel].plan.launches[task.launch];
      blocks = launch.blocks;
      partners = launch.partner ? blocks * chip.vector_cores().cross_core.group_size : 0;
      const bool is_cubes = chip.is_coupled() || task.busy[index_of(Pipe::M)] > 0;
      type = launch.partner ? "MIX_AIC" : is_cubes ? "AI_CORE" : "AI_VECTOR_CORE";
    }
    std::vector<TensorDesc> inputs;
    for (const std::string& name : node.input_names()) inputs.push_back(node.call.input(name));
    std::vector<TensorDesc> outputs;
    for (const graphs::ValueId value : node.outputs) outputs.push_back(compiled.graph.desc(value));
    out << fmt::format("0,0,{},{},{},{},static,{},{:.3f}\t,{:.3f},{:.3f},{},{},,{},{},N/A\n", id,
                       step.stream, traces::csv_text(node.name),
                       traces::csv_text(task_op(run, task)), type, chip.to_microseconds(task.start),
                       chip.to_microseconds(task.cycles()), chip.to_microseconds(waited), blocks,
                       partners, tensor_cells(tensor_columns(inputs)),
                       tensor_cells(tensor_columns(outputs)));
  }
}

}  // namespace

std::string page_file_name(const graphs::NetworkRun& run, size_t node) {
  return fmt::format("nodes/{}.html", numbered_stem(node, run.compiled.graph.nodes()[node].name));
}

void write_network_page(const graphs::NetworkRun& run, std::ostream& out) {
  traces::write_page(
      {.title = describe_network(run.job),
       .module = "network.js",
       .styles = {"report.css", "network.css"},
       .blocks = {{"network", traces::PageBlock::Kind::Json, summary_json(run, {})}}},
      out);
}

Written write_network_run(const graphs::NetworkRun& run, const std::filesystem::path& folder,
                          bool with_trace) {
  const Stopwatch watch;
  check_run_folder(run.job, run.timing_only, folder);
  NetworkFolder files(run.job, folder);
  const std::vector<std::string> output_files = files_of_outputs(run.job);
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    files.stage(output_files[i], [&](std::ostream& out) { write_npy(run.outputs[i].tensor, out); });
  }
  files.stage_graphs(run.compiled.stages);
  files.stage("profile/op_summary_0.csv", [&](std::ostream& out) { write_op_summary(run, out); });
  for (const auto& page : run.pages) {
    files.stage(page_file_name(run, page.first), [&](std::ostream& out) { out << page.second; });
  }
  if (with_trace) {
    files.stage("trace.json", [&](std::ostream& out) { write_network_trace(run, out); });
    files.stage(std::string(kReportFile), [&](std::ostream& out) { write_network_page(run, out); });
  }
  files.stage("summary.json",
              [&](std::ostream& out) { out << summary_json(run, watch.seconds()); });
  return files.commit({"outputs/", "graph/", "profile/", "nodes/", "trace.json", kReportFile});
}

Written write_network_compilation(const Job& job, const graphs::CompiledNetwork& compiled,
                                  const std::filesystem::path& folder) {
  OutputFolder::check_writable(folder);
  NetworkFolder files(job, folder);
  files.stage_graphs(compiled.stages);
  for (size_t i = 0; i < compiled.kernels.size(); ++i) {
    const Job own = node_job(job, compiled.graph.nodes()[compiled.kernels[i].first_node]);
    files.stage(fmt::format("kernels/{}.yaml", numbered_stem(i, own.name)),
                [&](std::ostream& out) { out << emit_yaml(portable_document(own)); });
  }
  return files.commit({"graph/", "kernels/"});
}

}  // namespace aicsim::host
