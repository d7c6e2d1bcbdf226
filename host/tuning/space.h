// The candidates of one case: for each algorithm, every combination of its knobs' values.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/tuning/request.h"
#include "kernels/tiling_model.h"

namespace aicsim::host {

struct Candidate {
  size_t branch = 0;
  std::vector<size_t> picks;  // an index into each axis

  bool operator==(const Candidate&) const = default;
  bool operator<(const Candidate& other) const {
    return branch != other.branch ? branch < other.branch : picks < other.picks;
  }
};

// What is known of a candidate before it is compiled.
struct Outlook {
  std::string refusal;  // empty unless it cannot compile
  std::string kernel;   // the same for two candidates only if they compile alike
  Settings used;        // its knobs, as they would be rounded
  double cycles = 0;    // a rough estimate; 0 if there is none
  double buffer_bytes = 0;
};

class Space {
 public:
  struct Axis {
    std::string key;
    std::vector<std::string> values;
    std::vector<Axis> followers;  // that take their nth values with its nth
  };
  struct Branch {
    std::string algorithm;  // empty for the user's own kernel
    std::vector<kernels::Knob> knobs;
    std::vector<Axis> axes;
    std::shared_ptr<const kernels::TilingModel> model;
    kernels::Tiling usual;  // what the algorithm would choose

    uint64_t size() const;
  };

  // The job must outlive it. Throws InputError.
  Space(const Job& job, const TuneRequest& request);

  const std::vector<Branch>& branches() const { return branches_; }
  uint64_t size() const;  // at most INT64_MAX
  Candidate at(uint64_t index) const;
  Settings settings(const Candidate& candidate) const;

  Outlook look(const Candidate& candidate) const;
  // Slower than look(), and finds the rest of what overflows a buffer. Empty if it seems to fit.
  std::string overflow(const Candidate& candidate) const;
  // The candidate nearest to what the scheduler makes of just the `kept` knobs of this one.
  Candidate complete(Candidate candidate, const std::vector<bool>& kept) const;
  // The candidate nearest to the algorithm's own choice.
  Candidate usual(size_t branch) const;

  // The knobs that the job as written turns out to have.
  const Outlook& default_outlook() const { return default_; }
  // Whether those are enough to get its kernel again, and whether `tune:` allows them.
  bool default_is_reproducible() const { return default_is_reproducible_; }
  bool default_is_listed() const { return default_is_listed_; }

 private:
  void add_kernel_branch(const TuneRequest& request);
  void add_algorithms(const TuneRequest& request);
  Branch make_branch(const kernels::Algorithm& algorithm, const TuneRequest& request) const;
  void find_default_tiling();
  Outlook look(const Branch& branch, const Settings& settings) const;
  void snap(Candidate& candidate, const kernels::Tiling& tiling) const;

  const Job& job_;
  std::vector<Branch> branches_;
  Outlook default_;
  bool default_is_reproducible_ = false;
  bool default_is_listed_ = false;
};

// Every program that the job launches, in text; empty if it does not compile.
std::string programs_of(const Job& job);

}  // namespace aicsim::host
