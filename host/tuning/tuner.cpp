#include "host/tuning/tuner.h"

#include <algorithm>

#include "host/tuning/case_search.h"
#include "host/tuning/settings.h"

namespace aicsim::host {
namespace {

// "x=[8, 64] l2.bytes=1024"
std::string describe_point(const Settings& point) {
  std::string text;
  for (const auto& [key, value] : point) {
    std::string_view name = key;
    for (const std::string_view section : {"inputs.", "outputs.", "attrs.", "chip."}) {
      if (name.starts_with(section)) name.remove_prefix(section.size());
    }
    if (name.ends_with(".shape")) name = name.substr(0, name.rfind('.'));
    text.append(text.empty() ? "" : " ").append(name).append("=").append(value);
  }
  return text;
}

}  // namespace

bool TunedCase::is_slower_than_default() const {
  return best && rows.front().result.status == TrialStatus::Ok &&
         rows.front().result.cycles < rows[*best].result.cycles;
}

Tuner::Tuner(const std::vector<Job>& jobs, const SearchOptions& options) : options_(options) {
  if (options.trials == 0) throw InputError("a search needs at least one trial");
  if (options.shard >= options.shards) throw InputError("there is no such shard");
  for (size_t index = 0; index < jobs.size(); ++index) {
    const Job& job = jobs[index];
    if (job.op == nullptr && !job.has_own_kernel()) {
      job.fail_at("", "only a job with 'op' or 'kernel' can be tuned");
    }
    const TuneRequest request = read_tune_request(job);
    for (const Settings& point : request.points) {
      std::string label = describe_point(point);
      if (jobs.size() > 1) label.insert(0, label.empty() ? job.name : job.name + " ");
      cases_.push_back(std::make_unique<CaseSearch>(
          TunedCase{index, point, label, job_at(job, point)}, cases_.size(), request, options));
    }
  }
}

Tuner::~Tuner() = default;

// The cases take turns, so that they share a budget of time.
std::optional<Trial> Tuner::ask() {
  for (size_t turn = 0; turn < cases_.size(); ++turn) {
    CaseSearch& search = *cases_[next_case_];
    next_case_ = (next_case_ + 1) % cases_.size();
    if (std::optional<Trial> trial = search.ask()) return trial;
  }
  return std::nullopt;
}

void Tuner::tell(const Trial& trial, const TrialResult& result) {
  last_told_ = case_of(trial);
  cases_.at(last_told_)->tell(trial, result);
}

void Tuner::wind_up() {
  for (const auto& search : cases_) search->wind_up();
}

bool Tuner::is_done() const {
  return std::ranges::all_of(cases_, [](const auto& search) { return search->is_done(); });
}

TuneProgress Tuner::progress() const {
  TuneProgress progress{.planned = 0, .cases = cases_.size(), .is_verifying = true};
  for (size_t i = 0; i < cases_.size(); ++i) cases_[i]->add_progress(progress, i == last_told_);
  return progress;
}

Tuning Tuner::result() const {
  Tuning tuning{.options = options_};
  for (const auto& search : cases_) {
    tuning.cases.push_back(search->result());
    for (const std::string& key : search->keys()) {
      if (std::ranges::count(tuning.knobs, key) == 0) tuning.knobs.push_back(key);
    }
  }
  return tuning;
}

size_t case_of(const Trial& trial) { return trial.id >> CaseSearch::kStepBits; }

size_t number_of(const Trial& trial) {
  return trial.id & ((uint64_t{1} << CaseSearch::kStepBits) - 1);
}

}  // namespace aicsim::host
