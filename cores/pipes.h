#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "cores/context.h"
#include "cores/flags.h"
#include "cores/unit_flags.h"
#include "memory/dma_engine.h"
#include "memory/ring.h"

namespace aicsim::cores {

// The queued pipes of one core. Each starts its instructions in order, may start one before the
// last has completed, and completes them in order. Nothing orders two pipes but flags.
class Pipes {
 public:
  Pipes(Context& context, Flags& flags);

  void reset();

  // The scalar unit's side. When one of these cannot answer yet, it puts the scalar unit on the
  // agenda as soon as it can.
  // Queues an instruction, unless the queue is full. Throws isa::Fault if there is no such pipe.
  bool dispatch(Pipe pipe, Slot* slot) {
    Lane* lane = lane_of_[index_of(pipe)];
    if (lane == nullptr) fail_dispatch(pipe);
    if (lane->room == 0) {
      scalar_awaits_ = pipe;
      return false;
    }
    --lane->room;
    if (lane->queue.empty() && lane->current == nullptr) {
      context_.agenda.set(lane->issue_event, std::max(slot->dispatched, lane->free_at));
    }
    lane->queue.push(slot);
    if (context_.observer != nullptr) context_.observer->on_dispatch(*slot, pipe);
    return true;
  }
  // Lets whoever `Flags::raise` returned have the flag.
  void wake(Agenda::Event waiter, Cycle now);
  // The cycle by which everything will have completed; kNever until all of it has started.
  Cycle drained_at();
  // The cycle by which all that has started will have completed.
  Cycle quiet_at() const;

  // Call it when the core's turn begins.
  void prefetch() const;

  // The agenda's events for the lane at `index`. They return false, to be called again, if it is
  // not the core's turn.
  bool issue(uint32_t index, Cycle now);
  bool complete(uint32_t index, Cycle now);

  // The instruction that each pipe has started and cannot yet leave behind.
  std::vector<Culprit> unfinished() const;

 private:
  // An instruction's effect, a chunk's landing, or a flag's or a signal's time.
  struct Completion {
    Cycle at;
    Slot* slot;
    uint64_t first;  // of a chunk; or a flag's serial
    uint32_t bytes;
    bool is_last;
  };

  static constexpr uint64_t kNotL1 = UINT64_MAX;

  struct Lane {
    Pipe pipe;
    uint32_t index;
    Agenda::Event issue_event;
    uint32_t room = 0;  // in the queue
    memory::Ring<Slot*> queue;
    Slot* current = nullptr;  // out of the queue, and waiting for flags or sending chunks
    Cycle free_at = 0;        // for the next instruction
    Cycle all_done_at = 0;    // of the work that has been started
    bool awaits_flag = false;
    bool awaits_units = false;
    // Of the current transfer.
    bool loading = false;  // it reads GM
    uint64_t bytes = 0;
    isa::UnitFlag unit_flag = isa::UnitFlag::Ignore;
    uint64_t l1_base = kNotL1;  // where it loads to
    Cycle begun = 0;            // later than its start if it waited for units
    memory::Ring<Completion> completions;
    std::unique_ptr<memory::DmaEngine> dma;
  };

  // What the scalar unit waits for, if not for room in that pipe's queue.
  static constexpr Pipe kNothing = Pipe::S;
  static constexpr Pipe kDrain = Pipe::All;

  [[noreturn]] void fail_dispatch(Pipe pipe) const;
  static Cycle next_issue(const Lane& lane);
  void plan_issue(const Lane& lane, Cycle next, Cycle now);
  void start(Lane& lane, Cycle now);
  void start_set(Lane& lane, Slot& slot, Cycle now);
  void try_wait(Lane& lane, Slot& slot, Cycle now);
  void start_vector(Lane& lane, Slot& slot, Cycle now);
  // These set `awaits_units`, to be called again, if the other side of L0C has yet to run.
  void start_on_chip(Lane& lane, Slot& slot, Cycle now);
  void start_transfer(Lane& lane, Slot& slot, Cycle now);
  // Makes a move out of L1 and a load into the same bank hold each other up. Returns what the move
  // loses.
  Cycle share_l1_bank(uint64_t source, Cycle occupancy, Cycle now);
  void send_chunk(Lane& lane, Slot& slot, Cycle now);
  void wake_unit_waiters(Cycle now);
  void pass(Lane& lane, Slot& slot, Cycle end, uint64_t flag_serial = 0);
  void count_unit_wait(const Lane& lane, const Slot& slot, Cycle begin);
  void count_work(Lane& lane, Cycle start, Cycle end);
  void finish(Lane& lane, Slot& slot, Cycle end, bool has_effect);
  void expect(Lane& lane, const Completion& completion);
  void take_effect(Lane& lane, const Completion& completion);
  void wake_scalar_unit(Cycle now);

  Context& context_;
  Flags& flags_;
  Pipe scalar_awaits_ = kNothing;
  std::vector<Lane> lanes_;
  std::array<Lane*, kPipeCount + 1> lane_of_{};
  UnitFlags units_;
  isa::Access draining_{};  // the part of L0C that a transfer with a unit flag is reading
};

}  // namespace aicsim::cores
