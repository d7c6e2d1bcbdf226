#include "host/tuning/case_search.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/tuning/settings.h"

namespace aicsim::host {
namespace {

constexpr uint64_t kMostForExhaustive = 200'000;

// In seconds.
constexpr double kFirstTrialTimeout = 600;
constexpr double kVerificationTimeout = 3600;
constexpr double kLeastTimeout = 30;
constexpr double kForCompilingCpp = 120;  // which the default did before its trial
constexpr double kTimesTheDefaults = 20;

}  // namespace

CaseSearch::CaseSearch(TunedCase blank, size_t index, const TuneRequest& request,
                       const SearchOptions& options)
    : tuned_(std::move(blank)),
      index_(index),
      options_(options),
      space_(tuned_.job, request),
      // Compiled kernels are right but for a bug. The user's may well be wrong for some values.
      is_wary_(tuned_.job.has_own_kernel()) {
  tuned_.candidates = space_.size();
  tuned_.default_is_listed = space_.default_is_listed();
  options_.trials = std::max<uint64_t>(options.trials, first_candidate() + 1);
  tuned_.is_exhaustive = options.exhaustive || space_.size() < options.trials;
  if (options.exhaustive && space_.size() > kMostForExhaustive) {
    tuned_.job.fail_at("tune", fmt::format("{} candidates are too many for --exhaustive, which "
                                           "takes {}; list fewer values, or leave the flag out",
                                           space_.size(), kMostForExhaustive));
  }
  tuned_.is_exhaustive = tuned_.is_exhaustive && space_.size() <= kMostForExhaustive;
  if (space_.branches().empty()) {
    tuned_.misfit = space_.default_outlook().refusal;
    phase_ = Phase::Done;
  } else if (!tuned_.is_exhaustive && !is_ours(0)) {
    phase_ = Phase::Done;  // each trial depends on the earlier ones, so one shard has them all
  } else {
    if (tuned_.is_exhaustive) list_candidates();
    limit_ = tuned_.is_exhaustive ? queue_.size() : options_.trials;
    start();
  }
}

bool CaseSearch::is_ours(size_t number) const {
  return (index_ + number) % options_.shards == options_.shard;
}

// The likely fastest come first, so that they cut off the most.
void CaseSearch::list_candidates() {
  std::map<std::string, size_t> groups{{space_.default_outlook().kernel, 0}};
  std::vector<std::pair<double, Twins>> ranked{{-1, {}}};
  for (uint64_t number = 0; number < space_.size(); ++number) {
    Candidate candidate = space_.at(number);
    Outlook outlook = space_.look(candidate);
    if (!outlook.refusal.empty()) {
      if (is_ours(number)) refused_.emplace_back(std::move(candidate), std::move(outlook.refusal));
      continue;
    }
    const auto [group, is_new] = groups.try_emplace(std::move(outlook.kernel), ranked.size());
    if (is_new) ranked.emplace_back(outlook.cycles, Twins{});
    ranked[group->second].second.push_back(std::move(candidate));
  }
  std::ranges::stable_sort(ranked, {}, &std::pair<double, Twins>::first);
  for (auto& [cycles, twins] : ranked) queue_.push_back(std::move(twins));
}

void CaseSearch::start() {
  phase_ = Phase::Searching;
  steps_.clear();
  best_of_first_ = {kAnyCycles};
  heard_ = told_ = 0;
  fastest_.reset();
  winner_.reset();
  guide_.reset();
}

// The fewer it waits for, the more can run at once, and the less each knows.
size_t CaseSearch::results_needed_for(size_t step) const {
  const size_t at_once =
      tuned_.is_exhaustive ? std::max<size_t>(8, step / 2) : std::max<size_t>(4, step / 8);
  return step < at_once ? std::min<size_t>(step, 1) : step + 1 - at_once;
}

Trial CaseSearch::make_trial(size_t step) const {
  Trial trial{.id = uint64_t{index_} << kStepBits | step,
              .job = tuned_.job_index,
              .point = tuned_.point,
              .timeout = kFirstTrialTimeout};
  const Cycle best = best_of_first_[results_needed_for(step)];
  if (options_.prune && best != kAnyCycles) trial.cutoff = best + best * options_.margin / 100;
  if (is_wary_) trial.verify_below = best;
  if (step > 0) {
    const TrialResult& first = steps_.front().result.value();
    const bool has_run = first.status == TrialStatus::Ok || first.status == TrialStatus::Wrong;
    if (has_run || first.status == TrialStatus::Hung) {
      trial.timeout = std::max(kLeastTimeout, has_run ? kTimesTheDefaults * first.seconds : 0);
      if (has_native_kernel(tuned_.job)) trial.timeout += kForCompilingCpp;
    }
  }
  trial.timeout = options_.timeout.value_or(trial.timeout);
  return trial;
}

// Returns false if the next must wait for a result, or there is none.
bool CaseSearch::add_step() {
  const size_t step = steps_.size();
  if (step >= limit_) return false;
  // The guide takes a while to fill its pool, and can do so while the default runs.
  if (step > 0 && !tuned_.is_exhaustive && !guide_) guide_.emplace(space_, tuned_.job.seed);
  if (results_needed_for(step) >= best_of_first_.size()) return false;
  Step next{make_trial(step)};
  if (step > 0 && tuned_.is_exhaustive) {
    next.is_ours = is_ours(step);
    if (next.is_ours) next.trial.knobs = space_.settings(queue_[step].front());
  } else if (step > 0) {
    Guide& guide = guide_.value();
    for (; heard_ < results_needed_for(step); ++heard_) {
      guide.hear(steps_[heard_].result.value(), steps_[heard_].trial.cutoff);
    }
    const std::optional<Candidate> candidate = guide.propose();
    if (!candidate) {
      limit_ = step;
      return false;
    }
    next.trial.knobs = space_.settings(*candidate);
  }
  steps_.push_back(std::move(next));
  return true;
}

std::optional<Trial> CaseSearch::ask() {
  while (phase_ == Phase::Searching && add_step()) {
    const Step& step = steps_.back();
    if (!step.is_ours) {
      settle();
      continue;
    }
    const auto earlier = before_restart_.find(step.trial.knobs);
    const auto known = earlier == before_restart_.end()
                           ? std::nullopt
                           : deduce_result(earlier->second, step.trial);
    if (!known) return step.trial;
    tell(step.trial, *known);
  }
  if (phase_ == Phase::Searching && best_of_first_.size() > limit_) end_search();
  if (phase_ != Phase::ReadyToVerify) return std::nullopt;
  phase_ = Phase::Verifying;
  Trial trial = steps_[winner_.value()].trial;
  trial.cutoff = trial.verify_below = kAnyCycles;
  trial.timeout = std::max(trial.timeout, kVerificationTimeout);
  trial.is_final = true;
  return trial;
}

void CaseSearch::tell(const Trial& trial, const TrialResult& result) {
  if (trial.is_final) return hear_verdict(result);
  steps_.at(number_of(trial)).result = result;
  ++told_;
  if (result.status == TrialStatus::Ok && number_of(trial) >= first_candidate()) {
    fastest_ = std::min(fastest_.value_or(result.cycles), result.cycles);
  }
  settle();
}

// A shard knows of only its own trials, so its cutoffs are never below those of the whole search.
// All that the whole search would ask can then be deduced from the shards' results.
void CaseSearch::settle() {
  for (size_t step = best_of_first_.size() - 1; step < steps_.size(); ++step) {
    const std::optional<TrialResult>& result = steps_[step].result;
    if (steps_[step].is_ours && !result) break;
    const bool counts = result && result->status == TrialStatus::Ok && step >= first_candidate();
    best_of_first_.push_back(std::min(best_of_first_.back(), counts ? result->cycles : kAnyCycles));
  }
}

std::optional<size_t> CaseSearch::fastest_step() const {
  std::optional<size_t> fastest;
  Cycle least = kAnyCycles;
  for (size_t step = first_candidate(); step < steps_.size(); ++step) {
    const std::optional<TrialResult>& result = steps_[step].result;
    if (!result || result->status != TrialStatus::Ok || result->cycles >= least) continue;
    fastest = step;
    least = result->cycles;
  }
  return fastest;
}

std::string CaseSearch::find_misfit() const {
  const bool saw_all = !tuned_.is_exhaustive || options_.shards == 1;
  if (!saw_all || is_wound_up_ || options_.trials == 1) return {};
  std::string example = guide_ ? guide_->first_refusal() : "";
  if (!refused_.empty()) {
    example = describe(space_.settings(refused_.front().first)) + ": " + refused_.front().second;
  }
  // The default's own refusal tells the most, if the lists allow it.
  for (size_t step = steps_.size(); step-- > first_candidate();) {
    const TrialResult& result = steps_[step].result.value();
    const bool overflows =
        result.status == TrialStatus::Failed && result.reason.starts_with("out_of_bounds");
    if (result.status != TrialStatus::Rejected && !overflows) return {};
    example =
        (step == 0 ? "the default" : describe(steps_[step].trial.knobs)) + ": " + result.reason;
  }
  return example.empty() ? "" : "for example, " + example;
}

void CaseSearch::end_search() {
  tuned_.misfit = find_misfit();
  if (tuned_.misfit.empty()) winner_ = fastest_step();
  has_retried_ = false;
  phase_ = winner_ ? Phase::ReadyToVerify : Phase::Done;
}

void CaseSearch::hear_verdict(const TrialResult& result) {
  Step& step = steps_[winner_.value()];
  TrialResult& timed = step.result.value();
  const std::string which = *winner_ == 0 ? "the default" : describe(step.trial.knobs);
  if (result.status == TrialStatus::Rejected) {
    throw InputError(fmt::format("cannot run {} with values: {}", which, result.reason));
  }
  if (result.status == TrialStatus::Ok) {
    if (result.cycles != timed.cycles) {
      throw InputError(fmt::format(
          "{} took {} cycles, but now takes {}; if aicsim or the operator has changed since the "
          "earlier trials, give --fresh",
          which, timed.cycles, result.cycles));
    }
    timed.verified_against = result.verified_against;
    phase_ = Phase::Done;
    return;
  }
  // The worker may have been killed for no fault of the candidate's.
  if (result.status == TrialStatus::Crashed && !std::exchange(has_retried_, true)) {
    phase_ = Phase::ReadyToVerify;
    return;
  }
  // It has cut off others that may be right. Search again, and trust no run until it is verified.
  timed.status = TrialStatus::Wrong;
  timed.reason = result.reason;
  timed.verified_against = result.verified_against.empty() ? "nothing" : result.verified_against;
  for (const Step& earlier : steps_) {
    if (earlier.result) before_restart_[earlier.trial.knobs] = *earlier.result;
  }
  is_wary_ = true;
  if (!is_wound_up_ && !tuned_.is_exhaustive) limit_ = options_.trials;
  start();
}

void CaseSearch::wind_up() {
  const size_t started = std::max(steps_.size(), first_candidate() + 1);
  if (is_wound_up_ || phase_ != Phase::Searching || started >= limit_) return;
  is_wound_up_ = true;
  limit_ = started;
}

std::vector<std::string> CaseSearch::keys() const {
  std::vector<std::string> keys;
  for (const Space::Branch& branch : space_.branches()) {
    if (!branch.algorithm.empty()) keys.emplace_back("algorithm");
    for (const Space::Axis& axis : branch.axes) {
      keys.push_back(axis.key);
      for (const Space::Axis& follower : axis.followers) keys.push_back(follower.key);
    }
  }
  return keys;
}

void CaseSearch::add_progress(TuneProgress& progress, bool is_latest) const {
  progress.done += told_;
  const uint64_t share = tuned_.is_exhaustive ? options_.shards : 1;
  if (limit_ > kMostForExhaustive + 1) progress.planned.reset();
  if (progress.planned) {
    *progress.planned += phase_ == Phase::Searching ? std::max(told_, limit_ / share) : told_;
  }
  progress.is_verifying = progress.is_verifying && phase_ != Phase::Searching;
  if (!is_latest) return;
  progress.case_index = index_;
  progress.best = fastest_;
  if (steps_.empty()) return;
  const std::optional<TrialResult>& first = steps_.front().result;
  if (first && first->status == TrialStatus::Ok) progress.default_cycles = first->cycles;
}

Settings CaseSearch::winning_settings(size_t step) const {
  if (step > 0) return steps_[step].trial.knobs;
  return space_.default_is_reproducible() ? space_.default_outlook().used : Settings{};
}

TunedCase CaseSearch::result() const {
  TunedCase tuned = tuned_;
  tuned.was_cut_short = is_wound_up_;
  std::vector<size_t> row_of(steps_.size());
  for (size_t step = 0; step < steps_.size(); ++step) {
    const std::optional<TrialResult>& result = steps_[step].result;
    if (!result) continue;
    row_of[step] = tuned.rows.size();
    tuned.rows.push_back(
        {step == 0 ? space_.default_outlook().used : steps_[step].trial.knobs, *result, step == 0});
  }
  for (size_t step = 0; step < std::min(steps_.size(), queue_.size()); ++step) {
    const std::optional<TrialResult>& result = steps_[step].result;
    if (!result || !is_ours(step)) continue;
    for (const Candidate& twin : queue_[step]) {
      Settings knobs = space_.settings(twin);
      if (knobs == tuned.rows[row_of[step]].knobs) continue;
      tuned.rows.push_back({std::move(knobs), *result, false, row_of[step]});
    }
  }
  for (const auto& [candidate, reason] : refused_) {
    tuned.rows.push_back(
        {space_.settings(candidate), {.status = TrialStatus::Rejected, .reason = reason}});
  }
  if (phase_ != Phase::Done || !winner_) return tuned;
  tuned.best = row_of[*winner_];
  tuned.best_settings = winning_settings(*winner_);
  return tuned;
}

}  // namespace aicsim::host
