#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "configs/chip.h"
#include "isa/footprint.h"

namespace aicsim::cores {

// The full bit of each 512 bytes of L0C, through which FixPipe follows `mad` without flags. An
// instruction is taken to pass over its units in order and at an even pace, so there is no event
// for a unit: its bit flips at once, and holds the cycle from which that counts.
class UnitFlags {
 public:
  struct Permit {
    Cycle begin = 0;    // the earliest at which the instruction never overtakes the other side
    Cycle settled = 0;  // when the other side's instructions have had their effect on L0C
  };

  explicit UnitFlags(const configs::CoreKind& kind);

  void reset();

  // For an instruction that needs its units `full` or empty, could begin at `earliest` and takes
  // `duration`. Nothing if the instruction that will make them so has not yet run.
  std::optional<Permit> permit(const isa::Access& access, bool full, Cycle earliest,
                               Cycle duration) const;
  // The units become `full` or empty one by one from `begin` to `end`.
  void flip(const isa::Access& access, bool full, Cycle begin, Cycle end, Cycle settled);

 private:
  struct Times {
    Cycle usable = 0;
    Cycle settled = 0;
  };

  // Calls visit(first, count) for each range of units.
  template <typename Visit>
  void for_each_range(const isa::Access& access, Visit visit) const;
  uint64_t count_units(const isa::Access& access) const;

  const Cycle latency_;
  std::vector<uint8_t> full_;
  std::vector<Times> times_;
  Cycle latest_ = 0;  // of all the times
};

}  // namespace aicsim::cores
