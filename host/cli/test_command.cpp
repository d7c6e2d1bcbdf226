#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "host/cli/commands.h"
#include "host/cli/output.h"
#include "host/packages/examples.h"
#include "host/packages/files.h"
#include "host/packages/lookup.h"
#include "host/packages/project.h"
#include "host/results/output_folder.h"
#include "host/system/files.h"
#include "host/system/signals.h"
#include "host/testing/system_test.h"
#include "host/testing/unit_tests.h"
#include "isa/support/names.h"

namespace aicsim::host::test_runner {
namespace {

namespace fs = std::filesystem;

struct TestArguments {
  std::vector<std::string> paths;
  std::optional<std::string> output;
  std::optional<std::string> chip;
  std::optional<std::string> mode;
  std::optional<std::string> thresholds;
  std::vector<std::string> case_names;
  SystemTestOptions system;
  bool create = false;
  bool quiet = false;
};

struct FoundTests {
  std::vector<fs::path> cpp_projects;
  std::vector<std::string> unit_files;
  std::vector<SystemCase> system_cases;
};

ExitStatus create_case_file(const TestArguments& arguments) {
  std::vector<packages::OpInfo> infos;
  for (const std::string& path : arguments.paths) {
    const configs::YamlNode tree = packages::load_info_tree(path);
    for (const configs::YamlNode& entry : tree.entries())
      infos.push_back(packages::read_op_info(entry));
  }
  if (infos.empty()) throw InputError({arguments.paths[0]}, "there is no operator in this file");
  const fs::path file = arguments.output.value_or(infos[0].type + "_case.json");
  if (fs::exists(file))
    throw InputError({file.string()}, "this exists already; choose another file with -o");
  replace_file(file, packages::example_cases(infos, true));
  if (!arguments.quiet)
    fmt::print("Wrote {}. Check its shapes, and fill in any attribute that is null.\n",
               file.string());
  return ExitStatus::Fine;
}

// A project's tests are of its sources as they are, whatever is installed.
void use_project(const fs::path& project, bool quiet, FoundTests& found) {
  const packages::BuiltPackage built = packages::build_package(project);
  for (const std::string& warning : built.warnings)
    fmt::print(stderr, "aicsim: warning: {}\n", warning);
  const char* others = std::getenv(packages::kCustomPathVariable);
  const std::string path = fs::absolute(built.folder).string() + ":" + (others ? others : "");
  setenv(packages::kCustomPathVariable, path.c_str(), 1);
  if (packages::has_cpp_operators(project)) found.cpp_projects.push_back(project);
  if (!quiet)
    fmt::print("Testing {} as built from the project, not as installed.\n",
               fmt::join(built.operators, ", "));
}

void find_in_folder(const fs::path& folder, const TestArguments& arguments, FoundTests& found) {
  const bool is_own_project = fs::exists(folder / packages::kProjectFile);
  if (is_own_project) use_project(folder, arguments.quiet, found);
  const size_t earlier_cases = found.system_cases.size();
  for (const fs::path& name : packages::files_below(folder, packages::is_generated_folder)) {
    const fs::path file = (folder / name).lexically_normal();
    if (looks_like_unit_tests(file)) found.unit_files.push_back(file.string());
    if (!looks_like_cases(file)) continue;
    try {
      for (SystemCase& one : load_cases(file, arguments.system.seed))
        found.system_cases.push_back(std::move(one));
    } catch (const InputError& error) {
      const std::string stem = file.stem().string();
      found.system_cases.push_back(
          {.name = stem, .family = stem, .place = {file.string()}, .fault = error});
    }
  }
  // A project made for CANN is built only for its system tests, as unit tests need no package.
  if (!is_own_project && found.system_cases.size() > earlier_cases &&
      fs::is_directory(folder / "tbe/op_info_cfg")) {
    use_project(folder, arguments.quiet, found);
  }
}

FoundTests find_tests(const TestArguments& arguments) {
  FoundTests found;
  for (const fs::path path : arguments.paths) {
    const std::string extension = to_lower(path.extension().string());
    if (!fs::exists(path)) throw InputError({path.string()}, "there is no such file or folder");
    if (fs::is_directory(path)) {
      find_in_folder(path, arguments, found);
    } else if (extension == ".py") {
      found.unit_files.push_back(path.string());
    } else if (extension == ".ini") {
      throw InputError({path.string()},
                       "this is an information file; --create makes test cases from it");
    } else {
      for (SystemCase& one : load_cases(path, arguments.system.seed))
        found.system_cases.push_back(std::move(one));
    }
  }
  const std::vector<std::string>& wanted = arguments.case_names;
  std::erase_if(found.system_cases, [&](const SystemCase& one) {
    return !wanted.empty() &&
           std::ranges::count(wanted, one.name) + std::ranges::count(wanted, one.family) == 0;
  });
  return found;
}

void print_result(const CaseResult& result, bool quiet) {
  if (!quiet) {
    fmt::print("{:<8}{} {}{}{}\n", outcome_name(result.outcome), result.kind, result.name,
               result.cycles ? fmt::format(", {} cycles", *result.cycles) : "",
               result.is_bad() || result.message.empty() ? "" : ": " + result.message);
    std::fflush(stdout);
  }
  if (!result.is_bad()) return;
  std::string text = quiet ? result.name + ": " : "  ";
  for (const char letter : result.message) {
    text += letter;
    if (letter == '\n') text += "  ";
  }
  fmt::print(stderr, "{}\n", text);
}

// One that no earlier case has.
fs::path case_folder(const std::string& name, std::set<std::string>& taken) {
  constexpr size_t kLongestFolderName = 200;
  std::string stem = safe_file_name(name).substr(0, kLongestFolderName);
  if (stem.empty() || stem.starts_with('.')) stem.insert(0, "_");
  std::string folder = stem;
  for (int copy = 2; !taken.insert(folder).second; ++copy)
    folder = fmt::format("{}_{}", stem, copy);
  return fs::path("st") / folder;
}

ExitStatus test_command(TestArguments arguments) {
  if (arguments.create) return create_case_file(arguments);
  SystemTestOptions& system = arguments.system;
  system.output = arguments.output.value_or("out/test");
  OutputFolder::check_writable(system.output);
  if (arguments.thresholds) {
    system.thresholds =
        read_thresholds(configs::YamlNode::scalar(*arguments.thresholds, {"--error-threshold"}));
  }
  system.chip = arguments.chip.value_or(system.chip);
  TestReport report{.command = fmt::format("aicsim test {}", fmt::join(arguments.paths, " ")),
                    .chip = configs::load_chip(system.chip).name};
  if (fs::is_regular_file(system.chip)) system.chip = fs::absolute(system.chip).string();
  explain_interruptions("there is no report, as not every test has run");
  const FoundTests found = find_tests(arguments);
  withdraw_test_report(system.output);

  const UnitTestOptions unit{system.output, arguments.chip, arguments.mode, arguments.case_names,
                             system.seed};
  for (const fs::path& project : found.cpp_projects) run_cpp_unit_tests(project, unit, report);
  if (!found.unit_files.empty()) run_python_unit_tests(found.unit_files, unit, report);
  for (const CaseResult& result : report.cases) print_result(result, arguments.quiet);
  std::set<std::string> folders;
  for (const SystemCase& one : found.system_cases) {
    report.cases.push_back(run_system_test(one, system, case_folder(one.name, folders)));
    print_result(report.cases.back(), arguments.quiet);
  }
  if (report.cases.empty()) {
    throw InputError({arguments.paths[0]}, arguments.case_names.empty()
                                               ? "there are no test cases here"
                                               : "no case has the name that --case gives");
  }

  const Uninterrupted guard;
  const Written written = write_test_report(report, system.output);
  mention_backups(written);
  if (!arguments.quiet) {
    fmt::print("\n{} on {}\n", report.tally(), report.chip);
    print_files(written, system.output);
  }
  return std::ranges::any_of(report.cases, &CaseResult::is_bad) ? ExitStatus::KernelIsWrong
                                                                : ExitStatus::Fine;
}

}  // namespace
}  // namespace aicsim::host::test_runner

void aicsim::host::declare_test(Command& command) {
  auto& arguments = command.make<test_runner::TestArguments>();
  auto& system = arguments.system;
  command
      .add("tests", "CASES.json|UT.py|DIR", arguments.paths,
           "Case files in JSON or YAML, op_test_frame files, folders of them, or a project")
      .required();
  command.add("-o,--output", "DIR", arguments.output, "The folder for the results [out/test]");
  command.add("--chip", "NAME|FILE", arguments.chip, "A built-in chip or a chip file");
  command.add("-c,--case", "NAME", arguments.case_names, "Run only this case; repeatable");
  command.add("--mode", "function|tm", arguments.mode,
              "For op_test_frame files: tm also gives timelines");
  command.add("--error-threshold", "[T1,T2]", arguments.thresholds,
              "In place of each system test's own");
  command.add_count(
      "--seed", 0, [&system](uint64_t seed) { system.seed = seed; },
      "The seed of the random inputs");
  command.add_count(
      "--max-cycles", 1, [&system](uint64_t cycles) { system.max_cycles = cycles; },
      "Fail a system test after this many cycles");
  command.add_flag("--no-trace", system.trace, "Write no timeline for each system test", false);
  command.add_flag("--create", arguments.create,
                   "Write a case file, to -o, from information files (.ini)");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only failures");
  command.action = [&arguments] { return test_runner::test_command(arguments); };
}
