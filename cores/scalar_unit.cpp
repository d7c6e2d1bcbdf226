#include "cores/scalar_unit.h"

#include <algorithm>
#include <utility>

#include "cores/cross_core_flags.h"
#include "cores/effects.h"
#include "cores/repertoire.h"
#include "isa/opcode.h"

namespace aicsim::cores {
namespace {

// How long a source may compute before the core looks up. It has no effect on timing.
constexpr Cycle kScalarBudget = 4096;

// It only writes registers that each later instruction takes a copy of.
bool is_free_of_time(const isa::Opcode& opcode) {
  return opcode.action == isa::Action::Control && !opcode.uses_vector_results &&
         !opcode.steers_addresses && !opcode.has_result();
}

}  // namespace

using isa::Action;

ScalarUnit::ScalarUnit(Context& context, Flags& flags, Pipes& pipes)
    : context_(context),
      flags_(flags),
      pipes_(pipes),
      costs_(context.kind.scalar_unit),
      memory_(context) {}

void ScalarUnit::reset() {
  phase_ = Phase::Finished;
  awaits_other_cores_ = false;
  source_.reset();
  slot_ = nullptr;
  run_.count = 0;
}

void ScalarUnit::start(std::unique_ptr<isa::InstructionSource> source, Cycle now) {
  source_ = std::move(source);
  if (slot_ == nullptr) slot_ = context_.slots.take();
  slot_->instruction.opcode = nullptr;
  slot_->instruction.pc = 0;
  last_dispatched_ = {&slot_->instruction, Pipe::S};
  run_ = {.block = context_.block, .core = static_cast<uint16_t>(context_.id), .count = 0};
  memory_.reset();
  phase_ = Phase::Fetching;
  context_.agenda.set(context_.agenda.scalar(), now);
}

bool ScalarUnit::step(Cycle now) {
  const Agenda::Event event = context_.agenda.scalar();
  context_.culprit = {&slot_->instruction, Pipe::S};
  Cycle end = now;
  if (phase_ == Phase::Executing) {
    queue_ = route();
    if (queue_ != Pipe::S) phase_ = Phase::Queueing;
  }
  switch (phase_) {
    case Phase::Fetching:
      break;
    case Phase::Queueing:
      end = dispatch(std::max(now, slot_->start));
      break;
    case Phase::Executing:
      end = execute(now);
      if (end == kNotItsTurn) return false;
      if (end == kBlocked || is_free_of_time(*slot_->instruction.opcode)) break;
      // Native code may look at memory after its next instruction, and must find this one done.
      context_.agenda.set(event, fetch(end));
      return true;
    case Phase::Failing:
      std::rethrow_exception(fault_);
    default:
      return end_block(now);
  }
  run_ahead(now, end);
  return true;
}

// A queue with room now still has it later, and a pipe starts nothing before its dispatch. So the
// scalar unit need not wait for the rest of the core until it fills a queue or must know the time.
inline void ScalarUnit::run_ahead(Cycle now, Cycle next) {
  const Cycle limit = std::min(now + kScalarBudget, context_.task->deadline);
  try {
    while (next != kBlocked) {
      next = fetch(next);
      if (phase_ != Phase::Executing || next > limit) break;
      queue_ = route();
      if (queue_ != Pipe::S) {
        phase_ = Phase::Queueing;
        next = dispatch(next);
      } else if (is_free_of_time(*slot_->instruction.opcode)) {
        slot_->instruction.opcode->execute(slot_->instruction, context_.state);
        next = retire(next + costs_.control, costs_.control);
      } else {
        break;
      }
    }
  } catch (const isa::Fault&) {
    fault_ = std::current_exception();
    phase_ = Phase::Failing;
  }
  context_.agenda.set(context_.agenda.scalar(), next);
}

// Registers are the source's own affair. Returns the cycle when it has the next instruction.
inline Cycle ScalarUnit::fetch(Cycle now) {
  fetched_at_ = now;
  isa::Instruction& instruction = slot_->instruction;
  context_.culprit = {&instruction, Pipe::S};
  const isa::ScalarRun run = source_->next(instruction, kScalarBudget);
  const Cycle end = now + run.cycles;
  traces::PipeCounters& counters = context_.counters.pipes[index_of(Pipe::S)];
  counters.instructions += run.instructions;
  context_.task->instructions += run.instructions;

  if (context_.listening) {
    if (run_.count == 0) {
      run_.pc = run.first_pc;
      run_.dispatched = run_.start = now - context_.task->start;
    }
    run_.count += run.instructions;
    run_.end = end - context_.task->start;
    if (run.stop != isa::ScalarRun::Stop::OutOfBudget) close_run();
  }
  counters.busy_cycles += run.cycles;
  if (run.stop == isa::ScalarRun::Stop::Yielded) {
    ++context_.task->instructions;
    slot_->start = end;
    phase_ = Phase::Executing;
  } else if (run.stop == isa::ScalarRun::Stop::OutOfBudget) {
    instruction.opcode = nullptr;
    instruction.pc = run.first_pc;
    phase_ = Phase::Fetching;
  } else {
    phase_ = Phase::Draining;
  }
  return end;
}

void ScalarUnit::close_run() {
  if (run_.count > 0) context_.publish(run_);
  run_.count = 0;
}

// Checks the instruction, and returns the pipe that it goes to.
inline Pipe ScalarUnit::route() {
  isa::Instruction& instruction = slot_->instruction;
  context_.repertoire.check(instruction);
  switch (instruction.opcode->action) {
    case Action::Vector:
    case Action::Transfer:
    case Action::Move:
    case Action::Matrix:
      isa::latch_registers(instruction, context_.state);
      return instruction.opcode->pipe;
    case Action::SetFlag:
      flags_.check(instruction);
      return Flags::setter_of(instruction);
    case Action::WaitFlag:
      flags_.check(instruction);
      return Flags::waiter_of(instruction);
    case Action::Barrier: {
      const auto pipe = static_cast<Pipe>(instruction.operands[0]);
      return pipe == Pipe::All ? Pipe::S : pipe;
    }
    case Action::SignalCores:
      context_.cross_core.check_signal(instruction, context_.kind);
      return static_cast<Pipe>(instruction.operands[0]);
    default:
      return Pipe::S;
  }
}

// This and those below return the cycle when the scalar unit is free again.
inline Cycle ScalarUnit::dispatch(Cycle now) {
  const Cycle end = now + costs_.dispatch;
  slot_->dispatched = end;
  if (!pipes_.dispatch(queue_, slot_)) return kBlocked;
  context_.counters.pipes[index_of(queue_)].full_cycles += now - slot_->start;
  last_dispatched_ = {&slot_->instruction, queue_};
  slot_ = context_.slots.take();
  context_.counters.pipes[index_of(Pipe::S)].busy_cycles += costs_.dispatch;
  return end;
}

Cycle ScalarUnit::execute(Cycle now) {
  const isa::Instruction& instruction = slot_->instruction;
  // A wait costs what a dispatch does, even if it need not wait.
  const auto wait_until = [&](Cycle cycle, uint64_t flag_serial = 0) {
    if (cycle == kNever) return kBlocked;
    context_.observe_control(*slot_, Pipe::S);
    return retire(std::max({cycle, now, slot_->start + costs_.dispatch}), costs_.dispatch,
                  flag_serial);
  };
  switch (instruction.opcode->action) {
    case Action::SetFlag: {
      const uint64_t serial = ++context_.task->flag_serials;
      context_.observe_control(*slot_, Pipe::S);
      const Cycle end = retire(now + costs_.dispatch, costs_.dispatch, serial);
      pipes_.wake(flags_.raise(instruction, now, serial), now);
      return end;
    }
    case Action::WaitFlag: {
      const Flags::Raised raised = flags_.take(instruction, context_.agenda.scalar());
      return wait_until(raised.visible_at, raised.serial);
    }
    case Action::Barrier:
      return wait_until(pipes_.drained_at());
    case Action::WaitCores: {
      CrossCoreFlags::check_id(instruction.operands[0], context_.kind);
      if (!context_.is_turn(now)) return kNotItsTurn;
      const Cycle arrival = context_.cross_core.take(context_, instruction.operands[0]);
      awaits_other_cores_ = arrival == kNever;
      return wait_until(arrival);
    }
    default:
      return run_here(now);
  }
}

Cycle ScalarUnit::run_here(Cycle now) {
  isa::Instruction& instruction = slot_->instruction;
  const isa::Opcode& opcode = *instruction.opcode;
  instruction.control = context_.state.control;
  std::optional<uint64_t> result;
  Cycle end = now + costs_.control;
  switch (opcode.action) {
    case Action::Control:
      if (opcode.uses_vector_results) context_.task->effects->settle();
      if (context_.with_values || !opcode.uses_vector_results) {
        result = opcode.execute(instruction, context_.state);
      }
      break;
    case Action::ReadTimer:
      result = static_cast<uint64_t>(static_cast<double>(now - context_.task->start) *
                                     context_.chip.timer_mhz / context_.chip.mhz);
      break;
    case Action::ReadCoreId:
      result = context_.id;
      break;
    case Action::Fence:  // every access has completed before the next instruction starts
      break;
    default: {
      const std::optional<ScalarMemory::Outcome> outcome = memory_.perform(*slot_, now);
      if (!outcome) return kNotItsTurn;
      result = outcome->value;
      end = outcome->end;
    }
  }
  if (opcode.has_result()) {
    if (opcode.footprint == nullptr) context_.observe_control(*slot_, Pipe::S);
    source_->deliver(result);
  }
  return retire(end, end - now);
}

// Ends an instruction of the scalar unit's own.
inline Cycle ScalarUnit::retire(Cycle end, Cycle busy, uint64_t flag_serial) {
  traces::PipeCounters& counters = context_.counters.pipes[index_of(Pipe::S)];
  ++counters.instructions;
  counters.busy_cycles += busy;
  slot_->dispatched = slot_->start;
  context_.record(*slot_, Pipe::S, end, flag_serial);
  return end;
}

bool ScalarUnit::end_block(Cycle now) {
  Cycle next = kNever;
  if (phase_ == Phase::Draining) {
    next = std::max(now, pipes_.drained_at());
    if (next != kNever) phase_ = Phase::Flushing;
  } else if (!context_.is_turn(now)) {
    return false;
  } else if (phase_ == Phase::Flushing) {
    next = memory_.flush(now);
    phase_ = Phase::Leaving;
  } else {
    phase_ = Phase::Finished;
  }
  context_.agenda.set(context_.agenda.scalar(), next);
  return true;
}

std::optional<Culprit> ScalarUnit::position() const {
  if (phase_ >= Phase::Draining) return std::nullopt;
  return Culprit{&slot_->instruction, Pipe::S};
}

}  // namespace aicsim::cores
