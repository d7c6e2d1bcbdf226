// trials.csv and cases.csv.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/tuning/journal.h"

namespace aicsim::host {

inline constexpr std::string_view kTrialsFile = "trials.csv";
inline constexpr std::string_view kTuningFile = "tuning.json";

// What the files call each of `tuning.knobs`: its short name, unless another column has that.
std::vector<std::string> knob_columns(const Tuning& tuning);

std::string trials_csv(const Tuning& tuning);
std::string cases_csv(const Tuning& tuning);

// trials.csv while the search goes on, with its rows in the order in which they finish.
class LiveTrials {
 public:
  // `blank` has the cases, and must outlive it. Throws InputError.
  LiveTrials(const Tuning& blank, const std::filesystem::path& folder);
  void add(const Trial& trial, const TrialResult& result);

  const std::vector<std::filesystem::path>& set_aside() const { return set_aside_; }

  // Removes the file if it is as an unfinished search left it, which OutputFolder would take for
  // the user's.
  static void clear_away(const std::filesystem::path& folder);

 private:
  const Tuning& blank_;
  std::vector<std::string> point_keys_;
  std::vector<std::filesystem::path> set_aside_;
  std::optional<LineFile> marker_;
  std::optional<LineFile> file_;
};

}  // namespace aicsim::host
