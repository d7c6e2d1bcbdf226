#include "host/tuning/guide.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/tuning/settings.h"

namespace aicsim::host {
namespace {

// A space up to this size is in the pool whole.
constexpr uint64_t kWholePool = 3000;
constexpr size_t kLargestPool = 20'000;
constexpr size_t kMostTrialsRemembered = 320;

// In octaves of cycles.
constexpr double kDoubtWithPriors = 0.12;
constexpr double kDoubtWithout = 0.5;
// Sizes this many octaves apart are half alike.
constexpr double kSizeScale = 1;
constexpr double kBetweenNames = 1.5;

bool all_have_models(const Space& space) {
  return std::ranges::all_of(space.branches(),
                             [](const Space::Branch& branch) { return branch.model != nullptr; });
}

bool is_size(const std::string& value) { return configs::parse_real(value).value_or(0) > 0; }

}  // namespace

Guide::Guide(const Space& space, uint64_t seed)
    : space_(space),
      random_(seed),
      has_priors_(all_have_models(space)),
      surrogate_(has_priors_ ? kDoubtWithPriors : kDoubtWithout) {
  find_dimensions();
  add_entry(std::nullopt, space.default_outlook());
  pool_.front().is_open = false;
  kernels_.insert(space.default_outlook().kernel);
  fill_pool();
  surrogate_.begin(0);
  pending_.push_back(0);
}

void Guide::find_dimensions() {
  std::map<std::string, std::vector<std::string>> values;
  for (const Space::Branch& branch : space_.branches()) {
    values["algorithm"].push_back(branch.algorithm);
    for (const Space::Axis& axis : branch.axes) {
      std::vector<std::string>& all = values[axis.key];
      for (const std::string& value : axis.values) {
        if (std::ranges::count(all, value) == 0) all.push_back(value);
      }
    }
  }
  for (auto& [key, all] : values) {
    if (all.size() < 2) continue;
    if (std::ranges::all_of(all, is_size)) all.clear();
    dimensions_.push_back({key, std::move(all)});
  }
}

void Guide::fill_pool() {
  constexpr size_t kSamples = 500;
  constexpr size_t kGenerations = 40;
  constexpr size_t kChildren = 25;
  for (size_t branch = 0; branch < space_.branches().size(); ++branch) {
    const size_t entry = pool_.size();
    offer(space_.usual(branch));
    if (pool_.size() > entry) openings_.push_back(entry);
  }
  if (space_.size() <= kWholePool) {
    for (uint64_t index = 0; index < space_.size(); ++index) offer(space_.at(index));
    return;
  }
  for (size_t branch = 0; branch < space_.branches().size(); ++branch) {
    offer_neighbours(space_.usual(branch));
  }
  for (size_t i = 0; i < kSamples; ++i) offer_random();
  // Before any trial, breed what the cost model likes.
  std::vector<bool> has_bred;
  for (size_t generation = 0; has_priors_ && generation < kGenerations; ++generation) {
    has_bred.resize(pool_.size());
    size_t parent = 0;
    for (size_t entry = 1; entry < pool_.size(); ++entry) {
      if (has_bred[entry]) continue;
      if (parent == 0 || surrogate_.mean(entry) < surrogate_.mean(parent)) parent = entry;
    }
    if (parent == 0) break;
    has_bred[parent] = true;
    for (size_t i = 0; i < kChildren; ++i) offer_mutation(pool_[parent].candidate.value());
  }
}

void Guide::add_entry(std::optional<Candidate> candidate, const Outlook& outlook) {
  constexpr double kAbsent = -4;
  std::vector<double> coordinates;
  for (const auto& [key, names] : dimensions_) {
    const auto used = outlook.used.find(key);
    if (used == outlook.used.end() || (names.empty() && !is_size(used->second))) {
      coordinates.push_back(kAbsent);
    } else if (names.empty()) {
      coordinates.push_back(octaves(configs::parse_real(used->second).value_or(1)) / kSizeScale);
    } else {
      const auto place = std::ranges::find(names, used->second) - names.begin();
      coordinates.push_back(kBetweenNames * static_cast<double>(place));
    }
  }
  // A default from outside the space may have no estimate of its own.
  double cycles = has_priors_ ? outlook.cycles : 0;
  if (has_priors_ && cycles <= 0 && !space_.branches().empty()) {
    cycles = space_.look(space_.usual(0)).cycles;
  }
  surrogate_.add_point(std::move(coordinates), cycles > 0 ? octaves(cycles) : 0);
  pool_.push_back({std::move(candidate), outlook.buffer_bytes});
}

void Guide::offer(const Candidate& candidate) {
  if (!offered_.insert(candidate).second) return;
  const Outlook outlook = space_.look(candidate);
  if (!outlook.refusal.empty()) return note_refusal(candidate, outlook.refusal);
  if (kernels_.insert(outlook.kernel).second) add_entry(candidate, outlook);
}

void Guide::note_refusal(const Candidate& candidate, const std::string& reason) {
  if (!first_refusal_.empty()) return;
  first_refusal_ = fmt::format("{}: {}", describe(space_.settings(candidate)), reason);
}

// Each knob moved alone, by a few places.
void Guide::offer_neighbours(const Candidate& centre) {
  constexpr size_t kReach = 4;
  const std::vector<Space::Axis>& axes = space_.branches()[centre.branch].axes;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const size_t end = std::min(centre.picks[axis] + kReach + 1, axes[axis].values.size());
    for (size_t pick = centre.picks[axis] - std::min(centre.picks[axis], kReach); pick < end;
         ++pick) {
      Candidate neighbour = centre;
      neighbour.picks[axis] = pick;
      offer(neighbour);
    }
  }
}

// Moves up to three knobs. A larger tile may need a smaller chunk, so the scheduler is sometimes
// left to choose some of the others.
void Guide::offer_mutation(Candidate candidate) {
  const std::vector<Space::Axis>& axes = space_.branches()[candidate.branch].axes;
  std::vector<size_t> free;
  std::vector<bool> kept;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].values.size() > 1) free.push_back(axis);
    kept.push_back(below(3) != 0);
  }
  if (free.empty()) return;
  for (size_t moves = 1 + below(3); moves > 0; --moves) {
    const size_t axis = free[below(free.size())];
    const size_t count = axes[axis].values.size();
    size_t& pick = candidate.picks[axis];
    pick = below(3) == 0 ? below(count) : std::clamp<size_t>(pick + below(5), 2, count + 1) - 2;
    kept[axis] = true;
  }
  offer(below(4) == 0 ? space_.complete(candidate, kept) : candidate);
}

void Guide::offer_random() {
  Candidate candidate{below(space_.branches().size()), {}};
  std::vector<bool> kept;
  for (const Space::Axis& axis : space_.branches()[candidate.branch].axes) {
    candidate.picks.push_back(below(axis.values.size()));
    kept.push_back(below(2) == 0);
  }
  offer(below(4) == 0 ? space_.complete(candidate, kept) : candidate);
}

std::optional<size_t> Guide::most_hopeful(double optimism) const {
  // Buffers share addresses to different degrees, so a somewhat larger total may yet fit.
  constexpr double kSurelyOverflows = 1.3;
  std::optional<size_t> best;
  double least = 0;
  for (size_t entry = 0; entry < pool_.size(); ++entry) {
    if (!pool_[entry].is_open) continue;
    const double bytes = pool_[entry].buffer_bytes;
    if (least_that_overflowed_ && bytes > most_that_fitted_ &&
        bytes > kSurelyOverflows * *least_that_overflowed_) {
      continue;
    }
    const double hope = surrogate_.mean(entry) - optimism * surrogate_.deviation(entry);
    if (best && hope >= least) continue;
    best = entry;
    least = hope;
  }
  return best;
}

bool Guide::fits(size_t entry) {
  const Candidate& candidate = pool_[entry].candidate.value();
  const double bytes = pool_[entry].buffer_bytes;
  const std::string overflow = space_.overflow(candidate);
  if (overflow.empty()) {
    most_that_fitted_ = std::max(most_that_fitted_, bytes);
    return true;
  }
  note_refusal(candidate, overflow);
  least_that_overflowed_ = std::min(least_that_overflowed_.value_or(bytes), bytes);
  return false;
}

std::optional<Candidate> Guide::propose() {
  constexpr std::array<double, 4> kOptimism{1, 2, 0.5, 3};
  constexpr size_t kMostDraws = 5000;
  if (surrogate_.trials() >= kMostTrialsRemembered + pending_.size()) keep_only_best_trials();
  for (size_t draws = 0;;) {
    std::optional<size_t> entry;
    if (openings_.empty()) {
      entry = most_hopeful(kOptimism[proposals_ % kOptimism.size()]);
    } else {
      entry = openings_.front();
      openings_.pop_front();
    }
    if (!entry) {
      if (space_.size() <= kWholePool || ++draws > kMostDraws) return std::nullopt;
      offer_random();
      continue;
    }
    pool_[*entry].is_open = false;
    if (!fits(*entry)) continue;
    ++proposals_;
    surrogate_.begin(*entry);
    pending_.push_back(*entry);
    return pool_[*entry].candidate;
  }
}

void Guide::hear(const TrialResult& result, Cycle cutoff) {
  constexpr double kPastCutoff = 0.1;
  constexpr double kForFailing = 0.5;
  constexpr size_t kChildren = 16;
  constexpr size_t kParents = 4;
  const size_t entry = pending_.front();
  pending_.pop_front();

  std::optional<double> cost;
  if (result.status == TrialStatus::Ok) {
    cost = octaves(static_cast<double>(result.cycles));
  } else if (result.status == TrialStatus::Stopped || result.status == TrialStatus::Pruned) {
    const double least = octaves(static_cast<double>(std::max(cutoff, result.bound)));
    cost = std::max(least + kPastCutoff, surrogate_.mean(entry));
  } else if (!heard_.empty()) {
    // What is near a failure tends to fail too.
    cost = std::max(heard_.front().cost + (has_priors_ ? kPastCutoff : kForFailing),
                    surrogate_.mean(entry));
  }
  surrogate_.end(cost);
  if (!cost) return;
  const auto place =
      heard_.insert(std::ranges::upper_bound(heard_, *cost, {}, &Heard::cost), Heard{entry, *cost});
  if (space_.size() <= kWholePool) return;
  const auto candidate_of = [&](const Heard& heard) {
    const std::optional<Candidate>& candidate = pool_[heard.entry].candidate;
    return candidate ? *candidate : space_.usual(below(space_.branches().size()));
  };
  if (place == heard_.begin()) offer_neighbours(candidate_of(*place));
  for (size_t i = 0; i < kChildren && pool_.size() < kLargestPool; ++i) {
    offer_mutation(candidate_of(heard_[below(std::min(kParents, heard_.size()))]));
  }
}

// The surrogate's work grows with the square of the trials that it remembers.
void Guide::keep_only_best_trials() {
  heard_.resize(std::min(heard_.size(), kMostTrialsRemembered / 3));
  surrogate_.forget();
  for (const auto& [entry, cost] : heard_) {
    surrogate_.begin(entry);
    surrogate_.end(cost);
  }
  for (const size_t entry : pending_) surrogate_.begin(entry);
}

}  // namespace aicsim::host
