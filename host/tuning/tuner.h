// The search, apart from whatever runs its trials: ask() for some, and tell() their results in any
// order. What it asks and what it finds depend on neither that order nor how many are out at once.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/tuning/trial.h"

namespace aicsim::host {

inline constexpr uint64_t kDefaultTrials = 100;

struct SearchOptions {
  uint64_t trials = kDefaultTrials;  // for each case, with its default
  bool exhaustive = false;
  bool prune = true;     // false runs every candidate to its end
  uint64_t margin = 20;  // by how many percent a run may be slower than the best, and go on
  uint64_t shard = 0;    // counted from 0
  uint64_t shards = 1;
  std::optional<double> timeout;  // of a trial; left out, it follows from the default's time
};

struct TrialRow {
  Settings knobs;  // for the default, those that it turned out to have
  TrialResult result;
  bool is_default = false;
  std::optional<size_t> same_as;  // the earlier row with the same kernel
};

// One shape on one chip.
struct TunedCase {
  size_t job_index = 0;
  Settings point;
  std::string label;  // empty if there is only one case
  Job job;            // with the point applied
  uint64_t candidates = 0;
  bool is_exhaustive = false;
  bool was_cut_short = false;  // by wind_up()
  std::vector<TrialRow> rows;  // the default's first; none if the case is another shard's
  std::optional<size_t> best;  // verified; none if every candidate fell short
  Settings best_settings;      // that turn `job` into the winner
  // If the lists under `tune:` leave it out, the default is only a baseline, and cannot win.
  bool default_is_listed = true;
  std::string misfit;  // why nothing in the space fits, if nothing does

  bool is_slower_than_default() const;  // whether the winner is
};

struct Tuning {
  std::vector<TunedCase> cases;
  SearchOptions options;
  std::vector<std::string> knobs;  // the keys of all cases
  // What tune() adds:
  std::vector<std::filesystem::path> set_aside;  // the user's files that were in the way
  uint64_t trials_run = 0;
  uint64_t trials_reused = 0;   // from a journal
  double search_seconds = 0;    // until the last candidate had been timed
  double simulate_seconds = 0;  // of all trials that were run
};

struct TuneProgress {
  uint64_t done = 0;
  std::optional<uint64_t> planned;
  size_t cases = 1;
  bool is_verifying = false;
  // Of the case that last heard a result.
  size_t case_index = 0;
  std::optional<Cycle> best;
  std::optional<Cycle> default_cycles;
};

// Which case a trial is of, and its place among that case's.
size_t case_of(const Trial& trial);
size_t number_of(const Trial& trial);

class CaseSearch;

class Tuner {
 public:
  // Each job gives a case for each shape and chip under its `tune:`. Throws InputError.
  Tuner(const std::vector<Job>& jobs, const SearchOptions& options);
  ~Tuner();
  Tuner(const Tuner&) = delete;
  Tuner& operator=(const Tuner&) = delete;

  // Nothing, if the next depends on a trial that is out, or if the search is done.
  std::optional<Trial> ask();
  // Throws InputError if a winner does not take the cycles that it did before.
  void tell(const Trial& trial, const TrialResult& result);
  // Asks for no more candidates, but still verifies the best.
  void wind_up();
  bool is_done() const;  // known once ask() has given nothing

  TuneProgress progress() const;
  // Before it is done, the cases have no winners.
  Tuning result() const;

 private:
  SearchOptions options_;
  std::vector<std::unique_ptr<CaseSearch>> cases_;
  size_t next_case_ = 0;
  size_t last_told_ = 0;
};

}  // namespace aicsim::host
