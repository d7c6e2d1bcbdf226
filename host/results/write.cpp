#include "host/results/write.h"

#include <fmt/format.h>

#include <future>

#include "host/results/kernel_files.h"
#include "host/results/output_files.h"
#include "host/results/output_folder.h"
#include "host/results/profile_files.h"
#include "host/results/report_page.h"
#include "host/runs/stopwatch.h"
#include "host/tensors/npy.h"
#include "traces/chrome_trace.h"

namespace aicsim::host {
namespace {

constexpr std::string_view kSummaryFile = "summary.json";
constexpr std::string_view kTraceFile = "trace.json";
constexpr std::string_view kProfileFolder = "profile/";
constexpr std::string_view kIrFolder = "ir/";

void stage_text(OutputFolder& out, std::string_view name, std::string_view text, Written& written) {
  written.names.emplace_back(name);
  out.stage(written.names.back(), text);
}

void stage_arrays(OutputFolder& out, const Job& job) {
  for (const JobInput& input : job.inputs) {
    const auto* bytes = std::get_if<std::vector<std::byte>>(&input.source);
    if (bytes == nullptr) continue;
    out.stage(saved_input_name(job, input), [&](std::ostream& stream) {
      write_npy({input.desc, *bytes}, stream);
    });
  }
}

void stage_profile(OutputFolder& out, const Run& run, const Analysis& analysis,
                   std::vector<int> cores, Written& written) {
  if (cores.empty()) cores = traces::slowest_cores(analysis.view);
  for (const traces::ProfileFile& file : make_profile_files(run, analysis, cores)) {
    out.stage(std::string(kProfileFolder) + file.name, file.text);
  }
  written.names.emplace_back(kProfileFolder);
}

Timelines choose_timelines(const Run& run, const Analysis& analysis, const TraceOptions& trace) {
  const auto choose = [&](uint64_t usual) {
    const uint64_t budget =
        trace.budget.value_or(trace.cores.empty() ? usual : run.recorder->limit());
    return traces::choose_cores(analysis.view, analysis.path, budget, trace.cores);
  };
  return {choose(traces::kChromeTraceBudget), choose(traces::kReportBudget)};
}

void stage_report(OutputFolder& out, const Run& run, const Analysis& analysis,
                  const Timelines& timelines) {
  out.stage(std::string(kReportFile), [&](std::ostream& stream) {
    write_report_page(run, analysis, timelines.report, summary_json(run, analysis, timelines, {}),
                      stream);
  });
}

}  // namespace

void refuse_to_overwrite(const Job& job, const std::filesystem::path& file) {
  if (job.reads(file)) {
    throw InputError({file.string()},
                     "the job reads this file, and its results would replace it; choose another "
                     "folder with -o");
  }
}

std::filesystem::path default_output_folder(const Job& job) {
  const bool is_usable = job.name.find_first_not_of('.') != std::string::npos;
  return std::filesystem::path("out") / (is_usable ? job.name : "job");
}

void check_run_folder(const Job& job, bool timing_only, const std::filesystem::path& folder) {
  OutputFolder::check_writable(folder);
  refuse_to_overwrite(job, folder / kSummaryFile);
  refuse_to_overwrite(job, folder / kTraceFile);
  refuse_to_overwrite(job, folder / kReportFile);
  if (timing_only) return;
  for (const std::string& file : files_of_outputs(job)) refuse_to_overwrite(job, folder / file);
}

Written write_run(const Run& run, const Analysis& analysis, const std::filesystem::path& folder,
                  const TraceOptions& trace) {
  const Stopwatch watch;
  const Job& job = run.job;
  check_run_folder(job, run.timing_only, folder);
  OutputFolder out(folder);
  Written written;

  // The trace takes about as long as all the rest.
  std::future<void> writing_trace;
  if (run.recorder && trace.enabled) {
    written.timelines = choose_timelines(run, analysis, trace);
    writing_trace = std::async([&] {
      out.stage(std::string(kTraceFile), [&](std::ostream& stream) {
        traces::write_chrome_trace(analysis.view, written.timelines->trace, stream);
      });
    });
  }
  const std::vector<std::string> output_files = files_of_outputs(job);
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    out.stage(output_files[i],
              [&](std::ostream& stream) { write_npy(run.outputs[i].tensor, stream); });
  }
  if (!run.outputs.empty()) written.names.emplace_back("outputs/");
  // Someone who runs a folder's own kernel.s, edited, keeps it and the job that goes with it.
  const bool runs_folders_kernel = job.reads(folder / kAssemblyFile);
  if (!runs_folders_kernel && !run.plan.on_ai_cpu()) {
    const KernelFiles files = make_kernel_files(job, run.plan);
    stage_text(out, kAssemblyFile, files.assembly, written);
    if (!files.job.empty() && !job.reads(folder / kKernelJobFile))
      stage_text(out, kKernelJobFile, files.job, written);
    stage_arrays(out, job);
  }
  if (run.recorder) stage_profile(out, run, analysis, trace.cores, written);
  if (written.timelines) {
    stage_report(out, run, analysis, *written.timelines);
    writing_trace.get();
    written.names.emplace_back(kTraceFile);
    written.names.emplace_back(kReportFile);
  }
  stage_text(out, kSummaryFile,
             summary_json(run, analysis, written.timelines, analysis.seconds + watch.seconds()),
             written);

  written.set_aside = out.commit([&](const std::string& name) {
    const bool is_result = name == kTraceFile || name == kReportFile ||
                           name.starts_with(kProfileFolder) || name.starts_with("outputs/") ||
                           name.starts_with("nodes/") || name.starts_with(kSavedInputsFolder);
    return is_result && !job.reads(folder / name);
  });
  return written;
}

Written write_compilation(const Job& job, const Plan& plan, const std::vector<IrDump>& dumps,
                          const std::filesystem::path& folder) {
  OutputFolder::check_writable(folder);
  refuse_to_overwrite(job, folder / kAssemblyFile);
  refuse_to_overwrite(job, folder / kKernelJobFile);
  const KernelFiles files = make_kernel_files(job, plan);
  OutputFolder out(folder);
  Written written;

  for (size_t i = 0; i < dumps.size(); ++i) {
    const std::string stem = safe_file_name(dumps[i].kernel + "-" + dumps[i].pass);
    out.stage(fmt::format("{}{:02}-{}.ir", kIrFolder, i, stem), dumps[i].text);
  }
  if (!dumps.empty()) written.names.emplace_back(kIrFolder);
  stage_text(out, kAssemblyFile, files.assembly, written);
  stage_text(out, kKernelJobFile, files.job, written);
  written.set_aside =
      out.commit([](const std::string& name) { return name.starts_with(kIrFolder); });
  return written;
}

}  // namespace aicsim::host
