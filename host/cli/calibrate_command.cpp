#include <fmt/format.h>

#include "host/calibration/errors.h"
#include "host/calibration/fit.h"
#include "host/cli/commands.h"
#include "host/cli/output.h"
#include "host/cli/terminal.h"
#include "host/results/output_folder.h"

namespace aicsim::host {
namespace {

struct CalibrateArguments {
  std::string file;
  JobOptions options;
  std::string output_folder = "out/calibrate";
  bool fit = false;
  std::vector<std::string> figures;
  bool quiet = false;
};

struct Calibration {
  std::vector<Series> series;
  std::string figures;  // for the terminal
  std::string chip_file;
};

// The figures that the job changes, if its `chip` is a map.
configs::YamlNode own_figures(const Job& job) {
  const configs::YamlNode* section = job.document.find("chip");
  configs::YamlNode figures(configs::YamlNode::Kind::Map);
  if (section != nullptr && section->is_map()) figures = *section;
  figures.erase("extends");
  return figures;
}

// What a chip file in any folder would extend to get the job's chip, but for its own figures.
std::string chip_reference(const Job& job) {
  if (job.chip_file) return std::filesystem::canonical(*job.chip_file).string();
  const configs::YamlNode* section = job.document.find("chip");
  if (section == nullptr || !section->is_map()) return job.chip.name;
  const configs::YamlNode* base = section->find("extends");
  return configs::load_chip(base ? base->as_string() : std::string(kDefaultChip)).name;
}

Calibration compare_timings(const std::vector<Timing>& timings) {
  Series series{"error"};
  for (const Timing& timing : timings)
    series.times.push_back(simulate_times(timing, timing.job.chip));
  return {{series}};
}

std::string describe_figure(const Figure& figure, double value, bool matters) {
  std::string_view note;
  if (value == figure.least || value == figure.most) note = "  (at its bound)";
  if (!matters) note = "  (no job depends on it)";
  return fmt::format("{}: {} -> {}{}\n", figure.key, figure.start, value, note);
}

Calibration fit_timings(const std::vector<Timing>& timings, const CalibrateArguments& arguments,
                        const std::filesystem::path& chip_file) {
  using configs::YamlNode;
  const Job& first = timings.front().job;
  const std::string base = chip_reference(first);
  const YamlNode own = own_figures(first);
  for (const Timing& timing : timings) {
    if (configs::emit_yaml(own_figures(timing.job)) != configs::emit_yaml(own)) {
      throw InputError(timing.place,
                       "this job and the first set different figures under 'chip'; choose the "
                       "chip to fit with --chip");
    }
    if (chip_reference(timing.job) == base) continue;
    throw InputError(
        timing.place,
        fmt::format(
            "this job is for {}, but the first is for {}; choose the chip to fit with --chip",
            chip_reference(timing.job), base));
  }
  if (first.reads(chip_file)) {
    throw InputError(
        fmt::format("the fit would replace {}, which it extends; choose another folder with -o",
                    chip_file.string()));
  }
  YamlNode chip = configs::load_chip_tree(base);
  chip.merge(own);
  const std::vector<Figure> figures = choose_figures(chip, arguments.figures);
  const Fit fit = fit_figures(chip, figures, timings, [&](std::string_view stage) {
    if (!arguments.quiet) fmt::print(stderr, "aicsim: {}\n", stage);
  });

  Calibration result{{{"fitted", fit.after}, {"before", fit.before}, {"left out", fit.left_out}}};
  for (size_t i = 0; i < figures.size(); ++i) {
    result.figures += describe_figure(figures[i], fit.values[i], fit.matters[i]);
  }
  YamlNode file(YamlNode::Kind::Map);
  file.put("format_version", YamlNode::scalar("1"));
  file.put("extends", YamlNode::scalar(base));
  file.merge(own);
  file.put("name", YamlNode::scalar(first.chip.name + "-fitted"));
  file.put("calibrated",
           YamlNode::scalar(std::filesystem::path(arguments.file).filename().string()));
  set_figures(file, figures, fit.values);
  result.chip_file = configs::emit_yaml(file);
  return result;
}

ExitStatus calibrate_command(const CalibrateArguments& arguments) {
  explain_interruptions();
  const std::filesystem::path folder = arguments.output_folder;
  const std::vector<Timing> timings = load_timings(arguments.file, arguments.options);
  OutputFolder::check_writable(folder);
  if (std::error_code absent; equivalent(folder / "errors.csv", arguments.file, absent)) {
    throw InputError({arguments.file},
                     "the results would replace this file; choose another folder with -o");
  }
  const Calibration result = arguments.fit ? fit_timings(timings, arguments, folder / "chip.yaml")
                                           : compare_timings(timings);

  const Uninterrupted guard;
  OutputFolder out(folder);
  if (arguments.fit) out.stage("chip.yaml", result.chip_file);
  out.stage("errors.svg", errors_svg(timings, result.series));
  out.stage("errors.csv", errors_csv(timings, result.series));
  mention_backups({.set_aside = out.commit([](const std::string& /*name*/) { return false; })});
  if (arguments.quiet) return ExitStatus::Fine;
  fmt::print("{}\n{}", errors_text(timings, result.series), result.figures);
  fmt::print("{}, {}\n", (folder / "errors.csv").string(), (folder / "errors.svg").string());
  if (arguments.fit)
    fmt::print("use the fit with --chip {}\n", as_shell_word(folder / "chip.yaml"));
  return ExitStatus::Fine;
}

}  // namespace

void declare_calibrate(Command& command) {
  auto& arguments = command.make<CalibrateArguments>();
  command.add("timings", "TIMINGS.csv", arguments.file, "Jobs and their measured times").required();
  command.add("-o,--output", "DIR", arguments.output_folder,
              "The folder for the results [out/calibrate]");
  command.add("--chip", "NAME|FILE", arguments.options.chip,
              "A built-in chip or a chip file, in place of the jobs'");
  command.add("--set", "KEY=VALUE", arguments.options.settings,
              "Change a key of every job; repeatable");
  const Option fit =
      command.add_flag("--fit", arguments.fit, "Adjust the chip's figures, and write chip.yaml");
  command
      .add("--figure", "KEY[=LEAST:MOST]", arguments.figures,
           "Fit this, and not those that the chip lists; repeatable")
      .needs(fit);
  command.add_flag("-q,--quiet", arguments.quiet, "Print only errors");
  command.action = [&arguments] { return calibrate_command(arguments); };
}

}  // namespace aicsim::host
