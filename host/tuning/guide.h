// Chooses the next candidate when there are too many to try. It keeps a pool of those that fit,
// which grows around the best so far, and takes the one that the surrogate has most hope for.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "host/tuning/space.h"
#include "host/tuning/surrogate.h"

namespace aicsim::host {

class Guide {
 public:
  // The default counts as proposed.
  Guide(const Space& space, uint64_t seed);

  // Nothing, once no other candidate can be found.
  std::optional<Candidate> propose();
  // The result of the oldest proposal that it has not heard of.
  void hear(const TrialResult& result, Cycle cutoff);
  // The first candidate that was dropped unseen, and why.
  const std::string& first_refusal() const { return first_refusal_; }

 private:
  struct Entry {
    std::optional<Candidate> candidate;  // none for the default
    double buffer_bytes = 0;
    bool is_open = true;
  };
  struct Dimension {
    std::string key;
    std::vector<std::string> names;  // its values, unless they are all sizes
  };
  struct Heard {
    size_t entry = 0;
    double cost = 0;
  };

  void find_dimensions();
  void fill_pool();
  void add_entry(std::optional<Candidate> candidate, const Outlook& outlook);
  void offer(const Candidate& candidate);
  void note_refusal(const Candidate& candidate, const std::string& reason);
  void offer_neighbours(const Candidate& centre);
  void offer_mutation(Candidate candidate);
  void offer_random();
  std::optional<size_t> most_hopeful(double optimism) const;
  bool fits(size_t entry);
  void keep_only_best_trials();
  size_t below(size_t count) { return static_cast<size_t>(random_() % count); }

  const Space& space_;
  std::mt19937_64 random_;
  bool has_priors_ = false;
  Surrogate surrogate_;
  std::vector<Dimension> dimensions_;
  std::vector<Entry> pool_;
  std::set<Candidate> offered_;
  std::set<std::string> kernels_;
  std::deque<size_t> openings_;  // each algorithm's own choice
  std::deque<size_t> pending_;
  std::vector<Heard> heard_;  // cheapest first
  size_t proposals_ = 0;
  double most_that_fitted_ = 0;  // in buffer bytes
  std::optional<double> least_that_overflowed_;
  std::string first_refusal_;
};

}  // namespace aicsim::host
