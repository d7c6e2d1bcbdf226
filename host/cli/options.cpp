#include "host/cli/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <deque>

#include "isa/support/names.h"

namespace aicsim::host {
namespace {

// Names what is missing as the help does.
std::string explain_lack(CLI::App& app, const CLI::ParseError& error) {
  for (const CLI::App* command : app.get_subcommands()) {
    for (const CLI::Option* option : command->get_options()) {
      if (option->get_required() && option->count() == 0)
        return fmt::format("{} is required", option->get_type_name());
    }
  }
  return error.what();
}

// Names the first word that the parser had no use for, and the nearest one that it knows.
std::string explain_stray_word(CLI::App& app, const CLI::ParseError& error) {
  const std::vector<std::string> strays = app.remaining(true);
  if (strays.empty()) {
    return error.get_name() == "RequiredError" ? explain_lack(app, error) : error.what();
  }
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
  if (word.find('.') != std::string::npos) {
    return fmt::format("unknown command '{0}'; did you mean 'aicsim run {0}'?", word);
  }
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  return fmt::format("unknown command '{}'; {}", word, suggest(word, known));
}

class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    label("SUBCOMMAND", "COMMAND");
    label("Positionals", "Arguments");
  }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    std::string text = CLI::Formatter::make_help(app, std::move(name), mode);
    for (size_t at = 0; (at = text.find("\n\n\n", at)) != std::string::npos;) text.erase(at, 1);
    return text;
  }

  // An argument goes by what it stands for, as in JOB.yaml, and an option by "-o, --output DIR".
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    if (is_positional) return option->get_type_name();
    std::string text;
    for (const std::string& name : option->get_snames()) text += "-" + name + ", ";
    text += "--" + option->get_lnames().front();
    return option->get_expected_max() > 0 ? text + " " + option->get_type_name() : text;
  }

  std::string make_option_opts(const CLI::Option* /*option*/) const override { return ""; }

  std::string make_option_usage(const CLI::Option* option) const override {
    const std::string text =
        option->get_type_name() + (option->get_expected_max() > 1 ? "..." : "");
    return option->get_required() ? text : "[" + text + "]";
  }

  // Broken between words, to keep within the width of the manual.
  std::string make_option_desc(const CLI::Option* option) const override {
    constexpr size_t kPageWidth = 100;
    const size_t room = kPageWidth - get_column_width();
    std::string text = option->get_description();
    for (size_t start = 0; text.size() - start > room;) {
      const size_t space = text.rfind(' ', start + room);
      if (space == std::string::npos || space < start) break;
      text[space] = '\n';
      start = space + 1;
    }
    return text;
  }
};

}  // namespace

Option Option::required() { return Option(option_->required()); }
Option Option::needs(Option other) { return Option(option_->needs(other.option_)); }
Option Option::excludes(Option other) { return Option(option_->excludes(other.option_)); }

Option Command::note(CLI::Option* option, OptionSpec spec) {
  if (!spec.value.empty()) option->type_name(spec.value);
  // An unset shell variable must not come to mean the working folder.
  if (spec.value == "DIR" || spec.value == "FILE") {
    const std::string cause = fmt::format(
        "{} needs the name of a {}",
        spec.names.starts_with('-') ? spec.names.substr(0, spec.names.find(',')) : spec.value,
        spec.value == "DIR" ? "folder" : "file");
    option->each([cause](const std::string& path) {
      if (path.empty()) throw InputError(cause);
    });
  }
  options_.push_back(std::move(spec));
  return Option(option);
}

void Command::begin_group(const std::string& heading) { app_->option_defaults()->group(heading); }

Option Command::add(const std::string& names, const std::string& value, std::string& store,
                    const std::string& help) {
  return note(app_->add_option(names, store, help), {names, value, help});
}

Option Command::add(const std::string& names, const std::string& value,
                    std::optional<std::string>& store, const std::string& help) {
  return note(app_->add_option(names, store, help), {names, value, help});
}

Option Command::add(const std::string& names, const std::string& value,
                    std::vector<std::string>& store, const std::string& help) {
  const bool is_positional = !names.starts_with('-');
  return note(app_->add_option(names, store, help)
                  ->allow_extra_args(is_positional)
                  ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll),
              {names, value, help, is_positional});
}

Option Command::add_list(const std::string& names, const std::string& value,
                         std::vector<std::string>& store, const std::string& help) {
  return note(
      app_->add_option(names, store, help)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll),
      {names, value, help, true});
}

Option Command::add_flag(const std::string& names, bool& store, const std::string& help,
                         bool given) {
  const auto give = [&store, given] { store = given; };
  return note(app_->add_flag_callback(names, give, help), {names, "", help});
}

Option Command::add_count(const std::string& names, int64_t least,
                          const std::function<void(uint64_t)>& store, const std::string& help) {
  const std::string longest = names.substr(names.rfind(',') + 1);
  const auto parse = [=](const std::string& text) {
    store(static_cast<uint64_t>(configs::YamlNode::scalar(text, {longest}).as_integer(least)));
  };
  return note(app_->add_option_function<std::string>(names, parse, help), {names, "N", help});
}

std::vector<OptionSpec> options_of(const CommandEntry& entry) {
  CLI::App app;
  Command command(app);
  entry.declare(command);
  return command.options();
}

void add_job_options(Command& command, JobArguments& job) {
  command
      .add("job", "JOB.yaml|MODEL", job.file, "The job file, or a model: .onnx or TensorFlow's .pb")
      .required();
  add_job_settings(command, job, "out/JOB");
}

void add_job_settings(Command& command, JobArguments& job, const std::string& folder) {
  command.add("-o,--output", "DIR", job.output_folder,
              fmt::format("The folder for the results [{}]", folder));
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
  app.set_help_flag("-h,--help", "Print this help and exit");
  app.formatter(std::make_shared<HelpFormatter>());
  std::deque<Command> commands;
  for (const CommandEntry& entry : entries) {
    CLI::App& command = *app.add_subcommand(entry.name, entry.summary);
    command.group("Commands")->footer(fmt::format("\nExamples:{}", entry.examples));
    entry.declare(commands.emplace_back(command));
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
