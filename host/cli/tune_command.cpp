#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "host/cli/commands.h"
#include "host/cli/network_commands.h"
#include "host/cli/output.h"
#include "host/cli/terminal.h"
#include "host/graphs/compile.h"
#include "host/tuning/bank.h"
#include "host/tuning/results.h"
#include "host/tuning/tune.h"

namespace aicsim::host {
namespace {

constexpr uint64_t kMostWorkers = 4096;
constexpr uint64_t kMostTrials = 1'000'000'000;
constexpr uint64_t kWidestMargin = 10'000;

struct TuneArguments {
  JobArguments job;
  NetworkArguments network;
  TuneOptions options;
  std::optional<uint64_t> trials;
  std::optional<std::string> seconds;
  std::optional<std::string> timeout;
  std::optional<std::string> shard;
  std::vector<std::string> merge;
  std::optional<std::string> bank;
  bool report = true;
};

double parse_seconds(const std::string& text, const std::string& option) {
  const double seconds = configs::parse_real(text).value_or(0);
  if (std::isfinite(seconds) && seconds > 0) return seconds;
  throw InputError({option}, fmt::format("expected a number of seconds above 0, not '{}'", text));
}

void parse_shard(const std::string& text, SearchOptions& search) {
  const size_t slash = text.find('/');
  const int64_t shard = configs::parse_integer(text.substr(0, slash)).value_or(0);
  const int64_t shards =
      slash == std::string::npos ? 0 : configs::parse_integer(text.substr(slash + 1)).value_or(0);
  if (shard < 1 || shard > shards) {
    throw InputError({"--shard"},
                     fmt::format("expected K/N with K from 1 to N, such as 2/8, not '{}'", text));
  }
  search.shard = static_cast<uint64_t>(shard - 1);
  search.shards = static_cast<uint64_t>(shards);
}

TuneOptions read_tune_options(const TuneArguments& arguments) {
  TuneOptions options = arguments.options;
  SearchOptions& search = options.search;
  if (arguments.seconds) options.seconds = parse_seconds(*arguments.seconds, "--seconds");
  if (arguments.timeout) search.timeout = parse_seconds(*arguments.timeout, "--timeout");
  if (arguments.shard) parse_shard(*arguments.shard, search);
  search.trials = std::min(
      arguments.trials.value_or(arguments.seconds ? kMostTrials : kDefaultTrials), kMostTrials);
  search.margin = std::min(search.margin, kWidestMargin);
  options.workers = std::min<size_t>(options.workers, kMostWorkers);
  options.merge.assign(arguments.merge.begin(), arguments.merge.end());
  return options;
}

std::string describe_progress(const TuneProgress& progress) {
  std::string text =
      fmt::format("{} trial{}", fmt::group_digits(progress.done), progress.done == 1 ? "" : "s");
  if (progress.planned) text += fmt::format(" of {}", fmt::group_digits(*progress.planned));
  if (progress.cases > 1) text += fmt::format(", case {}", progress.case_index + 1);
  if (progress.best) text += fmt::format(", best {} cycles", fmt::group_digits(*progress.best));
  if (progress.best && progress.default_cycles) {
    text += fmt::format(" ({:.2f}x the default)", static_cast<double>(*progress.default_cycles) /
                                                      static_cast<double>(*progress.best));
  }
  return progress.is_verifying ? text + ", verifying" : text;
}

std::vector<Job> load_jobs_to_tune(const TuneArguments& arguments) {
  const Job job = load_job_or_model(arguments.job, arguments.network);
  return job.network ? graphs::jobs_to_tune(job) : std::vector{job};
}

ExitStatus tune_command(const TuneArguments& arguments) {
  // The workers end with this process, and the journal is whole at every moment.
  explain_interruptions("the same command goes on from where it stopped");
  TuneOptions options = read_tune_options(arguments);
  const std::vector<Job> jobs = load_jobs_to_tune(arguments);
  std::filesystem::path folder =
      choose_folder(arguments.job, Job{.name = std::filesystem::path(arguments.job.file).stem()});
  if (arguments.shard && !arguments.job.output_folder) {
    folder /= fmt::format("shard-{}-of-{}", options.search.shard + 1, options.search.shards);
  }
  options.folder = folder;
  if (arguments.bank) check_bank(jobs, *arguments.bank);

  std::optional<ProgressLine> line(std::in_place);
  if (!arguments.job.quiet) {
    options.on_progress = [&line](const TuneProgress& progress) {
      if (line->is_due()) line->show(describe_progress(progress));
      return true;
    };
  }
  const Tuning tuning = tune(jobs, options);
  const std::string page = arguments.report ? tuning_page(tuning) : "";
  line.reset();

  const Uninterrupted guard;
  const Written written = write_tuning(tuning, folder, page);
  mention_backups(written);
  const size_t banked = arguments.bank ? add_to_bank(tuning, *arguments.bank) : 0;
  if (!arguments.job.quiet) {
    fmt::print("{}", tuning_text(tuning));
    if (arguments.bank) {
      fmt::print("{}", summary_row("bank",
                                   fmt::format("{} new or faster in {}", banked, *arguments.bank)));
    }
    print_files(written, folder);
    std::fflush(stdout);
  }
  for (const std::string& text : tuning_diagnostics(tuning)) fmt::print(stderr, "{}\n", text);
  // A shard may well have been dealt no good candidate.
  const auto has_failed = [](const TunedCase& tuned) {
    return !tuned.best && tuned.misfit.empty();
  };
  return tuning.options.shards == 1 && std::ranges::any_of(tuning.cases, has_failed)
             ? ExitStatus::KernelIsWrong
             : ExitStatus::Fine;
}

}  // namespace

void declare_tune(Command& command) {
  auto& arguments = command.make<TuneArguments>();
  TuneOptions& options = arguments.options;
  add_job_options(command, arguments.job);
  const Option trials = command.add_count(
      "--trials", 1, [&arguments](uint64_t count) { arguments.trials = count; },
      fmt::format("Try at most this many for each case, with its default [{}]", kDefaultTrials));
  const Option seconds =
      command.add("--seconds", "S", arguments.seconds, "Start no candidate after this long");
  command.add_flag("--exhaustive", options.search.exhaustive, "Try every candidate")
      .excludes(trials);
  command.add_count(
      "-j,--jobs", 1, [&options](uint64_t count) { options.workers = count; },
      "Worker processes [one for each CPU]");
  command.add_count(
      "--margin", 0, [&options](uint64_t percent) { options.search.margin = percent; },
      fmt::format("Stop a run that is this many percent slower than the best [{}]",
                  options.search.margin));
  command.add_flag("--no-prune", options.search.prune, "Run every candidate to its end", false);
  command.add("--timeout", "S", arguments.timeout,
              "Give a trial up after this long [20 times the default's, and at least 30]");
  command.add("--bank", "FILE", arguments.bank, "Add the winners to this tuning bank");
  const Option shard = command.add("--shard", "K/N", arguments.shard,
                                   "Do the Kth of N parts [into out/JOB/shard-K-of-N]");
  command.add_list("--merge", "DIR...", arguments.merge, "Put together the shards in these folders")
      .excludes(shard)
      .excludes(seconds);
  command.add_flag("--fresh", options.fresh, "Forget the trials that the folder has from earlier");
  command.add_flag("--no-trace", arguments.report, "Do not write report.html", false);
  add_network_options(command, arguments.network);
  command.action = [&arguments] { return tune_command(arguments); };
}

}  // namespace aicsim::host
