#include "host/tuning/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/jobs/portable.h"
#include "host/results/output_folder.h"
#include "host/results/report_page.h"
#include "host/results/write.h"
#include "host/tuning/settings.h"
#include "host/tuning/trials_table.h"

namespace aicsim::host {
namespace {

constexpr std::string_view kBestFile = "best.yaml";
constexpr std::string_view kBestFolder = "best/";
constexpr std::string_view kCasesFile = "cases.csv";

Settings without_chip(Settings point) {
  std::erase_if(point, [](const auto& setting) { return setting.first.starts_with("chip"); });
  return point;
}

// Of the first shape, on the chip where it is fastest.
const TunedCase* leading_case(const Tuning& tuning) {
  const auto time = [](const TunedCase& tuned) {
    return tuned.job.chip.to_microseconds(tuned.rows[tuned.best.value()].result.cycles);
  };
  const TunedCase* leader = nullptr;
  for (const TunedCase& tuned : tuning.cases) {
    if (!tuned.best) continue;
    if (leader == nullptr ||
        (tuned.job_index == leader->job_index &&
         without_chip(tuned.point) == without_chip(leader->point) && time(tuned) < time(*leader))) {
      leader = &tuned;
    }
  }
  return leader;
}

std::string describe_gain(const TunedCase& tuned) {
  const TrialResult& usual = tuned.rows.front().result;
  if (tuned.best == 0) return "no candidate beats the default";
  if (usual.status != TrialStatus::Ok) {
    return fmt::format("the default's status is '{}'", name_of(usual.status));
  }
  const auto cycles = static_cast<double>(tuned.rows[tuned.best.value()].result.cycles);
  return fmt::format("{:.2f}x the speed of the default, which takes {}",
                     static_cast<double>(usual.cycles) / cycles, fmt::group_digits(usual.cycles));
}

std::string describe_search(const TunedCase& tuned) {
  std::map<TrialStatus, size_t> counts;
  size_t twins = 0;
  for (const TrialRow& row : tuned.rows) ++(row.same_as ? twins : counts[row.result.status]);
  std::vector<std::string> parts;
  parts.reserve(counts.size() + 1);
  for (const auto& [status, count] : counts) {
    parts.push_back(fmt::format("{} {}", fmt::group_digits(count), name_of(status)));
  }
  if (twins > 0) parts.push_back(fmt::format("{} the same as another", fmt::group_digits(twins)));
  return fmt::format("{} over {} candidates and the default{}: {}",
                     tuned.is_exhaustive ? "exhaustive" : "guided",
                     fmt::group_digits(tuned.candidates),
                     tuned.was_cut_short ? ", until time ran out" : "", fmt::join(parts, ", "));
}

std::string describe_changes(const TunedCase& tuned) {
  const Settings& before = tuned.rows.front().knobs;
  std::vector<std::string> changes;
  for (const auto& [key, value] : tuned.rows[tuned.best.value()].knobs) {
    const auto old = before.find(key);
    if (old == before.end() || old->second == value) continue;
    changes.push_back(fmt::format("{} {} -> {}", short_name(key), old->second, value));
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

std::string case_text(const TunedCase& tuned) {
  std::string text = describe_case(tuned) + "\n";
  if (tuned.rows.empty() && tuned.misfit.empty()) {
    return text + summary_row("search", "another shard's, as a guided search cannot be divided");
  }
  if (!tuned.rows.empty()) text += summary_row("search", describe_search(tuned));
  if (!tuned.best) return text + summary_row("best", "none");
  const TrialRow& best = tuned.rows[*tuned.best];
  text += summary_row(
      "best",
      fmt::format("{} cycles, {:.2f} us; {}", fmt::group_digits(best.result.cycles),
                  tuned.job.chip.to_microseconds(best.result.cycles), describe_gain(tuned)));
  if (!best.knobs.empty()) text += summary_row("knobs", describe(best.knobs));
  if (const std::string changes = describe_changes(tuned); !changes.empty()) {
    text += summary_row("changes", changes);
  }
  return text +
         summary_row("verified", best.result.verified_against == "nothing"
                                     ? "by the checkers only; the job has no 'op' or 'expect'"
                                     : "against " + best.result.verified_against);
}

void add_lost_candidates(const TunedCase& tuned, const std::string& where,
                         std::vector<std::string>& lines) {
  constexpr size_t kMostNamed = 5;
  size_t count = 0;
  for (const TrialRow& row : tuned.rows) {
    const TrialStatus status = row.result.status;
    const bool is_lost =
        status >= TrialStatus::Failed || (row.is_default && status == TrialStatus::Rejected);
    if (!is_lost || row.same_as || ++count > kMostNamed) continue;
    lines.push_back(fmt::format("aicsim: warning: {}{}: {}: {}", where,
                                row.is_default ? "the default" : describe(row.knobs),
                                name_of(status), row.result.reason));
  }
  if (count <= kMostNamed) return;
  lines.push_back(fmt::format("aicsim: warning: {}{} more candidates fell short; see {}", where,
                              count - kMostNamed, kTrialsFile));
}

}  // namespace

std::string describe_case(const TunedCase& tuned) {
  const Job& job = tuned.job;
  std::string what = job.op ? job.op->name : job.name;
  if (job.op != nullptr && !job.inputs.empty()) what += " of " + describe(job.inputs.front().desc);
  const std::string chip = job.chip.name.substr(0, job.chip.name.find('+'));
  return fmt::format("{} on {} ({}){}{}", what, chip, job.chip.calibration_in_brief(),
                     tuned.label.empty() ? "" : ", ", tuned.label);
}

std::string best_job_text(const TunedCase& tuned) {
  return fmt::format(
      "# From `aicsim tune`: {} cycles; {}.\n{}",
      fmt::group_digits(tuned.rows[tuned.best.value()].result.cycles), describe_gain(tuned),
      configs::emit_yaml(portable_document(with_settings(tuned.job, tuned.best_settings))));
}

std::string tuning_text(const Tuning& tuning) {
  std::string text;
  for (const TunedCase& tuned : tuning.cases) text += case_text(tuned);
  if (tuning.cases.size() > 1) text += fmt::format("All {} cases\n", tuning.cases.size());
  std::string work = fmt::format("{} run in {:.1f} s", tuning.trials_run, tuning.search_seconds);
  if (tuning.trials_reused > 0) {
    work += fmt::format(", and {} reused from earlier", tuning.trials_reused);
  }
  if (tuning.options.shards > 1) {
    work += fmt::format("; shard {} of {}", tuning.options.shard + 1, tuning.options.shards);
  }
  return text + summary_row("trials", work);
}

std::vector<std::string> tuning_diagnostics(const Tuning& tuning) {
  std::vector<std::string> lines;
  for (const TunedCase& tuned : tuning.cases) {
    const std::string where = tuned.label.empty() ? "" : tuned.label + ": ";
    if (!tuned.misfit.empty()) {
      lines.push_back(
          fmt::format("aicsim: warning: {}nothing in the space fits; {}", where, tuned.misfit));
      continue;
    }
    add_lost_candidates(tuned, where, lines);
    if (tuned.is_slower_than_default() && tuning.options.shards == 1) {
      const TrialRow& usual = tuned.rows.front();
      lines.push_back(fmt::format(
          "aicsim: warning: {}the default is faster, but the values under 'tune' leave it out; "
          "widen them, or keep the job as it is{}",
          where, usual.knobs.empty() ? "" : fmt::format(" ({})", describe(usual.knobs))));
    }
    if (!tuned.best && !tuned.rows.empty() && tuning.options.shards == 1) {
      lines.push_back(fmt::format("aicsim: error: {}no candidate runs correctly", where));
    }
  }
  return lines;
}

void check_tuning_folder(const Tuning& tuning, const std::filesystem::path& folder) {
  OutputFolder::check_writable(folder);
  std::vector<std::string> names{std::string(kBestFile), std::string(kTuningFile),
                                 std::string(kTrialsFile), std::string(kCasesFile)};
  for (size_t i = 0; i < tuning.cases.size(); ++i) {
    names.push_back(fmt::format("{}{}.yaml", kBestFolder, i + 1));
  }
  for (const std::string& name : names) {
    if (!tuning.cases.empty()) refuse_to_overwrite(tuning.cases.front().job, folder / name);
  }
}

Written write_tuning(const Tuning& tuning, const std::filesystem::path& folder,
                     std::string_view page) {
  check_tuning_folder(tuning, folder);
  OutputFolder out(folder);
  Written written;
  const auto stage = [&](std::string_view name, std::string_view text) {
    out.stage(written.names.emplace_back(name), text);
  };
  const TunedCase* leader = leading_case(tuning);
  if (leader != nullptr) stage(kBestFile, best_job_text(*leader));
  if (tuning.cases.size() > 1) {
    for (size_t i = 0; i < tuning.cases.size(); ++i) {
      if (!tuning.cases[i].best) continue;
      out.stage(fmt::format("{}{}.yaml", kBestFolder, i + 1), best_job_text(tuning.cases[i]));
    }
    if (leader != nullptr) written.names.emplace_back(kBestFolder);
    stage(kCasesFile, cases_csv(tuning));
  }
  stage(kTrialsFile, trials_csv(tuning));
  if (!page.empty()) stage(kReportFile, page);
  stage(kTuningFile, tuning_json(tuning));
  LiveTrials::clear_away(folder);
  written.set_aside = out.commit([&](const std::string& name) {
    const bool is_result = name == kBestFile || name == kCasesFile || name == kReportFile ||
                           name.starts_with(kBestFolder);
    return is_result && (tuning.cases.empty() || !tuning.cases.front().job.reads(folder / name));
  });
  written.set_aside.insert(written.set_aside.end(), tuning.set_aside.begin(),
                           tuning.set_aside.end());
  return written;
}

Written write_tuning(const Tuning& tuning, const std::filesystem::path& folder) {
  return write_tuning(tuning, folder, tuning_page(tuning));
}

}  // namespace aicsim::host
