#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "isa/machine.h"

namespace aicsim::cores {

// Later than any cycle that a launch reaches, and small enough to share a word with an index.
inline constexpr Cycle kNever = (Cycle{1} << 50) - 1;

// Puts the cores' shared actions (memory requests, signals, the ends of blocks, faults) in the
// order of (cycle, core). Between them a core runs ahead in its own time.
class Sequencer {
 public:
  struct Turn {
    Cycle cycle;  // kNever if no core has anything to do
    int core;
  };

  explicit Sequencer(int cores)
      : leaves_(std::bit_ceil(static_cast<size_t>(cores))), tree_(2 * leaves_, kNobody) {}

  void clear() { std::ranges::fill(tree_, kNobody); }

  Turn first() const { return {tree_[1] >> kCoreBits, static_cast<int>(tree_[1] & kCoreMask)}; }

  // Whether a core that is running, and so not in the queue, comes before all that are.
  bool is_turn(int core, Cycle cycle) const { return key_of(core, cycle) < tree_[1]; }

  void place(int core, Cycle cycle) {
    size_t node = leaves_ + static_cast<size_t>(core);
    uint64_t least = key_of(core, cycle);
    for (; node > 1; node /= 2) {
      tree_[node] = least;
      least = std::min(least, tree_[node ^ 1]);
    }
    tree_[1] = least;
  }

  void remove(int core) { place(core, kNever); }

  void bring_forward(int core, Cycle cycle) {
    if (key_of(core, cycle) < tree_[leaves_ + static_cast<size_t>(core)]) place(core, cycle);
  }

 private:
  static constexpr int kCoreBits = 14;
  static constexpr uint64_t kCoreMask = (uint64_t{1} << kCoreBits) - 1;
  static constexpr uint64_t kNobody = ~uint64_t{0};

  static uint64_t key_of(int core, Cycle cycle) {
    return cycle << kCoreBits | static_cast<uint64_t>(core);
  }

  size_t leaves_;
  std::vector<uint64_t> tree_;  // a tournament: each node holds the lesser of its two children
};

}  // namespace aicsim::cores
