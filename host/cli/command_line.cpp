#include "host/cli/command_line.h"

#include <fmt/format.h>

#include <new>

#include "host/cli/commands.h"

namespace aicsim::host {
namespace {

constexpr const char* kHelpFooter = R"(
Examples:
  aicsim run configs/jobs/add.yaml
  aicsim run configs/jobs/add.yaml --set tiling.buffers=1 --timing-only
  aicsim tune configs/jobs/tune_mat_mul.yaml
  aicsim diff out/before out/after
  aicsim ops BatchNorm

Exit status: 0 fine; 1 the kernel is wrong, and the results are still written; 2 bad input.)";

const std::vector<CommandEntry> kCommands{
    {"run", declare_run, "Compile a job, simulate it, check it and write the results"},
    {"compile", declare_compile, "Write kernel.s, and a kernel.yaml that runs it"},
    {"tune", declare_tune, "Search for a faster tiling, verify it and explain it"},
    {"diff", declare_diff, "Compare two runs, here and in diff.html"},
    {"calibrate", declare_calibrate, "Compare jobs with times measured on a card, or fit a chip"},
    {"ops", declare_ops, "List the operators, or describe one"},
    {"chips", declare_chips, "List the built-in chips, or describe a chip"},
    {"new", declare_new, "Make an operator project, in Python or C++"},
    {"test", declare_test, "Run an operator's unit tests and system tests"},
    {"package", declare_package, "Build a project into a package"},
    {"install", declare_install, "Deploy a package, so that its operators are found by name"},
    {"uninstall", declare_uninstall, "Remove a deployed package"},
};

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  ExitStatus status = ExitStatus::BadInput;
  try {
    status = parse_and_run(kCommands, kHelpFooter, argc, argv);
  } catch (const InputError& error) {
    const std::string place = error.place().file.empty() ? "aicsim" : error.place().to_string();
    fmt::print(stderr, "{}: error: {}\n", place, error.cause());
  } catch (const std::bad_alloc&) {
    fmt::print(stderr,
               "aicsim: error: out of memory; --no-reference and --timing-only need less\n");
  } catch (const std::filesystem::filesystem_error& error) {
    fmt::print(stderr, "aicsim: error: {}\n", error.what());
  } catch (const std::exception& error) {
    fmt::print(stderr, "aicsim: internal error, please report it: {}\n", error.what());
    status = ExitStatus::Bug;
  }
  return static_cast<int>(status);
}

}  // namespace aicsim::host
