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
  if (phase_ == Phase::Executing) {
    context_.culprit = {&slot_->instruction, Pipe::S};
    now = execute(now);
    if (now == kNotItsTurn) return false;
    if (now == kBlocked) {
      context_.agenda.cancel(context_.agenda.scalar());
      return true;
    }
  } else if (phase_ != Phase::Fetching) {
    return end_block(now);
  }
  fetch(now);
  return true;
}

// Registers are the source's own affair, so it may run ahead of the rest of the core.
void ScalarUnit::fetch(Cycle now) {
  isa::Instruction& instruction = slot_->instruction;
  context_.culprit = {&instruction, Pipe::S};
  const isa::ScalarRun run = source_->next(instruction, kScalarBudget);
  const Cycle end = now + run.cycles;
  traces::PipeCounters& counters = context_.counters.pipes[index_of(Pipe::S)];
  counters.instructions += run.instructions;
  context_.task->instructions += run.instructions;
  context_.agenda.set(context_.agenda.scalar(), end);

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
}

void ScalarUnit::close_run() {
  if (run_.count > 0) context_.publish(run_);
  run_.count = 0;
}

// Returns the cycle when the scalar unit is free again.
Cycle ScalarUnit::execute(Cycle now) {
  isa::Instruction& instruction = slot_->instruction;
  // A wait costs what a dispatch does, even if it need not wait.
  const auto wait_until = [&](Cycle cycle) {
    if (cycle == kNever) return kBlocked;
    context_.observe_control(*slot_, Pipe::S);
    return retire(std::max({cycle, now, slot_->start + costs_.dispatch}), costs_.dispatch);
  };
  context_.repertoire.check(instruction);
  switch (instruction.opcode->action) {
    case Action::Vector:
    case Action::Transfer:
    case Action::Move:
    case Action::Matrix:
      isa::latch_registers(instruction, context_.state);
      return dispatch(instruction.opcode->pipe, now);
    case Action::SetFlag:
      flags_.check(instruction);
      if (Flags::setter_of(instruction) != Pipe::S) {
        return dispatch(Flags::setter_of(instruction), now);
      }
      context_.observe_control(*slot_, Pipe::S);
      flags_.raise(*slot_, now);
      return retire(now + costs_.dispatch, costs_.dispatch);
    case Action::WaitFlag:
      flags_.check(instruction);
      if (Flags::waiter_of(instruction) != Pipe::S) {
        return dispatch(Flags::waiter_of(instruction), now);
      }
      return wait_until(flags_.take(*slot_, context_.agenda.scalar()));
    case Action::Barrier: {
      const auto pipe = static_cast<Pipe>(instruction.operands[0]);
      return pipe == Pipe::All ? wait_until(pipes_.drained_at()) : dispatch(pipe, now);
    }
    case Action::SignalCores:
      context_.cross_core.check_signal(instruction, context_.kind);
      return dispatch(static_cast<Pipe>(instruction.operands[0]), now);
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

Cycle ScalarUnit::dispatch(Pipe pipe, Cycle now) {
  slot_->dispatched = now + costs_.dispatch;
  if (!pipes_.dispatch(pipe, slot_)) return kBlocked;
  context_.counters.pipes[index_of(pipe)].full_cycles += now - slot_->start;
  last_dispatched_ = {&slot_->instruction, pipe};
  slot_ = context_.slots.take();
  context_.counters.pipes[index_of(Pipe::S)].busy_cycles += costs_.dispatch;
  return now + costs_.dispatch;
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
Cycle ScalarUnit::retire(Cycle end, Cycle busy) {
  traces::PipeCounters& counters = context_.counters.pipes[index_of(Pipe::S)];
  ++counters.instructions;
  counters.busy_cycles += busy;
  if (context_.listening) {
    slot_->dispatched = slot_->start;
    slot_->end = end;
    context_.record(*slot_, Pipe::S);
  }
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
  if (phase_ != Phase::Fetching && phase_ != Phase::Executing) return std::nullopt;
  return Culprit{&slot_->instruction, Pipe::S};
}

}  // namespace aicsim::cores
