#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "host/cli/commands.h"
#include "host/cli/terminal.h"
#include "host/results/kernel_files.h"
#include "host/results/summary.h"
#include "host/results/write.h"

namespace aicsim::host {
namespace {

std::filesystem::path choose_folder(const JobArguments& arguments, const Job& job) {
  if (!arguments.output_folder) return default_output_folder(job);
  if (arguments.output_folder->empty()) throw InputError("-o needs the name of a folder");
  return *arguments.output_folder;
}

void mention_backups(const Written& written) {
  for (const std::filesystem::path& backup : written.set_aside) {
    fmt::print(stderr, "aicsim: note: a file that was not aicsim's own work is kept as {}\n",
               backup.string());
  }
}

Run run_with_progress(Job job, RunOptions options, bool quiet) {
  ProgressLine line;
  if (!quiet) {
    options.on_progress = [&line](const RunProgress& progress) {
      line.show(progress);
      return true;
    };
  }
  return run_job(std::move(job), options);
}

void print_files(const Written& written, const std::filesystem::path& folder) {
  for (size_t i = 0; i < written.names.size(); ++i) {
    const std::string& name = written.names[i];
    fmt::print("  {:<10}{}{}\n", i == 0 ? "files" : "", (folder / name).string(),
               name == "trace.json" ? "  (open it at https://ui.perfetto.dev)" : "");
  }
}

}  // namespace

ExitStatus run_command(const JobArguments& arguments, RunOptions options) {
  explain_interruptions();
  Job job = load_job(arguments.file, arguments.options);
  const std::filesystem::path folder = choose_folder(arguments, job);
  check_run_folder(job, options.timing_only, folder);
  const Run run = run_with_progress(std::move(job), std::move(options), arguments.quiet);

  const Uninterrupted guard;
  const Written written = write_run(run, folder);
  mention_backups(written);
  if (!arguments.quiet) {
    fmt::print("{}", summary_text(run));
    print_files(written, folder);
    std::fflush(stdout);
  }
  for (const std::string& line : diagnostics(run)) fmt::print(stderr, "{}\n", line);
  return run.passed() ? ExitStatus::Fine : ExitStatus::KernelIsWrong;
}

ExitStatus compile_command(const JobArguments& arguments, bool dump_ir) {
  explain_interruptions();
  const Job job = load_job(arguments.file, arguments.options);
  const std::filesystem::path folder = choose_folder(arguments, job);
  if (dump_ir && job.has_own_kernel())
    job.fail_at("kernel", "assembly has no IR for --dump-ir to write");
  std::vector<IrDump> dumps;
  kernels::IrObserver observer;
  if (dump_ir) {
    observer = [&](const std::string& kernel, std::string_view pass, const std::string& text) {
      dumps.push_back({kernel, std::string(pass), text});
    };
  }
  const Plan plan = make_plan(job, observer);

  const Uninterrupted guard;
  const Written written = write_compilation(job, plan, dumps, folder);
  mention_backups(written);
  if (arguments.quiet) return ExitStatus::Fine;
  fmt::print("{} for {}\n", job.op ? job.op->name : job.name, job.chip.name);
  if (plan.algorithm) fmt::print("{}", summary_row("tiling", describe_tiling(plan)));
  for (const KernelLaunch& launch : plan.launches) {
    fmt::print("{}", summary_row("kernel",
                                 fmt::format("{}: {} instructions, blocks={}", launch.program.name,
                                             launch.program.statements.size(), launch.blocks)));
  }
  print_files(written, folder);
  fmt::print("  {:<10}edit {}, then: aicsim run {}\n", "next", kAssemblyFile,
             (folder / kKernelJobFile).string());
  return ExitStatus::Fine;
}

}  // namespace aicsim::host
