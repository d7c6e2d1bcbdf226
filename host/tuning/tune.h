// A whole tuning: the search, its workers and its journal. Nothing here prints or handles signals.
//
//   const Tuning tuning = tune({load_job("job.yaml")}, {.workers = 4, .folder = "out/job"});
//   write_tuning(tuning, "out/job");   // results.h
//   add_to_bank(tuning, "bank.yaml");  // bank.h
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "host/tuning/tuner.h"

namespace aicsim::host {

struct TuneOptions {
  SearchOptions search;
  size_t workers = 0;             // processes; 0 for one on each CPU that this one may use
  std::optional<double> seconds;  // after which no more candidates start
  // Where trials are written as they finish, and an earlier tuning's are found.
  std::optional<std::filesystem::path> folder;
  bool fresh = false;  // ignores the earlier ones
  // Folders, at any depth of which are all the shards of a search. Theirs replaces `search`.
  std::vector<std::filesystem::path> merge;
  // In place of the processes: runs up to `workers` trials with run_trial(), wherever it likes.
  std::function<std::vector<TrialResult>(const std::vector<Trial>&)> evaluate;
  // Called after each trial, and a few times a second. Returning false abandons the tuning.
  std::function<bool(const TuneProgress&)> on_progress;
};

// Throws InputError, also if no candidate fits. If it is abandoned, cases may lack their winners.
Tuning tune(const std::vector<Job>& jobs, const TuneOptions& options = {});

}  // namespace aicsim::host
