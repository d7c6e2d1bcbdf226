#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "cores/context.h"
#include "cores/flags.h"
#include "cores/pipes.h"
#include "cores/scalar_unit.h"

namespace aicsim::cores {

// One core, assembled from a chip file's description of its kind. It runs its own events in the
// order of their cycles, ahead of the other cores, and stops at a shared action that is not yet
// due.
class Core {
 public:
  struct Status {
    enum class Kind : uint8_t {
      Running,  // call advance() again at `cycle`; or, if that is kNever, when another core wakes
                // it
      Finished,
      Failed,  // see failure()
    };
    Kind kind;
    Cycle cycle;
  };

  // The bytes that a core of this kind needs for its buffers.
  static uint64_t storage_bytes(const configs::CoreKind& kind);

  Core(int id, const Wiring& wiring, std::byte* storage);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  void join(Task& task, Cycle now);
  // `member` is the core's place in its group of the task's crew.
  void start_block(uint32_t block, int member, Cycle now);
  // Call it only when the sequencer has this core first, having taken it out of the sequencer.
  Status advance();
  // After its last block.
  void report_flags_left_set(Cycle now) { flags_.report_those_left_set(now); }
  // Says who waits for what, once no core can go on.
  void report_deadlock(Cycle now);
  // For a task that ended at `now`. Cycles in the result count from its start.
  traces::CoreCounters counters(Cycle now) const;
  // Lets go of the task, however that ended.
  void leave();

  // Throws InputError if what stopped it is no fault of the kernel's.
  traces::Finding failure() const;
  // The cycle by which all that it has started will have completed.
  Cycle quiet_at() const { return std::max(now_, pipes_.quiet_at()); }

 private:
  Status run_events();
  Status pass_horizon(Cycle next);
  traces::Finding deadlock(Cycle now) const;

  Context context_;
  Flags flags_;
  Pipes pipes_;
  ScalarUnit scalar_;
  Cycle now_ = 0;
  Cycle horizon_ = 0;  // it lets the other cores catch up before it goes further
  std::optional<traces::Finding> failure_;
  bool needs_values_ = false;
  bool is_poisoned_ = false;  // later launches find what earlier ones left, as on silicon
};

}  // namespace aicsim::cores
