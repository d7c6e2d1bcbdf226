#pragma once

#include <algorithm>
#include <cstdint>

#include "isa/machine.h"

namespace aicsim::memory {

// Durations in 2^-24 of a cycle. Whole numbers give the same sums on every host.
using FineCycles = uint64_t;
inline constexpr int kFineBits = 24;
inline constexpr FineCycles kFineCycle = FineCycles{1} << kFineBits;

// Rounds down, so that a rate such as 1/3 never adds up to a cycle too many.
constexpr FineCycles to_fine(double cycles) { return static_cast<FineCycles>(cycles * kFineCycle); }
constexpr Cycle whole_cycles(FineCycles fine) { return (fine + kFineCycle - 1) >> kFineBits; }

// Something that serves one user at a time, first come first served, and keeps the fractions of a
// cycle that they leave over.
class Bandwidth {
 public:
  // Takes it for `duration` from `now` or when it is next free. Returns the cycle when that is
  // over.
  Cycle reserve(Cycle now, FineCycles duration) {
    if (now > free_at_) {
      free_at_ = now;
      fraction_ = 0;
    }
    fraction_ += duration;
    free_at_ += fraction_ >> kFineBits;
    fraction_ &= kFineCycle - 1;
    return free_at_ + (fraction_ != 0 ? 1 : 0);
  }

  // The first cycle that is not wholly taken.
  Cycle free_at() const { return free_at_; }

 private:
  Cycle free_at_ = 0;
  FineCycles fraction_ = 0;
};

}  // namespace aicsim::memory
