#include "cores/core.h"

#include <fmt/format.h>

#include <algorithm>

#include "cores/core_view.h"
#include "cores/cross_core_flags.h"
#include "cores/effects.h"
#include "isa/opcode.h"
#include "isa/support/input_error.h"

namespace aicsim::cores {
namespace {

// A core that shares nothing still stops this often, so that one in an endless loop does not keep
// the others, or the host, waiting. It has no effect on timing.
constexpr Cycle kRunAheadCycles = Cycle{1} << 16;

std::string finding_kind_of(const isa::Fault& fault) {
  if (const auto* own = dynamic_cast<const isa::NativeFault*>(&fault)) return own->finding_kind();
  switch (fault.kind()) {
    case isa::Fault::Kind::OutOfBounds:
      return "out_of_bounds";
    case isa::Fault::Kind::Misaligned:
      return "misaligned";
    default:
      return "illegal";
  }
}

}  // namespace

uint64_t Core::storage_bytes(const configs::CoreKind& kind) {
  uint64_t bytes = 0;
  for (const configs::BufferDescription& buffer : kind.buffers) {
    bytes += static_cast<uint64_t>(buffer.bytes);
  }
  return bytes;
}

Core::Core(int id, const Wiring& wiring, std::byte* storage)
    : context_(id, wiring),
      flags_(context_),
      pipes_(context_, flags_),
      scalar_(context_, flags_, pipes_) {
  for (size_t space = 0; space < kSpaceCount; ++space) {
    const auto bytes = static_cast<size_t>(wiring.kind.buffers[space].bytes);
    context_.state.buffers[space] = {storage, bytes};
    storage += bytes;
  }
}

void Core::join(Task& task, Cycle now) {
  context_.task = &task;
  context_.listening = !task.listeners.empty();
  context_.with_values = !task.timing_only;
  context_.counters = {.core = context_.id, .start = now, .end = now};
  context_.agenda.clear();
  context_.slots.take_all_back();
  flags_.reset();
  pipes_.reset();
  scalar_.reset();
  now_ = now;
  horizon_ = 0;
  failure_.reset();
  needs_values_ = false;
  if (task.poisons_buffers && context_.with_values && !is_poisoned_) {
    task.effects->poison(context_.id, context_.state);
    is_poisoned_ = true;
  }
}

void Core::start_block(uint32_t block, int member, Cycle now) {
  const Task& task = *context_.task;
  context_.block = block;
  context_.observer = task.observer ? &task.observer->on_block(context_) : nullptr;
  // So that what a block computes does not depend on which one had the core before it.
  task.effects->clear_vector_registers(context_.id, context_.state);
  context_.state.control = {};
  context_.state.cube = {};
  isa::BlockContext place{block, task.blocks, task.arguments, context_.kind.scalar};
  if (member > 0) {
    place.subblock = static_cast<uint32_t>(member - 1);
    place.subblocks = static_cast<uint32_t>(task.crew.partners);
    place.is_partner = true;
  }
  const auto* native = dynamic_cast<const isa::NativeKernel*>(task.kernel);
  scalar_.start(native ? native->start_on(place, view_of(context_, scalar_.fetched_at()))
                       : task.kernel->start(place),
                now);
}

traces::CoreCounters Core::counters(Cycle now) const {
  const Cycle start = context_.task->start;
  traces::CoreCounters counters = context_.counters;
  if (!scalar_.finished()) counters.end = std::max(now, counters.start);
  counters.start -= start;
  counters.end -= start;
  return counters;
}

void Core::leave() {
  scalar_.reset();  // the source must not outlive its kernel
  context_.task = nullptr;
}

Core::Status Core::advance() {
  if (!failure_) {
    try {
      const Status status = run_events();
      if (!failure_) return status;
    } catch (const isa::Fault& fault) {
      needs_values_ = fault.kind() == isa::Fault::Kind::NeedsValues;
      failure_ = context_.finding(finding_kind_of(fault), traces::Severity::Error, context_.culprit,
                                  fault.what(), now_);
    }
    scalar_.close_run();
  }
  // Another core may yet fail sooner.
  return {context_.is_turn(now_) ? Status::Kind::Failed : Status::Kind::Running, now_};
}

Core::Status Core::run_events() {
  const Agenda::Event scalar_event = context_.agenda.scalar();
  pipes_.prefetch();
  for (;;) {
    const auto [now, event] = context_.agenda.next();
    if (now >= horizon_) return pass_horizon(now);
    if (scalar_.awaits_other_cores() && !context_.is_turn(now)) return {Status::Kind::Running, now};
    now_ = now;
    bool done = false;
    if (event < scalar_event) {
      done = pipes_.complete(event, now);
    } else if (event > scalar_event) {
      done = pipes_.issue(event - scalar_event - 1, now);
    } else {
      done = scalar_.step(now);
      if (scalar_.finished()) {
        context_.counters.end = now;
        return {Status::Kind::Finished, now};
      }
    }
    if (!done) return {Status::Kind::Running, now};
  }
}

Core::Status Core::pass_horizon(Cycle next) {
  const Task& task = *context_.task;
  if (next == kNever && quiet_at() <= task.deadline) {
    if (scalar_.awaits_other_cores()) return {Status::Kind::Running, kNever};
    // Nothing can free it. The other cores might poll for its results for ever, so it ends the
    // task.
    now_ = quiet_at();
    failure_ = deadlock(now_);
    return {Status::Kind::Failed, now_};
  }
  if (next <= task.deadline) {
    const Cycle passed = next / kRunAheadCycles * kRunAheadCycles;
    horizon_ = std::min(passed + kRunAheadCycles, task.deadline + 1);
    return {Status::Kind::Running, std::max(passed, now_)};
  }
  // Not before its turn, since another core may still wake this one in time.
  if (!context_.is_turn(task.deadline + 1)) return {Status::Kind::Running, task.deadline + 1};
  now_ = task.deadline;
  failure_ = context_.finding(
      "max_cycles", traces::Severity::Error, scalar_.position().value_or(scalar_.last_dispatched()),
      fmt::format("still running at the limit of {} cycles", task.deadline - task.start), now_);
  return {Status::Kind::Failed, now_};
}

traces::Finding Core::failure() const {
  const traces::Finding& finding = failure_.value();
  if (needs_values_) {
    throw InputError(
        {finding.source.file, finding.source.line},
        "a timing-only run cannot time this kernel, so run it with values: " + finding.message);
  }
  return finding;
}

void Core::report_deadlock(Cycle now) {
  if (scalar_.finished()) return;
  const uint32_t pc = scalar_.position().value().instruction->pc;
  context_.task->findings.add("deadlock", traces::Severity::Error, pc,
                              [&] { return deadlock(now); });
}

traces::Finding Core::deadlock(Cycle now) const {
  std::vector<Culprit> stuck = pipes_.unfinished();
  // The scalar unit comes last: a full queue or a barrier only follows from the pipes' waits.
  if (const std::optional<Culprit> position = scalar_.position()) stuck.push_back(*position);

  const auto why = [&](const Culprit& who) -> std::string {
    const isa::Instruction& instruction = *who.instruction;
    const isa::Action action = instruction.opcode->action;
    if (action == isa::Action::WaitCores) {
      return context_.cross_core.explain_wait(context_, instruction.operands[0]);
    }
    if (action == isa::Action::WaitFlag && Flags::waiter_of(instruction) == who.pipe) {
      const Pipe setter = Flags::setter_of(instruction);
      const bool setter_stuck = std::ranges::count(stuck, setter, &Culprit::pipe) > 0;
      return fmt::format("waits for flag {} from pipe {}, which {}", instruction.operands[2],
                         name_of(setter), setter_stuck ? "is waiting too" : "has nothing to run");
    }
    if (who.pipe != Pipe::S) {
      return action == isa::Action::Matrix
                 ? "waits for a FixPipe instruction with unit_flag=3 to empty its part of L0C"
                 : "waits for a `mad` with unit_flag=3 to fill all of its part of L0C";
    }
    const bool drains =
        action == isa::Action::Barrier && static_cast<Pipe>(instruction.operands[0]) == Pipe::All;
    return drains ? "waits for every pipe" : "waits for room in a full queue";
  };
  std::string cause = why(stuck.front());
  for (size_t i = 1; i < stuck.size(); ++i) {
    cause += fmt::format("; {}: {}", context_.describe(stuck[i]), why(stuck[i]));
  }
  return context_.finding("deadlock", traces::Severity::Error, stuck.front(), cause, now);
}

}  // namespace aicsim::cores
