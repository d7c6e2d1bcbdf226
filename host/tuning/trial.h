// One candidate's compilation and simulation. It depends on nothing but the job and the trial, so
// it can run in any process on any machine.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "host/jobs/job.h"

namespace aicsim::host {

// Dotted job keys and their values in YAML, as given to --set.
using Settings = std::map<std::string, std::string>;

inline constexpr Cycle kAnyCycles = INT64_MAX;

struct Trial {
  uint64_t id = 0;
  size_t job = 0;             // which of the tuner's
  Settings point;             // the case: its shapes and chip figures
  Settings knobs;             // none for the default
  Cycle cutoff = kAnyCycles;  // a slower run is of no interest
  Cycle verify_below = 0;     // a faster one is run again with values
  double timeout = 0;         // the seconds after which an executor should give it up
  bool is_final = false;      // the winner's last run, for which no earlier result may stand in
};

enum class TrialStatus : uint8_t {
  Ok,
  Rejected,  // it does not compile, or does not fit
  Pruned,    // its lower bound is past the cutoff
  Stopped,   // at the cutoff
  Failed,    // with a race, a deadlock or another error
  Wrong,     // in its values
  Crashed,
  Hung,
};
std::string_view name_of(TrialStatus status);

struct TrialResult {
  TrialStatus status = TrialStatus::Ok;
  // Ok and Wrong: of the run. Stopped: the cutoff. Failed: until the error.
  Cycle cycles = 0;
  Cycle bound = 0;  // which the whole run cannot beat
  std::string reason;
  // What its values were compared with: "the reference", "the default's outputs" or "nothing".
  // Empty if it did not run with values.
  std::string verified_against;
  double seconds = 0;           // of the host, in all
  double simulate_seconds = 0;  // of which in simulation
};

// Keeps what the trials of a case share.
class TrialRunner {
 public:
  explicit TrialRunner(const Job& job) : job_(job) {}
  // A fault of the candidate's is in the result, and is not thrown.
  TrialResult run(const Trial& trial);

 private:
  struct Case;

  const Job& job_;
  std::map<Settings, std::shared_ptr<Case>> cases_;
};

TrialResult run_trial(const Job& job, const Trial& trial);

// What `trial` would give, if an earlier result for the same candidate tells.
std::optional<TrialResult> deduce_result(const TrialResult& earlier, const Trial& trial);

// One line of JSON each. The parsers throw InputError.
std::string to_text(const Trial& trial);
std::string to_text(const TrialResult& result);
Trial parse_trial(std::string_view text);
TrialResult parse_trial_result(std::string_view text);

}  // namespace aicsim::host
