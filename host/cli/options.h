// How a command declares its options and its action. The parser's own header is slow to compile,
// so only options.cpp includes it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/results/write.h"
#include "host/runs/run.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace aicsim::host {

enum class ExitStatus : uint8_t { Fine = 0, KernelIsWrong = 1, BadInput = 2, Bug = 70 };

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}
  Option required();
  Option needs(Option other);
  Option excludes(Option other);

 private:
  CLI::Option* option_;
};

// `names` is as in "-o,--output", or a bare word for a positional argument. `value` stands for the
// value in the help, and says what the shell completes it with: see completion.cpp.
struct OptionSpec {
  std::string names;
  std::string value;  // empty for a flag
  std::string help;
  bool takes_many = false;  // words in a row
};

class Command {
 public:
  explicit Command(CLI::App& app) : app_(&app) {}

  // A place for parsed values, which lasts until the action has run.
  template <typename Arguments>
  Arguments& make() {
    return *static_cast<Arguments*>(kept_.emplace_back(std::make_shared<Arguments>()).get());
  }

  Option add(const std::string& names, const std::string& value, std::string& store,
             const std::string& help);
  Option add(const std::string& names, const std::string& value, std::optional<std::string>& store,
             const std::string& help);
  // Repeatable, or if positional, all the words that are left.
  Option add(const std::string& names, const std::string& value, std::vector<std::string>& store,
             const std::string& help);
  // Takes the words that follow it, up to the next option.
  Option add_list(const std::string& names, const std::string& value,
                  std::vector<std::string>& store, const std::string& help);
  // Giving the flag stores `given`.
  Option add_flag(const std::string& names, bool& store, const std::string& help,
                  bool given = true);
  // Read as in a job, so that 1e9 and 1_000 work and 010 is not octal.
  Option add_count(const std::string& names, int64_t least,
                   const std::function<void(uint64_t)>& store, const std::string& help);

  // The options from here on are listed under this heading.
  void begin_group(const std::string& heading);

  const std::vector<OptionSpec>& options() const { return options_; }

  // What it does once its arguments are parsed. Bad input throws InputError.
  std::function<ExitStatus()> action;

 private:
  Option note(CLI::Option* option, OptionSpec spec);

  CLI::App* app_;
  std::vector<OptionSpec> options_;
  std::vector<std::shared_ptr<void>> kept_;
};

struct JobArguments {
  std::string file;
  JobOptions options;
  std::optional<std::string> output_folder;
  bool quiet = false;
};

struct RunArguments {
  RunOptions options;
  TraceOptions trace;
  std::optional<std::string> trace_cores;  // "0,4-7"
  std::optional<std::string> bank;
};

// -o, --chip, --set, --seed and -q.
void add_job_settings(Command& command, JobArguments& job, const std::string& folder);
// JOB.yaml, and those.
void add_job_options(Command& command, JobArguments& job);
// --timing-only, --no-reference, --no-checkers, --max-cycles, --bank and those of the trace.
void add_run_options(Command& command, RunArguments& arguments);

struct CommandEntry {
  const char* name;
  void (*declare)(Command&);
  const char* summary;
  const char* examples;  // commands that work in the order given, which a test runs
};

std::vector<OptionSpec> options_of(const CommandEntry& entry);

// Parses the command line and runs the action of the command that it names. Throws InputError.
ExitStatus parse_and_run(std::span<const CommandEntry> entries, const char* footer, int argc,
                         const char* const* argv);

}  // namespace aicsim::host
