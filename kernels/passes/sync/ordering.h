#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/passes/sync/plan.h"

namespace aicsim::kernels::passes {

// Vector clocks over a block's first few iterations: what a plan's flags and barriers guarantee.
// A step is iteration * statements + statement.
class Ordering {
 public:
  Ordering(const SyncPlan& plan, size_t statements, size_t iterations);

  // Brings the clocks of steps first .. end - 1 up to date with the plan.
  void update(size_t first, size_t end);
  void update_all() { update(0, clocks_.size()); }

  // Whether all that `from` does up to step `earlier`, waits included, is over before `to` starts
  // on step `later`.
  bool orders(size_t from, size_t earlier, size_t to, size_t later) const {
    return clocks_[later][to][from] > earlier;
  }

 private:
  using Clock = std::array<size_t, kPipeCount>;  // how many steps each pipe has finished

  const SyncPlan& plan_;
  size_t statements_;
  std::vector<std::array<Clock, kPipeCount>> clocks_;  // what each pipe knows at each step
};

}  // namespace aicsim::kernels::passes
