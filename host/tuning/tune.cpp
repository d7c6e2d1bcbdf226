#include "host/tuning/tune.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/system/files.h"
#include "host/tuning/results.h"
#include "host/tuning/trials_table.h"
#include "host/tuning/workers.h"

namespace aicsim::host {
namespace {

SearchOptions choose_search(const std::vector<Job>& jobs, const TuneOptions& options,
                            Journal& journal) {
  if (options.merge.empty()) return options.search;
  SearchOptions search = journal.read_shards(options.merge, jobs);
  search.timeout = options.search.timeout;
  return search;
}

class TuningSession {
 public:
  TuningSession(const std::vector<Job>& jobs, const TuneOptions& options)
      : jobs_(jobs),
        options_(options),
        search_(choose_search(jobs, options, journal_)),
        tuner_(jobs, search_),
        blank_(tuner_.result()),
        pool_(jobs) {
    journal_.set_cases(blank_.cases);
    if (!options.folder) return;
    check_tuning_folder(blank_, *options.folder);
    const std::filesystem::path file = *options.folder / Journal::file_name(search_);
    if (!Journal::may_use(file)) {
      throw InputError(
          {file.string()},
          "this is not a journal of trials; move it, or choose another folder with -o");
    }
    live_.emplace(blank_, *options.folder);
    if (options.fresh && options.merge.empty()) std::filesystem::remove(file);
    journal_.read(file);
    journal_.open(file);
  }

  Tuning run() {
    constexpr int kMillisecondsBetweenReports = 100;
    const size_t workers = options_.workers > 0 ? options_.workers : usable_cpus();
    while (report()) {
      std::vector<Trial> batch;
      while (pool_.running() + batch.size() < workers) {
        std::optional<Trial> trial = next_to_run();
        if (!trial) break;
        if (options_.evaluate) {
          batch.push_back(std::move(*trial));
        } else {
          pool_.start(*trial);
        }
      }
      if (batch.empty() && pool_.running() == 0) break;
      const FinishedTrials finished =
          options_.evaluate ? evaluate(batch) : pool_.wait(kMillisecondsBetweenReports);
      for (const auto& [trial, result] : finished) {
        // Whatever ends the tuning may have ended the worker first, through no fault of its trial.
        if (result.status != TrialStatus::Crashed || report()) record(trial, result);
      }
    }
    return finish();
  }

 private:
  bool report() {
    if (options_.on_progress && !is_abandoned_) {
      is_abandoned_ = !options_.on_progress(tuner_.progress());
    }
    return !is_abandoned_;
  }

  // Those that the journal knows take none of the budget of time.
  std::optional<Trial> next_to_run() {
    if (options_.seconds && counts_.trials_run > 0 && watch_.seconds() >= *options_.seconds) {
      tuner_.wind_up();
    }
    while (!is_abandoned_) {
      std::optional<Trial> trial = tuner_.ask();
      if (!trial) break;
      const std::optional<TrialResult> known = journal_.recall(*trial);
      if (!known) return trial;
      ++counts_.trials_reused;
      if (live_) live_->add(*trial, *known);
      tuner_.tell(*trial, *known);
      report();
    }
    return std::nullopt;
  }

  FinishedTrials evaluate(const std::vector<Trial>& batch) const {
    const std::vector<TrialResult> results = options_.evaluate(batch);
    if (results.size() != batch.size()) {
      throw InputError(fmt::format("{} trials gave {} results", batch.size(), results.size()));
    }
    FinishedTrials finished;
    for (size_t i = 0; i < batch.size(); ++i) finished.emplace_back(batch[i], results[i]);
    return finished;
  }

  void record(const Trial& trial, const TrialResult& result) {
    // A full disk says nothing of the candidate, and the journal would hold it against it for good.
    if (result.status == TrialStatus::Rejected &&
        result.reason.find("cannot write ") != std::string::npos) {
      throw WriteError("a trial could not be compiled: " + result.reason);
    }
    journal_.record(trial, result);
    if (live_) live_->add(trial, result);
    if (!trial.is_final) {
      ++counts_.trials_run;
      counts_.search_seconds = watch_.seconds();
      counts_.simulate_seconds += result.simulate_seconds;
    }
    tuner_.tell(trial, result);
  }

  Tuning finish() {
    Tuning tuning = tuner_.result();
    tuning.trials_run = counts_.trials_run;
    tuning.trials_reused = counts_.trials_reused;
    tuning.search_seconds = counts_.search_seconds;
    tuning.simulate_seconds = counts_.simulate_seconds;
    if (live_) tuning.set_aside = live_->set_aside();
    if (is_abandoned_) return tuning;
    if (std::ranges::none_of(tuning.cases, &TunedCase::was_cut_short)) {
      journal_.record_end(jobs_, search_);
    }
    const auto fits = [](const TunedCase& tuned) { return tuned.misfit.empty(); };
    if (tuning.cases.empty() || std::ranges::any_of(tuning.cases, fits)) return tuning;
    // So that the folder has every candidate's reason, and no earlier search's winner.
    if (options_.folder) write_tuning(tuning, *options_.folder, "");
    const TunedCase& first = tuning.cases.front();
    jobs_[first.job_index].fail_at("tune", "nothing in the space fits; " + first.misfit);
  }

  const std::vector<Job>& jobs_;
  const TuneOptions& options_;
  Stopwatch watch_;
  Journal journal_;
  SearchOptions search_;
  Tuner tuner_;
  Tuning blank_;
  Tuning counts_;
  std::optional<LiveTrials> live_;
  WorkerPool pool_;
  bool is_abandoned_ = false;
};

}  // namespace

Tuning tune(const std::vector<Job>& jobs, const TuneOptions& options) {
  return TuningSession(jobs, options).run();
}

}  // namespace aicsim::host
