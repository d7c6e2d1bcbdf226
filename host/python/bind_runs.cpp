// Jobs and their runs.
#include <fmt/format.h>
#include <pthread.h>

#include <future>
#include <sstream>
#include <thread>

#include "host/python/bindings.h"
#include "host/results/kernel_files.h"
#include "host/results/network.h"
#include "host/results/report_page.h"
#include "host/results/write.h"
#include "host/tuning/bank.h"

namespace aicsim::host {
namespace {

// A run without its device, which is large and belongs to the thread that made it.
struct FinishedRun {
  Run run;
  Analysis analysis;
  TraceOptions trace;
  std::vector<std::vector<std::byte>> outputs;
};

// `held` keeps the bytes.
std::map<std::string, TensorView> view_arrays(const py::dict& arrays,
                                              std::vector<py::buffer_info>& held) {
  std::map<std::string, TensorView> views;
  for (const auto& [name, packed] : arrays) {
    views[name.cast<std::string>()] = view_array(packed, held.emplace_back());
  }
  return views;
}

Job read_job_for_python(const std::string& file, const std::optional<std::string>& text,
                        std::optional<std::string> chip, std::vector<std::string> settings,
                        const py::dict& arrays, const py::dict& expected) {
  std::vector<py::buffer_info> held;
  JobOptions options{.chip = std::move(chip), .settings = std::move(settings)};
  options.arrays = view_arrays(arrays, held);
  options.expected = view_arrays(expected, held);
  const InLibrary inside;
  return text ? parse_job(*text, options, file) : load_job(file, options);
}

std::string compile_for_python(const Job& job) {
  if (job.network) throw InputError("a network has many kernels; `aicsim compile` writes each");
  const InLibrary inside;
  return make_kernel_files(job, make_plan(job)).assembly;
}

// The reference of a large product takes minutes and cannot be stopped. So it gets a thread, which
// an interruption leaves to end by itself.
void make_reference_interruptible(Job& job, InLibrary& inside) {
  constexpr int64_t kLongProductMacs = int64_t{1} << 29;
  if (job.op == nullptr || !job.op->reference || !job.op->least_cube_macs ||
      job.op->least_cube_macs(job.call) < kLongProductMacs) {
    return;
  }
  auto op = std::make_shared<kernels::Operator>(*job.op);
  op->reference = [reference = job.op->reference, &inside](const kernels::OpCall& call,
                                                           const kernels::WideTensors& inputs) {
    std::packaged_task task([=] {
      pthread_setname_np(pthread_self(), "aicsim-ref");
      return reference(call, inputs);
    });
    auto outputs = task.get_future();
    std::thread(std::move(task)).detach();
    while (outputs.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
      if (!inside.may_continue()) inside.check_not_interrupted();
    }
    return outputs.get();
  };
  job.op = op.get();
  job.own_op = std::move(op);
}

RunOptions read_run_options(const py::dict& settings) {
  return {.timing_only = settings["timing_only"].cast<bool>(),
          .reference = settings["reference"].cast<bool>(),
          .trace = settings["trace"].cast<bool>(),
          .checkers = settings["checkers"].cast<bool>(),
          .max_cycles = settings["max_cycles"].cast<std::optional<Cycle>>()};
}

std::unique_ptr<FinishedRun> run_for_python(Job job, const py::dict& settings) {
  auto finished = std::make_unique<FinishedRun>();
  finished->trace.cores = settings["trace_cores"].cast<std::vector<int>>();
  int cores = 0;
  for (const configs::CoreKind& kind : job.chip.core_kinds) cores += kind.count;
  for (const int core : finished->trace.cores) {
    if (core >= 0 && core < cores) continue;
    throw InputError(fmt::format("trace_cores has {}, but the cores of {} are 0 to {}", core,
                                 job.chip.name, cores - 1));
  }
  RunOptions options = read_run_options(settings);
  options.retention.first_cores = finished->trace.cores;
  const auto bank = settings["bank"].cast<std::optional<std::string>>();

  InLibrary inside;
  options.on_progress = [&](const RunProgress& /*progress*/) { return inside.may_continue(); };
  if (bank) Bank(*bank).apply(job);
  make_reference_interruptible(job, inside);
  Run run = run_job(std::move(job), options);
  inside.check_not_interrupted();
  if (options.trace) recover_dropped_cores(run, options, finished->trace.cores);
  inside.check_not_interrupted();
  for (RunOutput& output : run.outputs) {
    output.tensor.bytes =
        finished->outputs.emplace_back(output.tensor.bytes.begin(), output.tensor.bytes.end());
  }
  run.device.reset();
  finished->run = std::move(run);
  finished->analysis = analyse(finished->run);
  return finished;
}

py::str report_of(const FinishedRun& finished) {
  const auto& [run, analysis, trace, outputs] = finished;
  const traces::Coverage coverage = traces::choose_cores(
      analysis.view, analysis.path,
      trace.cores.empty() ? traces::kReportBudget : run.recorder->limit(), trace.cores);
  std::ostringstream page;
  write_report_page(run, analysis, coverage,
                    summary_json(run, analysis, Timelines{coverage, coverage}, {}), page);
  return to_python_text(page.view());
}

py::dict pack_outputs(const std::vector<RunOutput>& all) {
  py::dict outputs;
  for (const RunOutput& output : all) {
    outputs[to_python_text(output.name)] = pack_array(output.tensor);
  }
  return outputs;
}

std::vector<std::string> write_finished(const FinishedRun& finished, const std::string& folder) {
  const InLibrary inside;
  const Written written = write_run(finished.run, finished.analysis, folder, finished.trace);
  return {written.set_aside.begin(), written.set_aside.end()};
}

using graphs::NetworkRun;

std::unique_ptr<NetworkRun> run_network_for_python(const Job& job, const py::dict& settings) {
  graphs::NetworkOptions options{.run = read_run_options(settings)};
  options.traced_nodes = settings["trace_nodes"].cast<std::vector<std::string>>();
  const auto file = settings["bank"].cast<std::optional<std::string>>();

  InLibrary inside;
  const std::optional<Bank> bank = file ? std::optional(Bank(*file)) : std::nullopt;
  options.compile.bank = bank ? &*bank : nullptr;
  options.run.on_progress = [&](const RunProgress& /*progress*/) { return inside.may_continue(); };
  auto run = std::make_unique<NetworkRun>(run_network(job, options));
  inside.check_not_interrupted();
  return run;
}

py::str network_report_of(const NetworkRun& run) {
  std::ostringstream page;
  write_network_page(run, page);
  return to_python_text(page.view());
}

std::vector<std::string> write_network_for_python(const NetworkRun& run, const std::string& folder,
                                                  bool with_trace) {
  const InLibrary inside;
  const Written written = write_network_run(run, folder, with_trace);
  return {written.set_aside.begin(), written.set_aside.end()};
}

}  // namespace

void bind_runs(py::module_& module) {
  py::class_<Job>(module, "Job")
      .def(py::init(&read_job_for_python))
      .def("is_network", [](const Job& self) { return self.network != nullptr; })
      .def("assembly", [](const Job& self) { return to_python_text(compile_for_python(self)); });
  py::class_<NetworkRun>(module, "NetworkRun")
      .def(py::init(&run_network_for_python))
      .def("outputs", [](const NetworkRun& self) { return pack_outputs(self.outputs); })
      .def("report", network_report_of)
      .def("write", write_network_for_python)
      .def("summary", [](const NetworkRun& self) { return summary_json(self, 0); })
      .def("text", [](const NetworkRun& self) { return to_python_text(summary_text(self)); })
      .def("diagnostics",
           [](const NetworkRun& self) { return to_python_lines(diagnostics(self)); });
  py::class_<FinishedRun>(module, "Run")
      .def(py::init(&run_for_python))
      .def("outputs", [](const FinishedRun& self) { return pack_outputs(self.run.outputs); })
      .def("report", report_of)
      .def("write", write_finished)
      .def("summary",
           [](const FinishedRun& self) { return summary_json(self.run, self.analysis, {}, 0); })
      .def("text",
           [](const FinishedRun& self) {
             return to_python_text(summary_text(self.run, self.analysis, {}));
           })
      .def("diagnostics",
           [](const FinishedRun& self) { return to_python_lines(diagnostics(self.run)); })
      .def("assembly", [](const FinishedRun& self) {
        return to_python_text(make_kernel_files(self.run.job, self.run.plan).assembly);
      });
}

}  // namespace aicsim::host
