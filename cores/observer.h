// How checkers watch the cores. Watching never changes a cycle count.
#pragma once

#include <cstdint>

#include "cores/slot.h"
#include "isa/cross_core_message.h"
#include "isa/footprint.h"
#include "memory/global_memory.h"

namespace aicsim::cores {

struct Context;

// Sees each pipe's instructions in program order, and a wait only after what ends it.
class CoreObserver {
 public:
  virtual ~CoreObserver() = default;

  // The instruction has entered that pipe's queue.
  virtual void on_dispatch(const Slot& slot, Pipe pipe) = 0;
  // It is about to touch memory, within bounds. `tensor` is null if it stays out of GM.
  virtual void on_access(const Slot& slot, Pipe pipe, const isa::Footprint& footprint,
                         const memory::Allocation* tensor) = 0;
  // A set_flag, signal or barrier has started, a wait has ended, or the scalar unit has run an
  // instruction with no footprint.
  virtual void on_control(const Slot& slot, Pipe pipe) = 0;
  // An instruction that computes, or a store, has had all its effect on values. Only an observer
  // that the launch was given may look at them.
  virtual void on_effect(const Slot& /*slot*/, Pipe /*pipe*/) {}
};

// A run of consecutive cores.
struct CoreRange {
  int first = 0;
  int count = 0;

  bool holds(int core) const { return core >= first && core < first + count; }
};

class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;

  // The observer for the block that is starting on this core.
  virtual CoreObserver& on_block(Context& core) = 0;
  // Each sender's oldest signal with this message is used up, and raises the receivers' flag.
  virtual void on_meeting(isa::CrossCoreMessage message, CoreRange senders,
                          CoreRange receivers) = 0;
};

}  // namespace aicsim::cores
