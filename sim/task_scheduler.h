#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cores/core.h"
#include "cores/cross_core_flags.h"
#include "cores/effects.h"
#include "sim/device.h"

namespace aicsim::sim {

class RaceChecker;

// Sees one launch through. It starts the cores one after another, gives the next block to whichever
// group of them is free first, and lets each core run in the sequencer's order.
class TaskScheduler {
 public:
  // `cores` are all the chip's, and `crew` those that run the kernel. The launch may not go past
  // `last_cycle`. Everything given must outlive the scheduler.
  struct Resources {
    const configs::LaunchDescription& costs;
    std::span<const std::unique_ptr<cores::Core>> cores;
    cores::Crew crew;
    cores::Sequencer& sequencer;
    cores::CrossCoreFlags& cross_core;
    const traces::MemoryCounters& traffic;
    Cycle last_cycle;
  };

  TaskScheduler(const Launch& launch, const Resources& resources, Cycle now);
  ~TaskScheduler();
  TaskScheduler(const TaskScheduler&) = delete;
  TaskScheduler& operator=(const TaskScheduler&) = delete;

  // These two throw what a listener, the progress callback or the kernel's own code does.
  // Does nothing the second time.
  void start_cores();
  // Runs turns while they are its own and come before `until`.
  void run(Cycle until);

  bool ended() const { return ended_; }
  Cycle now() const { return now_; }
  bool uses(int core) const { return leads(core) || task_.crew.is_partner(core); }
  // Before anything else touches global memory.
  void settle() { effects_.settle(); }

  // Once, after it has ended.
  LaunchResult take_result();

 private:
  cores::Core& core_at(int id) const { return *resources_.cores[static_cast<size_t>(id)]; }
  bool leads(int core) const {
    return core >= task_.crew.first_leader && core < task_.crew.first_leader + task_.crew.groups;
  }
  void run_turn(cores::Sequencer::Turn turn);
  void end_block(int id, Cycle now);
  void report_deadlock();
  void report_progress();
  void end(Cycle now);

  const Launch& launch_;
  Resources resources_;
  cores::Effects effects_;
  cores::Task task_;
  std::unique_ptr<RaceChecker> races_;
  std::vector<cores::Core*> working_;  // in the order of their numbers
  std::vector<int> unfinished_;        // members of each group that are still in its block
  uint32_t blocks_started_ = 0;
  uint32_t blocks_done_ = 0;
  bool ended_ = false;
  Cycle now_ = 0;
  uint64_t turns_ = 0;
  uint64_t next_look_at_clock_ = 0;  // in turns and instructions
  std::chrono::steady_clock::time_point last_progress_;
};

}  // namespace aicsim::sim
