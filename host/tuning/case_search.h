// The search of one case. Its trials are numbered, and each is chosen, and given its cutoff, from
// the results of a fixed number of the earliest ones. So none depends on how many run at once.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "host/tuning/guide.h"
#include "host/tuning/tuner.h"

namespace aicsim::host {

class CaseSearch {
 public:
  // `blank` says which case it is. Throws InputError.
  CaseSearch(TunedCase blank, size_t index, const TuneRequest& request,
             const SearchOptions& options);

  // Trial ids have the case's index above this many bits, and the trial's number in them.
  static constexpr int kStepBits = 32;

  std::optional<Trial> ask();
  void tell(const Trial& trial, const TrialResult& result);
  void wind_up();
  bool is_done() const { return phase_ == Phase::Done; }

  std::vector<std::string> keys() const;
  void add_progress(TuneProgress& progress, bool is_latest) const;
  TunedCase result() const;

 private:
  enum class Phase : uint8_t { Searching, ReadyToVerify, Verifying, Done };
  struct Step {
    Trial trial;
    std::optional<TrialResult> result;
    bool is_ours = true;  // rather than another shard's
  };
  // Candidates that compile alike.
  using Twins = std::vector<Candidate>;

  void list_candidates();
  void start();
  size_t results_needed_for(size_t step) const;
  bool add_step();
  Trial make_trial(size_t step) const;
  void settle();
  void end_search();
  void hear_verdict(const TrialResult& result);
  bool is_ours(size_t number) const;
  size_t first_candidate() const { return space_.default_is_listed() ? 0 : 1; }
  std::optional<size_t> fastest_step() const;
  std::string find_misfit() const;
  Settings winning_settings(size_t step) const;

  TunedCase tuned_;
  size_t index_;
  SearchOptions options_;
  Space space_;

  // Of an exhaustive search. The first are the default's.
  std::vector<Twins> queue_;
  std::vector<std::pair<Candidate, std::string>> refused_;
  std::optional<Guide> guide_;

  Phase phase_ = Phase::Searching;
  size_t limit_ = 0;  // on the steps
  bool is_wound_up_ = false;
  // Whether a run must be verified before it may cut others off.
  bool is_wary_ = false;
  std::vector<Step> steps_;
  std::vector<Cycle> best_of_first_;  // so many steps, for as many as have all been told
  size_t heard_ = 0;                  // by the guide
  size_t told_ = 0;
  std::optional<Cycle> fastest_;
  std::map<Settings, TrialResult> before_restart_;
  std::optional<size_t> winner_;
  bool has_retried_ = false;
};

}  // namespace aicsim::host
