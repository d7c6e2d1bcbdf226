#pragma once

#include <cstdint>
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
  enum class Phase : uint8_t { Fetching, Executing, Draining, Flushing, Leaving, Finished };

  // What the functions that take an instruction return when it has no end yet.
  static constexpr Cycle kBlocked = kNever;
  static constexpr Cycle kNotItsTurn = kNever + 1;

  void fetch(Cycle now);
  Cycle execute(Cycle now);
  Cycle dispatch(Pipe pipe, Cycle now);
  Cycle run_here(Cycle now);
  Cycle retire(Cycle end, Cycle busy);
  bool end_block(Cycle now);

  Context& context_;
  Flags& flags_;
  Pipes& pipes_;
  const configs::ScalarUnitDescription costs_;
  Phase phase_ = Phase::Finished;
  bool awaits_other_cores_ = false;
  std::unique_ptr<isa::InstructionSource> source_;
  Slot* slot_ = nullptr;  // that the source fills
  Culprit last_dispatched_;
  traces::Record run_;  // only kept up for listeners
  ScalarMemory memory_;
};

}  // namespace aicsim::cores
