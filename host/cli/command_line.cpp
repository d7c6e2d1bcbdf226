#include "host/cli/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <new>

#include "host/cli/commands.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

constexpr const char* kHelpFooter = R"(
Examples:
  aicsim run configs/jobs/add.yaml
  aicsim run configs/jobs/add.yaml --set tiling.buffers=1 --timing-only
  aicsim diff out/before out/after
  aicsim ops BatchNorm

Exit status: 0 fine; 1 the kernel is wrong, and the results are still written; 2 bad input.)";

struct Arguments {
  JobArguments job;
  RunArguments run;
  DiffArguments diff;
  CalibrateArguments calibrate;
  ListArguments list;
  bool dump_ir = false;
};

// Read as in a job, so that 1e9 and 1_000 work and 010 is not octal.
template <typename Store>
void add_count(CLI::App& command, const std::string& name, int64_t least, Store store,
               const std::string& help) {
  const auto parse = [=](const std::string& text) {
    store(static_cast<uint64_t>(configs::YamlNode::scalar(text, {name}).as_integer(least)));
  };
  command.add_option_function<std::string>(name, parse, help)->type_name("N");
}

void add_job_options(CLI::App& command, JobArguments& job) {
  command.add_option("job", job.file, "The job file")->required()->type_name("JOB.yaml");
  command.add_option("-o,--output", job.output_folder, "The folder for the results [out/JOB]")
      ->type_name("DIR");
  command
      .add_option("--chip", job.options.chip,
                  "A built-in chip or a chip file, in place of the job's")
      ->type_name("NAME|FILE");
  command
      .add_option("--set", job.options.settings,
                  "Change a key of the job, as in tiling.cores=8; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  add_count(
      command, "--seed", 0, [&job](uint64_t seed) { job.options.seed = seed; },
      "The seed of the random inputs, in place of the job's");
  command.add_flag("-q,--quiet", job.quiet, "Print only errors and findings");
}

void add_run_options(CLI::App& command, RunArguments& arguments) {
  RunOptions& run = arguments.options;
  TraceOptions& trace = arguments.trace;
  command.add_flag("--timing-only", run.timing_only, "Compute no values; the cycles are the same");
  command.add_flag_callback(
      "--no-reference", [&run] { run.reference = false; }, "Do not compare the outputs");
  command.add_flag_callback(
      "--no-checkers", [&run] { run.checkers = false; },
      "Do not look for races, unwritten bytes or overflow");
  command.add_flag_callback(
      "--no-trace", [&trace] { trace.enabled = false; }, "Do not write report.html or trace.json");
  add_count(
      command, "--trace-budget", 1, [&trace](uint64_t records) { trace.budget = records; },
      fmt::format("Leave cores out past this many records [report.html {}, trace.json {}]",
                  traces::kReportBudget, traces::kChromeTraceBudget));
  command
      .add_option("--trace-cores", arguments.trace_cores,
                  "Show just these cores, as in 0,4-7 or all")
      ->type_name("LIST");
  add_count(
      command, "--max-cycles", 1, [&run](uint64_t cycles) { run.max_cycles = cycles; },
      "Stop with an error after this many cycles");
}

void add_calibrate_options(CLI::App& command, CalibrateArguments& arguments) {
  command.add_option("timings", arguments.file, "Jobs and their measured times")
      ->required()
      ->type_name("TIMINGS.csv");
  command
      .add_option("-o,--output", arguments.output_folder,
                  "The folder for the results [out/calibrate]")
      ->type_name("DIR");
  command
      .add_option("--chip", arguments.options.chip,
                  "A built-in chip or a chip file, in place of the jobs'")
      ->type_name("NAME|FILE");
  command.add_option("--set", arguments.options.settings, "Change a key of every job; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  CLI::Option* fit =
      command.add_flag("--fit", arguments.fit, "Adjust the chip's figures, and write chip.yaml");
  command
      .add_option("--figure", arguments.figures,
                  "Fit this, and not those that the chip lists; repeatable")
      ->type_name("KEY[=LEAST:MOST]")
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->needs(fit);
  command.add_flag("-q,--quiet", arguments.quiet, "Print only errors");
}

void declare_commands(CLI::App& app, Arguments& arguments) {
  app.set_version_flag("--version", "aicsim " AICSIM_VERSION, "Print the version and exit");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("REQUIRED", "");

  CLI::App& run =
      *app.add_subcommand("run", "Compile a job, simulate it, check it and write the results");
  add_job_options(run, arguments.job);
  add_run_options(run, arguments.run);

  CLI::App& compile =
      *app.add_subcommand("compile", "Write kernel.s, and a kernel.yaml that runs it");
  add_job_options(compile, arguments.job);
  compile.add_flag("--dump-ir", arguments.dump_ir, "Also write the IR after each pass, in ir/");

  CLI::App& diff = *app.add_subcommand("diff", "Compare two runs, here and in diff.html");
  diff.add_option("a", arguments.diff.a, "One run's output folder")->required()->type_name("DIR_A");
  diff.add_option("b", arguments.diff.b, "The other's")->required()->type_name("DIR_B");
  diff.add_option("-o,--output", arguments.diff.output_folder, "The folder for the page [out/diff]")
      ->type_name("DIR");
  diff.add_flag("-q,--quiet", arguments.diff.quiet, "Print only errors");

  add_calibrate_options(
      *app.add_subcommand("calibrate", "Compare jobs with times measured on a card, or fit a chip"),
      arguments.calibrate);

  CLI::App& ops = *app.add_subcommand("ops", "List the operators, or describe one");
  ops.add_option("op", arguments.list.name, "The operator")->type_name("NAME");
  ops.add_option("--chip", arguments.list.chip, "The chip whose tiling ranges to show")
      ->type_name("NAME|FILE");
  ops.add_flag("--json", arguments.list.json, "Print JSON");

  CLI::App& chips = *app.add_subcommand("chips", "List the built-in chips, or describe a chip");
  chips.add_option("chip", arguments.list.name, "A built-in chip or a chip file")
      ->type_name("NAME|FILE");
  chips.add_flag("--json", arguments.list.json, "Print JSON");
  app.footer(kHelpFooter);
}

// Names the first word that the parser had no use for, and the nearest one that it knows.
std::string explain_stray_word(CLI::App& app, const CLI::ParseError& error) {
  const std::vector<std::string> strays = app.remaining(true);
  if (strays.empty()) return error.what();
  const std::string& word = strays.front();
  std::vector<std::string> known;
  if (word.starts_with('-')) {
    const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
    for (const CLI::Option* option : command.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    return fmt::format("unknown option '{}'; {}", word, suggest(word, known));
  }
  if (!app.get_subcommands().empty()) return fmt::format("unexpected argument '{}'", word);
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  return fmt::format("unknown command '{}'; {}", word, suggest(word, known));
}

ExitStatus parse_and_run(int argc, const char* const* argv) {
  CLI::App app("An instruction-level simulator of Ascend AI processors.", "aicsim");
  Arguments arguments;
  declare_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::Fine;
  } catch (const CLI::ParseError& error) {
    throw InputError(explain_stray_word(app, error) + " (see --help)");
  }
  if (app.got_subcommand("run")) return run_command(arguments.job, arguments.run);
  if (app.got_subcommand("compile")) return compile_command(arguments.job, arguments.dump_ir);
  if (app.got_subcommand("diff")) return diff_command(arguments.diff);
  if (app.got_subcommand("calibrate")) return calibrate_command(arguments.calibrate);
  if (app.got_subcommand("ops")) return ops_command(arguments.list);
  if (app.got_subcommand("chips")) return chips_command(arguments.list);
  fmt::print(stderr, "{}", app.help());
  return ExitStatus::BadInput;
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  ExitStatus status = ExitStatus::BadInput;
  try {
    status = parse_and_run(argc, argv);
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
