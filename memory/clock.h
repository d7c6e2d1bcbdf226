// Cycles as SystemC time. There is no sc_clock: nothing happens every cycle.
#pragma once

#include <cstdint>
#include <systemc>

#include "isa/machine.h"

namespace aicsim::memory {

// A cycle is rarely a whole number of SystemC's ticks, so conversions start from the absolute
// count, and a cycle that goes to ticks and back is the same cycle.
class Clock {
 public:
  explicit Clock(double mhz)
      : context_(sc_core::sc_get_curr_simcontext()),
        ticks_per_cycle_(
            static_cast<uint64_t>(sc_core::sc_time(1, sc_core::SC_US).to_double() / mhz * 0x1p32)),
        cycles_per_tick_(static_cast<uint64_t>(((Wide{1} << 96) - 1) / ticks_per_cycle_)) {}

  // From SystemC's present time to `cycle`, which must not be before it.
  sc_core::sc_time delay_to(Cycle cycle) const {
    const auto ticks = static_cast<uint64_t>((Wide{cycle} * ticks_per_cycle_) >> 32);
    return sc_core::sc_time::from_value(ticks - context_->time_stamp().value());
  }

  // The first cycle that begins no sooner than `delay` from now.
  Cycle cycle_after(const sc_core::sc_time& delay) const {
    const uint64_t ticks = context_->time_stamp().value() + delay.value();
    return ticks == 0 ? 0 : static_cast<Cycle>((Wide{ticks} * cycles_per_tick_) >> 64) + 1;
  }

  // Half way to where SystemC's time would overflow.
  Cycle last_cycle() const { return cycles_per_tick_ / 2; }

 private:
  __extension__ using Wide = unsigned __int128;

  const sc_core::sc_simcontext* context_;
  uint64_t ticks_per_cycle_;  // x 2^32
  uint64_t cycles_per_tick_;  // x 2^64, and always a little low
};

}  // namespace aicsim::memory
