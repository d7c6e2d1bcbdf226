#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "cores/context.h"
#include "memory/ring.h"

namespace aicsim::cores {

// The counters through which cores signal each other. Every call is a shared action.
class CrossCoreFlags {
 public:
  void reset(const Crew& crew);

  // These throw isa::Fault unless the core can run that ffts_cross_core_sync or wait_flag_dev.
  void check_signal(const isa::Instruction& signal, const configs::CoreKind& kind) const;
  static void check_id(int64_t id, const configs::CoreKind& kind);

  // The core has arrived. When all that the signal's mode joins have, their counters go up.
  void signal(Context& core, const isa::Instruction& signal, Cycle now);

  // Takes one from the core's counter and returns the cycle from which it was there. If it is 0,
  // returns kNever, and wakes the core's scalar unit when it goes up.
  Cycle take(Context& core, int64_t id);

  // Why the counter that a core waits for does not go up.
  std::string explain_wait(const Context& core, int64_t id) const;

 private:
  struct Counter {
    memory::Ring<Cycle> arrivals;
    Context* waiter = nullptr;
  };

  // Some consecutive cores that signal on one flag.
  struct Meeting {
    CoreRange released;             // when all have
    std::vector<uint32_t> signals;  // of each core, not yet matched by the others
    uint32_t present = 0;           // cores with some
    uint32_t needed = 0;
  };

  // The launch's cores that are of the same kind as this one.
  CoreRange peers_of(int core) const;
  void count_up(Context& signaller, int core, int64_t id, Cycle now);

  Crew crew_;
  std::map<std::pair<int, int64_t>, Counter> counters_;            // by core and id
  std::map<std::tuple<int64_t, int64_t, int>, Meeting> meetings_;  // by id, mode and first core
};

}  // namespace aicsim::cores
