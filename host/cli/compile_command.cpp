#include <fmt/format.h>

#include "host/cli/commands.h"
#include "host/cli/network_commands.h"
#include "host/cli/output.h"
#include "host/cli/terminal.h"
#include "host/results/kernel_files.h"
#include "host/results/summary.h"

namespace aicsim::host {
namespace {

ExitStatus compile_command(const JobArguments& arguments, bool dump_ir,
                           const NetworkArguments& network) {
  explain_interruptions();
  const Job job = load_job_or_model(arguments, network);
  if (job.network && dump_ir) {
    throw InputError(
        {"--dump-ir"},
        "this is for one operator's job; without it, a network gets such a job for each kernel");
  }
  if (job.network) return compile_network_command(job, arguments, network);
  const std::filesystem::path folder = choose_folder(arguments, job);
  if (dump_ir && job.has_own_kernel())
    job.fail_at("kernel", "the job's own kernel has no IR for --dump-ir to write");
  std::vector<IrDump> dumps;
  kernels::IrObserver observer;
  if (dump_ir) {
    observer = [&](const std::string& kernel, std::string_view pass, const std::string& text) {
      dumps.push_back({kernel, std::string(pass), text});
    };
  }
  const Plan plan = make_plan(job, observer);
  if (plan.on_ai_cpu()) job.fail_at("op", "it runs on the AI CPU, which has no kernel to compile");

  const Uninterrupted guard;
  const Written written = write_compilation(job, plan, dumps, folder);
  mention_backups(written);
  if (arguments.quiet) return ExitStatus::Fine;
  fmt::print("{} for {}\n", job.op ? job.op->name : job.name, job.chip.name);
  if (plan.algorithm) fmt::print("{}", summary_row("tiling", describe_tiling(plan)));
  for (const KernelLaunch& launch : plan.launches) {
    const std::string size = launch.native
                                 ? "Ascend C"
                                 : fmt::format("{} instructions", launch.program.statements.size());
    fmt::print("{}", summary_row("kernel", fmt::format("{}: {}, blocks={}", launch.program.name,
                                                       size, launch.blocks)));
  }
  print_files(written, folder);
  if (plan.has_native_kernel()) return ExitStatus::Fine;
  fmt::print("  {:<10}edit {}, then: aicsim run {}\n", "next", kAssemblyFile,
             as_shell_word(folder / kKernelJobFile));
  return ExitStatus::Fine;
}

}  // namespace

void declare_compile(Command& command) {
  auto& job = command.make<JobArguments>();
  auto& dump_ir = command.make<bool>();
  auto& network = command.make<NetworkArguments>();
  add_job_options(command, job);
  command.add_flag("--dump-ir", dump_ir, "Also write the IR after each pass, in ir/");
  add_network_options(command, network);
  add_dump_graph_option(command, network);
  command.action = [&job, &dump_ir, &network] { return compile_command(job, dump_ir, network); };
}

}  // namespace aicsim::host
