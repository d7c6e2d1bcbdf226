#include "host/cli/command_line.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include "host/cli/commands.h"
#include "host/system/signals.h"

namespace aicsim::host {
namespace {

constexpr const char* kHelpFooter = R"(
Examples:
  aicsim demo
  aicsim examples       # writes examples/, which the commands' own examples use
  aicsim run examples/jobs/add.yaml
  aicsim tune --help

Exit status: 0 fine; 1 the kernel is wrong, and the results are still written; 2 bad input.)";

const std::vector<CommandEntry> kCommands{
    {"demo", declare_demo, "Simulate BatchNorm, and say where its report is", R"(
  aicsim demo
  aicsim demo --chip ascend910b4 --timing-only -o out/demo-910b4)"},
    {"examples", declare_examples, "Write the example jobs, networks and kernels to a folder", R"(
  aicsim examples
  aicsim run examples/jobs/add.yaml)"},
    {"run", declare_run, "Compile a job, simulate it, check it and write the results", R"(
  aicsim run examples/jobs/add.yaml
  aicsim run examples/jobs/add.yaml --set tiling.buffers=1 --timing-only
  aicsim run examples/jobs/relu.yaml --chip ascend310p --set 'inputs.x.shape=[64, 1024]'
  aicsim run model.onnx --input x=image.npy --precision fp16)"},
    {"compile", declare_compile, "Write kernel.s, and a kernel.yaml that runs it", R"(
  aicsim compile examples/jobs/add.yaml -o out/edit --dump-ir
  aicsim run out/edit/kernel.yaml     # runs kernel.s, as you have edited it)"},
    {"tune", declare_tune, "Search for a faster tiling, verify it and explain it", R"(
  aicsim tune examples/jobs/tune_mat_mul.yaml --trials 20 --bank bank.yaml
  aicsim run examples/jobs/tune_mat_mul.yaml --bank bank.yaml
  aicsim tune examples/jobs/add.yaml --set 'tune.cores=[24, 48]' --trials 4)"},
    {"diff", declare_diff, "Compare two runs, here and in diff.html", R"(
  aicsim run examples/jobs/add.yaml -o out/single --set tiling.buffers=1
  aicsim run examples/jobs/add.yaml -o out/double --set tiling.buffers=2
  aicsim diff out/single out/double)"},
    {"calibrate", declare_calibrate, "Compare jobs with times measured on a card, or fit a chip",
     R"(
  printf 'job,task_us\nexamples/jobs/add.yaml,12.5\nexamples/jobs/relu.yaml,9\n' > timings.csv
  aicsim calibrate timings.csv
  aicsim calibrate timings.csv --fit --figure launch.task_cycles=0:8000)"},
    {"ops", declare_ops, "List the operators, or describe one", R"(
  aicsim ops
  aicsim ops MatMul --chip ascend310p
  aicsim ops --json > operators.json)"},
    {"chips", declare_chips, "List the built-in chips, or describe a chip", R"(
  aicsim chips
  aicsim chips ascend910b4
  aicsim chips ascend310 --json > my_chip.yaml     # a whole chip file, to edit)"},
    {"new", declare_new, "Make an operator project, in Python or C++", R"(
  aicsim new MyOp
  aicsim new FastOp --language cpp -o fast)"},
    {"test", declare_test, "Run an operator's unit tests and system tests", R"(
  aicsim test examples/cases/add.yaml
  aicsim test my_op     # the project of `aicsim new MyOp`)"},
    {"package", declare_package, "Build a project into a package", R"(
  aicsim package my_op -o my_op.zip     # the project of `aicsim new MyOp`)"},
    {"install", declare_install, "Deploy a package, so that its operators are found by name", R"(
  aicsim install my_op.zip     # from `aicsim package`
  aicsim ops MyOp)"},
    {"uninstall", declare_uninstall, "Remove a deployed package", R"(
  aicsim uninstall my_op)"},
    {"schema", declare_schema, "Print the JSON Schema of jobs or of chips, for an editor", R"(
  aicsim schema job > job.schema.json
  echo '# yaml-language-server: $schema=job.schema.json' > job.yaml)"},
    {"completion", declare_completion, "Print the script that makes a shell complete aicsim", R"(
  source <(aicsim completion bash)     # in ~/.bashrc; the same with zsh in ~/.zshrc
  mkdir -p ~/.config/fish/completions
  aicsim completion fish > ~/.config/fish/completions/aicsim.fish)"},
};

ExitStatus dispatch(std::vector<const char*> words) {
  const std::string_view first = words.size() > 1 ? words[1] : "";
  if (first == "__complete") {
    print_completions(kCommands, std::span(words).subspan(2));
    return ExitStatus::Fine;
  }
  if (first == "help") {
    words.erase(words.begin() + 1);
    words.push_back("--help");
  }
  return parse_and_run(kCommands, kHelpFooter, static_cast<int>(words.size()), words.data());
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  survive_large_files();
  ExitStatus status = ExitStatus::BadInput;
  try {
    const ExitStatus outcome = dispatch({argv, argv + argc});
    // A chip or a schema that is cut short may look whole.
    if (std::fflush(stdout) != 0 && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
      throw InputError(fmt::format("cannot write to file: {}", std::strerror(errno)));
    status = outcome;
  } catch (const InputError& error) {
    const std::string place = error.place().file.empty() ? "aicsim" : error.place().to_string();
    fmt::print(stderr, "{}: error: {}\n", place, error.cause());
  } catch (const std::bad_alloc&) {
    fmt::print(stderr,
               "aicsim: error: out of memory; --no-reference and --timing-only need less\n");
  } catch (const std::filesystem::filesystem_error& error) {
    fmt::print(stderr, "aicsim: error: {}\n", error.what());
  } catch (const std::exception& error) {
    const bool is_bug = std::ferror(stdout) == 0;
    fmt::print(stderr, "aicsim: {}: {}\n", is_bug ? "internal error, please report it" : "error",
               error.what());
    if (is_bug) status = ExitStatus::Bug;
  }
  return static_cast<int>(status);
}

}  // namespace aicsim::host
