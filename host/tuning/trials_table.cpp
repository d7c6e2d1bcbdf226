#include "host/tuning/trials_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/results/output_folder.h"
#include "host/system/files.h"
#include "host/tuning/settings.h"
#include "traces/profile/csv.h"

namespace aicsim::host {
namespace {

// Present while trials.csv is a search's work in progress. It gets each line first, and so shows
// whether anyone else has changed that file.
constexpr std::string_view kLiveMarker = ".aicsim-searching";

std::vector<std::string> point_keys(const Tuning& tuning) {
  std::vector<std::string> keys;
  for (const TunedCase& tuned : tuning.cases) {
    for (const auto& [key, value] : tuned.point) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  return keys;
}

std::string name_cells(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += traces::csv_text(name) + ",";
  return text;
}

std::string value_cells(const std::vector<std::string>& keys, const Settings& settings) {
  std::string text;
  for (const std::string& key : keys) {
    if (const auto found = settings.find(key); found != settings.end()) {
      // A negative number is no formula.
      text += configs::parse_real(found->second) ? found->second : traces::csv_text(found->second);
    }
    text += ',';
  }
  return text;
}

std::string trials_header(const Tuning& tuning) {
  return fmt::format("{}{}trial,{}status,cycles,time_us,lower_bound,note,reason\n",
                     tuning.cases.size() > 1 ? "case," : "", name_cells(point_keys(tuning)),
                     name_cells(knob_columns(tuning)));
}

std::string reason_for(const TrialResult& result) {
  if (result.status == TrialStatus::Pruned) return "its lower bound cannot win";
  if (result.status != TrialStatus::Stopped) return result.reason;
  return fmt::format("still running after {} cycles", result.cycles);
}

std::string trial_line(const Tuning& tuning, const std::vector<std::string>& points, size_t index,
                       size_t number, const TrialRow& row) {
  const TunedCase& tuned = tuning.cases[index];
  const TrialResult& result = row.result;
  std::vector<std::string> notes;
  if (row.is_default) notes.emplace_back("default");
  if (tuned.best == number) notes.emplace_back("best");
  if (row.same_as) notes.push_back(fmt::format("same kernel as trial {}", *row.same_as));
  const bool is_baseline =
      row.is_default && !tuned.default_is_listed && result.status == TrialStatus::Ok;
  return fmt::format(
      "{}{}{},{}{},{},{},{},{}\n", tuning.cases.size() > 1 ? fmt::format("{},", index + 1) : "",
      value_cells(points, tuned.point), number, value_cells(tuning.knobs, row.knobs),
      is_baseline ? "baseline" : name_of(result.status),
      result.status == TrialStatus::Ok
          ? fmt::format("{},{:.3f}", result.cycles, tuned.job.chip.to_microseconds(result.cycles))
          : ",",
      result.bound > 0 ? std::to_string(result.bound) : "", fmt::join(notes, " and "),
      traces::csv_text(reason_for(result)));
}

}  // namespace

std::vector<std::string> knob_columns(const Tuning& tuning) {
  std::vector<std::string> taken{"case",    "trial",       "status", "cycles",
                                 "time_us", "lower_bound", "note",   "reason"};
  for (const std::string& key : tuning.knobs) taken.push_back(short_name(key));
  std::vector<std::string> columns;
  columns.reserve(tuning.knobs.size());
  for (const std::string& key : tuning.knobs) {
    columns.push_back(std::ranges::count(taken, short_name(key)) == 1 ? short_name(key) : key);
  }
  return columns;
}

std::string trials_csv(const Tuning& tuning) {
  const std::vector<std::string> points = point_keys(tuning);
  std::string text = trials_header(tuning);
  for (size_t index = 0; index < tuning.cases.size(); ++index) {
    const std::vector<TrialRow>& rows = tuning.cases[index].rows;
    for (size_t number = 0; number < rows.size(); ++number) {
      text += trial_line(tuning, points, index, number, rows[number]);
    }
  }
  return text;
}

std::string cases_csv(const Tuning& tuning) {
  const std::vector<std::string> points = point_keys(tuning);
  std::string text = fmt::format("case,name,{}{}cycles,time_us,default_cycles\n",
                                 name_cells(points), name_cells(knob_columns(tuning)));
  for (size_t index = 0; index < tuning.cases.size(); ++index) {
    const TunedCase& tuned = tuning.cases[index];
    text += fmt::format("{},{},{}", index + 1, traces::csv_text(tuned.label),
                        value_cells(points, tuned.point));
    if (!tuned.best) {
      text += value_cells(tuning.knobs, {}) + ",,\n";
      continue;
    }
    const TrialRow& best = tuned.rows[*tuned.best];
    const TrialResult& usual = tuned.rows.front().result;
    text += fmt::format("{}{},{:.3f},{}\n", value_cells(tuning.knobs, best.knobs),
                        best.result.cycles, tuned.job.chip.to_microseconds(best.result.cycles),
                        usual.status == TrialStatus::Ok ? std::to_string(usual.cycles) : "");
  }
  return text;
}

LiveTrials::LiveTrials(const Tuning& blank, const std::filesystem::path& folder)
    : blank_(blank), point_keys_(point_keys(blank)) {
  OutputFolder out(folder);
  clear_away(folder);
  out.stage(std::string(kTrialsFile), trials_header(blank));
  // An earlier search's summary would vouch for the unfinished table.
  set_aside_ = out.commit([](const std::string& name) { return name == kTuningFile; });
  marker_.emplace(folder / kLiveMarker).append(trials_header(blank));
  file_.emplace(folder / kTrialsFile);
}

void LiveTrials::add(const Trial& trial, const TrialResult& result) {
  if (trial.is_final) return;
  const std::string line = trial_line(blank_, point_keys_, case_of(trial), number_of(trial),
                                      {trial.knobs, result, number_of(trial) == 0});
  marker_.value().append(line);
  file_.value().append(line);
}

void LiveTrials::clear_away(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (!std::filesystem::exists(folder / kLiveMarker, ignored)) return;
  const std::filesystem::path file = folder / kTrialsFile;
  const std::string table = read_bytes(file);
  if (std::filesystem::is_regular_file(std::filesystem::symlink_status(file)) &&
      read_bytes(folder / kLiveMarker).starts_with(table)) {
    std::filesystem::remove(file, ignored);
  }
  std::filesystem::remove(folder / kLiveMarker, ignored);
}

}  // namespace aicsim::host
