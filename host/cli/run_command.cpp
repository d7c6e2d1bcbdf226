#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <utility>

#include "host/cli/commands.h"
#include "host/cli/examples.h"
#include "host/cli/network_commands.h"
#include "host/cli/output.h"
#include "host/cli/terminal.h"
#include "host/results/summary.h"
#include "host/tuning/bank.h"

namespace aicsim::host {
namespace {

// "0,4-7", or "all"
std::vector<int> parse_cores(std::string_view list, const configs::Chip& chip) {
  int count = 0;
  for (const configs::CoreKind& kind : chip.core_kinds) count += kind.count;
  const auto parse_core = [&](std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    int core = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), core).ptr;
    if (end == text.data() + text.size() && core >= 0 && core < count) return core;
    throw InputError(
        {"--trace-cores"},
        fmt::format("'{}' is not a core of {}, which has 0 to {}; give a list such as 0,4-7", text,
                    chip.name, count - 1));
  };
  const std::string ranges = list == "all" ? fmt::format("0-{}", count - 1) : std::string(list);
  std::vector<int> cores;
  for (size_t at = 0; at <= ranges.size();) {
    const std::string range = ranges.substr(at, ranges.find(',', at) - at);
    at += range.size() + 1;
    const size_t dash = range.find('-', 1);
    const int first = parse_core(range.substr(0, dash));
    const int last = dash == std::string::npos ? first : parse_core(range.substr(dash + 1));
    if (last < first)
      throw InputError({"--trace-cores"}, fmt::format("'{}' runs backwards", range));
    for (int core = first; core <= last; ++core) {
      if (std::ranges::count(cores, core) == 0) cores.push_back(core);
    }
  }
  return cores;
}

void mention_absent_cores(const Written& written, const TraceOptions& trace) {
  if (written.timelines && !trace.cores.empty() && written.timelines->report.cores_kept.empty()) {
    fmt::print(stderr, "aicsim: note: none of the cores of --trace-cores ran a block\n");
  }
}

ExitStatus run_and_report(Job job, const JobArguments& arguments, RunArguments run_arguments,
                          const NetworkArguments& network) {
  if (job.network) return run_network_command(std::move(job), arguments, run_arguments, network);
  auto [options, trace, trace_cores, bank] = std::move(run_arguments);
  const std::string bank_note = bank ? Bank(*bank).apply(job) : "";
  if (trace_cores) trace.cores = parse_cores(*trace_cores, job.chip);
  options.retention = {std::max(options.retention.records, trace.budget.value_or(0)), trace.cores};
  const std::filesystem::path folder = choose_folder(arguments, job);
  check_run_folder(job, options.timing_only, folder);

  std::optional<ProgressLine> line(std::in_place);
  if (!arguments.quiet) line->follow(options);
  Run run = run_job(std::move(job), options);
  const Stopwatch watch;
  recover_dropped_cores(run, options, trace.cores);
  line.reset();
  Analysis analysis = analyse(run);
  analysis.seconds = watch.seconds();

  const Uninterrupted guard;
  const Written written = write_run(run, analysis, folder, trace);
  mention_backups(written);
  mention_absent_cores(written, trace);
  if (!arguments.quiet) {
    fmt::print("{}", summary_text(run, analysis, written.timelines));
    if (bank) fmt::print("{}", summary_row("bank", bank_note));
    print_files(written, folder);
    std::fflush(stdout);
  }
  for (const std::string& line : diagnostics(run)) fmt::print(stderr, "{}\n", line);
  return run.passed() ? ExitStatus::Fine : ExitStatus::KernelIsWrong;
}

ExitStatus demo_command(const JobArguments& arguments, const RunArguments& run) {
  explain_interruptions();
  const ExitStatus status = run_and_report(
      parse_job(example_text("jobs/batch_norm_training.yaml"), arguments.options, "demo.yaml"),
      arguments, run, {});
  if (!arguments.quiet) {
    fmt::print("{}", summary_row("next", "`aicsim examples` writes this job and others to edit"));
  }
  return status;
}

}  // namespace

void declare_demo(Command& command) {
  auto& job = command.make<JobArguments>();
  auto& run = command.make<RunArguments>();
  add_job_settings(command, job, "out/demo");
  add_run_options(command, run);
  command.action = [&job, &run] { return demo_command(job, run); };
}

void declare_run(Command& command) {
  auto& job = command.make<JobArguments>();
  auto& run = command.make<RunArguments>();
  auto& network = command.make<NetworkArguments>();
  add_job_options(command, job);
  add_run_options(command, run);
  add_network_options(command, network);
  add_dump_graph_option(command, network);
  add_network_run_options(command, network);
  command.action = [&job, &run, &network] {
    explain_interruptions();
    return run_and_report(load_job_or_model(job, network), job, run, network);
  };
}

}  // namespace aicsim::host
