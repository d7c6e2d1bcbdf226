#include <fmt/format.h>

#include "host/cli/commands.h"
#include "host/cli/output.h"
#include "host/cli/terminal.h"
#include "host/results/diff.h"
#include "host/results/output_folder.h"

namespace aicsim::host {
namespace {

struct DiffArguments {
  std::string a;
  std::string b;
  std::string output_folder = "out/diff";
  bool quiet = false;
};

ExitStatus diff_command(const DiffArguments& arguments) {
  explain_interruptions();
  const RunDiff diff = diff_runs(arguments.a, arguments.b);
  OutputFolder::check_writable(arguments.output_folder);

  const Uninterrupted guard;
  OutputFolder out(arguments.output_folder);
  Written written{.names = {std::string(kDiffFile)}};
  out.stage(written.names.back(), diff.page);
  written.set_aside = out.commit([](const std::string& /*name*/) { return false; });
  mention_backups(written);
  if (arguments.quiet) return ExitStatus::Fine;
  fmt::print("{}\n", diff.text);
  print_files(written, arguments.output_folder);
  return ExitStatus::Fine;
}

}  // namespace

void declare_diff(Command& command) {
  auto& arguments = command.make<DiffArguments>();
  command.add("a", "DIR_A", arguments.a, "One run's output folder").required();
  command.add("b", "DIR_B", arguments.b, "The other's").required();
  command.add("-o,--output", "DIR", arguments.output_folder, "The folder for the page [out/diff]");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only errors");
  command.action = [&arguments] { return diff_command(arguments); };
}

}  // namespace aicsim::host
