#include "host/cli/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <deque>

#include "isa/support/names.h"

namespace aicsim::host {
namespace {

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

}  // namespace

Option Option::required() { return Option(option_->required()); }
Option Option::needs(Option other) { return Option(option_->needs(other.option_)); }
Option Option::excludes(Option other) { return Option(option_->excludes(other.option_)); }

Option Command::add(const std::string& names, const std::string& value, std::string& store,
                    const std::string& help) {
  return Option(app_->add_option(names, store, help)->type_name(value));
}

Option Command::add(const std::string& names, const std::string& value,
                    std::optional<std::string>& store, const std::string& help) {
  return Option(app_->add_option(names, store, help)->type_name(value));
}

Option Command::add(const std::string& names, const std::string& value,
                    std::vector<std::string>& store, const std::string& help) {
  return Option(app_->add_option(names, store, help)
                    ->type_name(value)
                    ->allow_extra_args(!names.starts_with('-'))
                    ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll));
}

Option Command::add_list(const std::string& names, const std::string& value,
                         std::vector<std::string>& store, const std::string& help) {
  return Option(app_->add_option(names, store, help)
                    ->type_name(value)
                    ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll));
}

Option Command::add_flag(const std::string& names, bool& store, const std::string& help,
                         bool given) {
  return Option(app_->add_flag_callback(
      names, [&store, given] { store = given; }, help));
}

Option Command::add_count(const std::string& names, int64_t least,
                          const std::function<void(uint64_t)>& store, const std::string& help) {
  const std::string longest = names.substr(names.rfind(',') + 1);
  const auto parse = [=](const std::string& text) {
    store(static_cast<uint64_t>(configs::YamlNode::scalar(text, {longest}).as_integer(least)));
  };
  return Option(app_->add_option_function<std::string>(names, parse, help)->type_name("N"));
}

void add_job_options(Command& command, JobArguments& job) {
  command.add("job", "JOB.yaml", job.file, "The job file, or a model: .onnx or TensorFlow's .pb")
      .required();
  command.add("-o,--output", "DIR", job.output_folder, "The folder for the results [out/JOB]");
  command.add("--chip", "NAME|FILE", job.options.chip,
              "A built-in chip or a chip file, in place of the job's");
  command.add("--set", "KEY=VALUE", job.options.settings,
              "Change a key of the job, as in tiling.cores=8; repeatable");
  command.add_count(
      "--seed", 0, [&job](uint64_t seed) { job.options.seed = seed; },
      "The seed of the random inputs, in place of the job's");
  command.add_flag("-q,--quiet", job.quiet, "Print only errors and findings");
}

void add_run_options(Command& command, RunArguments& arguments) {
  RunOptions& run = arguments.options;
  TraceOptions& trace = arguments.trace;
  command.add_flag("--timing-only", run.timing_only, "Compute no values; the cycles are the same");
  command.add_flag("--no-reference", run.reference, "Do not compare the outputs", false);
  command.add_flag("--no-checkers", run.checkers,
                   "Do not look for races, unwritten bytes or overflow", false);
  command.add_flag("--no-trace", trace.enabled, "Do not write report.html or trace.json", false);
  command.add_count(
      "--trace-budget", 1, [&trace](uint64_t records) { trace.budget = records; },
      fmt::format("Leave cores out past this many records [report.html {}, trace.json {}]",
                  traces::kReportBudget, traces::kChromeTraceBudget));
  command.add("--trace-cores", "LIST", arguments.trace_cores,
              "Show just these cores, as in 0,4-7 or all");
  command.add_count(
      "--max-cycles", 1, [&run](uint64_t cycles) { run.max_cycles = cycles; },
      "Stop with an error after this many cycles");
  command.add("--bank", "FILE", arguments.bank, "Take tilings from this tuning bank");
}

ExitStatus parse_and_run(std::span<const CommandEntry> entries, const char* footer, int argc,
                         const char* const* argv) {
  CLI::App app("An instruction-level simulator of Ascend AI processors.", "aicsim");
  app.set_version_flag("--version", "aicsim " AICSIM_VERSION, "Print the version and exit");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("REQUIRED", "");
  std::deque<Command> commands;
  for (const CommandEntry& entry : entries) {
    entry.declare(commands.emplace_back(*app.add_subcommand(entry.name, entry.summary)));
  }
  app.footer(footer);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::Fine;
  } catch (const CLI::ParseError& error) {
    throw InputError(explain_stray_word(app, error) + " (see --help)");
  }
  for (size_t i = 0; i < entries.size(); ++i) {
    if (app.got_subcommand(entries[i].name)) return commands[i].action();
  }
  fmt::print(stderr, "{}", app.help());
  return ExitStatus::BadInput;
}

}  // namespace aicsim::host
