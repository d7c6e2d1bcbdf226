#include "cores/pipes.h"

#include <fmt/format.h>

#include <algorithm>

#include "cores/access_check.h"
#include "cores/cross_core_flags.h"
#include "cores/effects.h"
#include "cores/vector_costs.h"

namespace aicsim::cores {
namespace {

// The other cores run between an instruction's dispatch and its start, and push it out of the
// host's cache.
constexpr size_t kSlotsAhead = 4;

void prefetch_slot(const Slot* slot) { __builtin_prefetch(slot); }

}  // namespace

using isa::Action;

Pipes::Pipes(Context& context, Flags& flags)
    : context_(context), flags_(flags), units_(context.kind) {
  lanes_.reserve(kPipeCount);
  for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
    const configs::PipeDescription& description = context.kind.pipes[pipe];
    if (description.queue_depth == 0) continue;
    const auto index = static_cast<uint32_t>(lanes_.size());
    lanes_.push_back({static_cast<Pipe>(pipe), index, context.agenda.issue_of(index)});
    lane_of_[pipe] = &lanes_.back();
    if (description.bytes_per_cycle > 0) {
      lanes_.back().dma = std::make_unique<memory::DmaEngine>(description, context.port);
    }
  }
}

void Pipes::reset() {
  scalar_awaits_ = kNothing;
  units_.reset();
  for (Lane& lane : lanes_) {
    lane.awaits_flag = lane.awaits_units = false;
    lane.room = static_cast<uint32_t>(context_.kind.pipes[index_of(lane.pipe)].queue_depth);
    lane.queue.clear();
    lane.current = nullptr;
    lane.free_at = lane.all_done_at = 0;
    lane.completions.clear();
    if (lane.dma) lane.dma->reset();
  }
}

void Pipes::fail_dispatch(Pipe pipe) const {
  throw isa::Fault(isa::Fault::Kind::Illegal, fmt::format("a {} core has no queue for pipe {}",
                                                          context_.kind.name, name_of(pipe)));
}

Cycle Pipes::drained_at() {
  for (const Lane& lane : lanes_) {
    if (!lane.queue.empty() || lane.current != nullptr) {
      scalar_awaits_ = kDrain;
      return kNever;
    }
  }
  return quiet_at();
}

Cycle Pipes::quiet_at() const {
  Cycle quiet = 0;
  for (const Lane& lane : lanes_) quiet = std::max({quiet, lane.free_at, lane.all_done_at});
  return quiet;
}

void Pipes::prefetch() const {
  for (const Lane& lane : lanes_) {
    prefetch_slot(lane.current);
    const size_t count = std::min(kSlotsAhead, lane.queue.size());
    for (size_t i = 0; i < count; ++i) prefetch_slot(lane.queue.peek(i));
  }
}

void Pipes::wake_scalar_unit(Cycle now) {
  scalar_awaits_ = kNothing;
  context_.agenda.set(context_.agenda.scalar(), now);
}

void Pipes::wake(Agenda::Event waiter, Cycle now) {
  if (waiter == Flags::kNoWaiter) return;
  if (waiter == context_.agenda.scalar()) return context_.agenda.set(waiter, now);
  Lane& lane = lanes_[waiter - context_.agenda.issue_of(0)];
  try_wait(lane, *lane.current, now);
  plan_issue(lane, next_issue(lane), now);
}

bool Pipes::issue(uint32_t index, Cycle now) {
  Lane& lane = lanes_[index];
  Cycle next = now;
  for (; next <= now; next = next_issue(lane)) {
    if (lane.current == nullptr) {
      start(lane, now);
    } else if (!lane.awaits_units) {
      if (lane.dma->ready_at() > now) continue;
      if (!context_.is_turn(now)) return false;
      send_chunk(lane, *lane.current, now);
    } else if (lane.current->instruction.opcode->action == Action::Transfer) {
      start_transfer(lane, *lane.current, now);
    } else {
      start_on_chip(lane, *lane.current, now);
    }
  }
  plan_issue(lane, next, now);
  return true;
}

inline Cycle Pipes::next_issue(const Lane& lane) {
  if (lane.current != nullptr) {
    return lane.awaits_flag || lane.awaits_units ? kNever : lane.dma->ready_at();
  }
  return lane.queue.empty() ? kNever : std::max(lane.queue.front()->dispatched, lane.free_at);
}

inline void Pipes::plan_issue(const Lane& lane, Cycle next, Cycle now) {
  if (scalar_awaits_ == kDrain && lane.current == nullptr && lane.queue.empty()) {
    wake_scalar_unit(now);
  }
  context_.agenda.set(lane.issue_event, next);
}

// Takes the next instruction out of the queue.
inline void Pipes::start(Lane& lane, Cycle now) {
  Slot& slot = *lane.queue.front();
  prefetch_slot(lane.queue.peek(kSlotsAhead));
  lane.queue.pop();
  ++lane.room;
  if (scalar_awaits_ == lane.pipe) wake_scalar_unit(now);
  ++context_.counters.pipes[index_of(lane.pipe)].instructions;
  slot.start = now;
  switch (slot.instruction.opcode->action) {
    case Action::Vector:
      return start_vector(lane, slot, now);
    case Action::Transfer:
      return start_transfer(lane, slot, now);
    case Action::Move:
    case Action::Matrix:
      return start_on_chip(lane, slot, now);
    case Action::SetFlag:
      return start_set(lane, slot, now);
    case Action::WaitFlag:
      return try_wait(lane, slot, now);
    case Action::Barrier:
      context_.observe_control(slot, lane.pipe);
      return pass(lane, slot, std::max(now, lane.all_done_at));
    default: {  // a signal, which is timed as a set_flag is
      const Cycle end = std::max(now, lane.all_done_at);
      context_.observe_control(slot, lane.pipe);
      context_.record(slot, lane.pipe, end);
      finish(lane, slot, end, true);
    }
  }
}

// It follows the work before it, and holds up none after it.
void Pipes::start_set(Lane& lane, Slot& slot, Cycle now) {
  const Cycle end = std::max(now, lane.all_done_at);
  const uint64_t serial = ++context_.task->flag_serials;
  context_.observe_control(slot, lane.pipe);
  context_.record(slot, lane.pipe, end, serial);
  if (!flags_.can_raise_early(slot.instruction, end)) {
    flags_.postpone(slot.instruction);
    return expect(lane, {end, &slot, serial, 0, true});
  }
  wake(flags_.raise(slot.instruction, end, serial), now);
  context_.slots.give_back(&slot);
}

void Pipes::try_wait(Lane& lane, Slot& slot, Cycle now) {
  const Flags::Raised raised = flags_.take(slot.instruction, lane.issue_event);
  lane.awaits_flag = raised.visible_at == kNever;
  if (lane.awaits_flag) {
    lane.current = &slot;
    return;
  }
  context_.observe_control(slot, lane.pipe);
  pass(lane, slot, std::max(raised.visible_at, now), raised.serial);
}

void Pipes::start_vector(Lane& lane, Slot& slot, Cycle now) {
  const isa::Opcode& opcode = *slot.instruction.opcode;
  context_.culprit = {&slot.instruction, lane.pipe};
  isa::Footprint footprint;
  check_footprint(slot.instruction, context_, now, footprint);
  const VectorCosts::Cost cost = context_.vector_costs.cost_of(opcode, footprint);
  if (opcode.indirect_footprint != nullptr && context_.with_values && context_.observer) {
    context_.task->effects->settle();
    add_indirect_access(slot.instruction, context_.state, footprint);
  }
  context_.observe_access(slot, lane.pipe, footprint);
  const Cycle end = std::max(now + cost.occupancy + cost.latency, lane.all_done_at);
  // Later footprints cannot be worked out before the addresses are there.
  lane.free_at = opcode.steers_addresses ? end : now + cost.occupancy;
  context_.record_work(slot, lane.pipe, end, 0,
                       {.conflict = static_cast<uint32_t>(cost.conflicts),
                        .latency = static_cast<uint32_t>(end - now - cost.occupancy)});
  context_.counters.pipes[index_of(lane.pipe)].conflict_cycles += cost.conflicts;
  count_work(lane, now, end);
  finish(lane, slot, end, context_.with_values || opcode.steers_addresses);
}

// Ends an instruction that does no work, and only holds the pipe until `end`.
void Pipes::pass(Lane& lane, Slot& slot, Cycle end, uint64_t flag_serial) {
  lane.current = nullptr;
  lane.free_at = end;
  context_.record(slot, lane.pipe, end, flag_serial);
  context_.slots.give_back(&slot);
}

void Pipes::count_work(Lane& lane, Cycle start, Cycle end) {
  context_.counters.pipes[index_of(lane.pipe)].busy_cycles +=
      end - std::max(start, lane.all_done_at);
  lane.all_done_at = end;
}

// Its end is known, so unless something happens then, the instruction is done with.
void Pipes::finish(Lane& lane, Slot& slot, Cycle end, bool has_effect) {
  if (!has_effect) return context_.slots.give_back(&slot);
  expect(lane, {std::max(end, lane.all_done_at), &slot, 0, 0, true});
}

void Pipes::expect(Lane& lane, const Completion& completion) {
  if (lane.completions.empty()) {
    context_.agenda.set(Agenda::completion_of(lane.index), completion.at);
  }
  lane.completions.push(completion);
}

bool Pipes::complete(uint32_t index, Cycle now) {
  Lane& lane = lanes_[index];
  Cycle next = now;
  while (next <= now) {
    const Completion completion = lane.completions.front();
    const Action action = completion.slot->instruction.opcode->action;
    if (action == Action::SignalCores && !context_.is_turn(now)) return false;
    take_effect(lane, completion);
    if (completion.is_last) context_.slots.give_back(completion.slot);
    lane.completions.pop();
    next = lane.completions.empty() ? kNever : lane.completions.front().at;
  }
  context_.agenda.set(Agenda::completion_of(index), next);
  return true;
}

inline void Pipes::take_effect(Lane& lane, const Completion& completion) {
  const Slot& slot = *completion.slot;
  const isa::Instruction& instruction = slot.instruction;
  Effects& effects = *context_.task->effects;
  context_.culprit = {&instruction, lane.pipe};
  switch (instruction.opcode->action) {
    case Action::SetFlag:
      return wake(flags_.raise_when_due(instruction, completion.at, completion.first),
                  completion.at);
    case Action::SignalCores:
      return context_.cross_core.signal(context_, instruction, completion.at);
    case Action::Transfer:
      return effects.move(instruction, context_.id, context_.state, slot.global, completion.first,
                          completion.bytes);
    default:
      effects.execute(instruction, context_.id, context_.state);
      context_.observe_effect(slot, lane.pipe);
  }
}

std::vector<Culprit> Pipes::unfinished() const {
  std::vector<Culprit> stuck;
  for (const Lane& lane : lanes_) {
    if (lane.current != nullptr) stuck.push_back({&lane.current->instruction, lane.pipe});
  }
  return stuck;
}

}  // namespace aicsim::cores
