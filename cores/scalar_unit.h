#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>

#include "cores/context.h"
#include "cores/flags.h"
#include "cores/pipes.h"
#include "cores/scalar_memory.h"

namespace aicsim::cores {

// Runs a block's instructions one at a time, in order, and hands the pipes theirs. Not modelled:
// the instruction cache, and any overlap between scalar instructions.
class ScalarUnit {
 public:
  ScalarUnit(Context& context, Flags& flags, Pipes& pipes);

  void reset();
  void start(std::unique_ptr<isa::InstructionSource> source, Cycle now);

  // The agenda's event. Returns false, to be called again, if it is not the core's turn.
  bool step(Cycle now);

  // When the source was last asked for an instruction, which may be after the core's present.
  const Cycle& fetched_at() const { return fetched_at_; }
  // The block has ended, and all its work is complete.
  bool finished() const { return phase_ == Phase::Finished; }
  // Another core can wake it, so until then this one must not run ahead.
  bool awaits_other_cores() const { return awaits_other_cores_; }

  // The instruction that it is at; none once it is past the block's last.
  std::optional<Culprit> position() const;
  Culprit last_dispatched() const { return last_dispatched_; }

  // Records the scalar instructions that it has run since the last record.
  void close_run();

 private:
  enum class Phase : uint8_t {
    Fetching,
    Executing,
    Queueing,  // a pipe's queue is full
    Failing,   // it has met a fault ahead of the core's time
    Draining,
    Flushing,
    Leaving,
    Finished,
  };

  // What the functions that take an instruction return when it has no end yet.
  static constexpr Cycle kBlocked = kNever;
  static constexpr Cycle kNotItsTurn = kNever + 1;

  void run_ahead(Cycle now, Cycle next);
  Cycle fetch(Cycle now);
  Pipe route();
  Cycle execute(Cycle now);
  Cycle dispatch(Cycle now);
  Cycle run_here(Cycle now);
  Cycle retire(Cycle end, Cycle busy, uint64_t flag_serial = 0);
  bool end_block(Cycle now);

  Context& context_;
  Flags& flags_;
  Pipes& pipes_;
  const configs::ScalarUnitDescription costs_;
  Phase phase_ = Phase::Finished;
  bool awaits_other_cores_ = false;
  std::unique_ptr<isa::InstructionSource> source_;
  Slot* slot_ = nullptr;  // that the source fills
  Pipe queue_ = Pipe::S;  // that it goes to
  Cycle fetched_at_ = 0;
  std::exception_ptr fault_;
  Culprit last_dispatched_;
  traces::Record run_;  // only kept up for listeners
  ScalarMemory memory_;
};

}  // namespace aicsim::cores
