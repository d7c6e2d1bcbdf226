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

void prefetch_slot(const Slot* slot) {
  const auto address = reinterpret_cast<uintptr_t>(slot);
  constexpr size_t kUsedBytes = offsetof(Slot, instruction) + offsetof(isa::Instruction, cube);
  for (size_t offset = 0; offset < kUsedBytes; offset += alignof(Slot)) {
    __builtin_prefetch(reinterpret_cast<const void*>(address + offset));
  }
}

}  // namespace

using isa::Action;

Pipes::Pipes(Context& context, Flags& flags)
    : context_(context), flags_(flags), units_(context.kind) {
  lanes_.reserve(kPipeCount);
  for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
    const configs::PipeDescription& description = context.kind.pipes[pipe];
    if (description.queue_depth == 0) continue;
    lanes_.push_back({static_cast<Pipe>(pipe), static_cast<uint32_t>(lanes_.size())});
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
    lane.awaits_units = false;
    lane.room = static_cast<uint32_t>(context_.kind.pipes[index_of(lane.pipe)].queue_depth);
    lane.queue.clear();
    lane.current = nullptr;
    lane.free_at = lane.all_done_at = 0;
    lane.completions.clear();
    if (lane.dma) lane.dma->reset();
  }
}

bool Pipes::dispatch(Pipe pipe, Slot* slot) {
  Lane* lane = lane_of_[index_of(pipe)];
  if (lane == nullptr) {
    throw isa::Fault(isa::Fault::Kind::Illegal, fmt::format("a {} core has no queue for pipe {}",
                                                            context_.kind.name, name_of(pipe)));
  }
  if (lane->room == 0) {
    scalar_awaits_ = pipe;
    return false;
  }
  --lane->room;
  if (lane->queue.empty() && lane->current == nullptr) {
    context_.agenda.set(context_.agenda.issue_of(lane->index),
                        std::max(slot->dispatched, lane->free_at));
  }
  lane->queue.push(slot);
  if (context_.observer != nullptr) context_.observer->on_dispatch(*slot, pipe);
  return true;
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

bool Pipes::issue(uint32_t index, Cycle now) {
  Lane& lane = lanes_[index];
  const Agenda::Event event = context_.agenda.issue_of(index);
  Cycle next = now;
  for (; next <= now; next = next_issue(lane)) {
    if (lane.current == nullptr) start(lane, now);
    if (lane.current == nullptr) continue;
    Slot& slot = *lane.current;
    if (slot.instruction.opcode->action == Action::WaitFlag) {
      next = flags_.take(slot, event);
      if (next == kNever) break;
      context_.observe_control(slot, lane.pipe);
      pass(lane, slot, std::max(next, now));
    } else if (lane.awaits_units) {
      if (slot.instruction.opcode->action == Action::Transfer) {
        start_transfer(lane, slot, now);
      } else {
        start_on_chip(lane, slot, now);
      }
      next = kNever;
      if (lane.awaits_units) break;
    } else if (lane.dma->ready_at() <= now) {
      if (!context_.is_turn(now)) return false;
      send_chunk(lane, slot, now);
    }
  }
  if (scalar_awaits_ == kDrain && lane.current == nullptr && lane.queue.empty()) {
    wake_scalar_unit(now);
  }
  context_.agenda.set(event, next);
  return true;
}

// For a pipe that is not waiting for a flag.
Cycle Pipes::next_issue(const Lane& lane) {
  if (lane.current != nullptr) return lane.dma->ready_at();
  return lane.queue.empty() ? kNever : std::max(lane.queue.front()->dispatched, lane.free_at);
}

// Takes the next instruction out of the queue.
void Pipes::start(Lane& lane, Cycle now) {
  Slot& slot = *lane.queue.front();
  prefetch_slot(lane.queue.peek(kSlotsAhead));
  lane.queue.pop();
  ++lane.room;
  if (scalar_awaits_ == lane.pipe) wake_scalar_unit(now);
  ++context_.counters.pipes[index_of(lane.pipe)].instructions;
  slot.start = now;
  switch (slot.instruction.opcode->action) {
    case Action::Vector:
      start_vector(lane, slot, now);
      break;
    case Action::Transfer:
      start_transfer(lane, slot, now);
      break;
    case Action::Move:
    case Action::Matrix:
      start_on_chip(lane, slot, now);
      break;
    case Action::WaitFlag:
      lane.current = &slot;
      break;
    case Action::Barrier:
      context_.observe_control(slot, lane.pipe);
      pass(lane, slot, std::max(now, lane.all_done_at));
      break;
    default:  // a flag or a signal follows the work before it, and holds up none after it
      context_.observe_control(slot, lane.pipe);
      finish(lane, slot, std::max(now, lane.all_done_at), true);
  }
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
  slot.detail = 0;
  slot.delays = {.conflict = static_cast<uint32_t>(cost.conflicts),
                 .latency = static_cast<uint32_t>(end - now - cost.occupancy)};
  context_.counters.pipes[index_of(lane.pipe)].conflict_cycles += cost.conflicts;
  count_work(lane, now, end);
  finish(lane, slot, end, context_.with_values || opcode.steers_addresses);
}

// Ends an instruction that does no work, and only holds the pipe until `end`.
void Pipes::pass(Lane& lane, Slot& slot, Cycle end) {
  lane.current = nullptr;
  lane.free_at = end;
  finish(lane, slot, end, false);
}

void Pipes::count_work(Lane& lane, Cycle start, Cycle end) {
  context_.counters.pipes[index_of(lane.pipe)].busy_cycles +=
      end - std::max(start, lane.all_done_at);
  lane.all_done_at = end;
}

// Its end is known, so unless something happens then, the instruction is done with.
void Pipes::finish(Lane& lane, Slot& slot, Cycle end, bool has_effect) {
  if (context_.listening) {
    slot.end = end;
  } else if (!has_effect) {
    context_.slots.give_back(&slot);
    return;
  }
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
    Slot& slot = *completion.slot;
    const isa::Instruction& instruction = slot.instruction;
    if (completion.bytes > 0) {
      context_.culprit = {&instruction, lane.pipe};
      context_.task->effects->move(instruction, context_.state, slot.global, completion.first,
                                   completion.bytes);
    } else if (instruction.opcode->action == Action::SignalCores && !context_.is_turn(now)) {
      return false;
    } else {
      take_effect(lane, slot, now);
    }
    if (completion.is_last) {
      if (context_.listening) context_.record(slot, lane.pipe);
      context_.slots.give_back(&slot);
    }
    lane.completions.pop();
    next = lane.completions.empty() ? kNever : lane.completions.front().at;
  }
  context_.agenda.set(Agenda::completion_of(index), next);
  return true;
}

void Pipes::take_effect(Lane& lane, Slot& slot, Cycle now) {
  const isa::Instruction& instruction = slot.instruction;
  const isa::Opcode& opcode = *instruction.opcode;
  if (opcode.action == Action::SetFlag) {
    flags_.raise(slot, now);
    return;
  }
  context_.culprit = {&instruction, lane.pipe};
  if (opcode.action == Action::SignalCores) {
    context_.cross_core.signal(context_, instruction, now);
  } else if (opcode.execute != nullptr && (context_.with_values || opcode.steers_addresses)) {
    context_.task->effects->execute(instruction, context_.state);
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
