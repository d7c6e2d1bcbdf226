// The pipes' work but for the vector unit's: transfers, moves between buffers, and the cube.
#include <algorithm>

#include "cores/access_check.h"
#include "cores/cube_costs.h"
#include "cores/effects.h"
#include "cores/pipes.h"
#include "isa/support/arithmetic.h"

namespace aicsim::cores {
namespace {

Cycle unloaded_latency(const configs::Chip& chip, bool is_load, bool missed) {
  return is_load ? chip.l2.latency + (missed ? chip.hbm.latency : 0) : chip.l2.write_latency;
}

}  // namespace

using isa::Action;
using isa::UnitFlag;

void Pipes::start_on_chip(Lane& lane, Slot& slot, Cycle now) {
  context_.culprit = {&slot.instruction, lane.pipe};
  isa::Footprint footprint;
  check_footprint(slot.instruction, context_, now, footprint);
  if (footprint.count == 0) return pass(lane, slot, now);
  const isa::Work& work = footprint.work;
  const bool multiplies = slot.instruction.opcode->action == Action::Matrix;
  const WorkCost cost = multiplies ? matrix_cost(context_.kind, slot.instruction, work)
                                   : move_cost(context_.kind, footprint);
  UnitFlags::Permit permit{.begin = now};
  if (work.unit_flag != UnitFlag::Ignore) {
    // It may have been following the other side for a while by the time that is known.
    const Cycle earliest = std::max(slot.start, now - std::min(now, cost.occupancy));
    const auto given =
        units_.permit(access_in(footprint, Space::L0C), !multiplies, earliest, cost.occupancy);
    lane.current = &slot;
    lane.awaits_units = !given;
    if (!given) return;
    permit = *given;
    count_unit_wait(lane, slot, permit.begin);
  }
  context_.observe_access(slot, lane.pipe, footprint);
  lane.current = nullptr;
  const Cycle conflict = !multiplies && work.from == Space::L1 && work.to != Space::L1
                             ? share_l1_bank(footprint.accesses[1].base, cost.occupancy, now)
                             : 0;
  context_.counters.pipes[index_of(lane.pipe)].conflict_cycles += conflict;
  lane.free_at = permit.begin + cost.occupancy + conflict;
  const Cycle end = std::max({lane.free_at + cost.latency, lane.all_done_at, permit.settled + 1});
  if (work.unit_flag == UnitFlag::WaitAndFlip) {
    // A result is written after the cube's latency, and read before the path's.
    const Cycle delay = multiplies ? cost.latency : 0;
    units_.flip(access_in(footprint, Space::L0C), multiplies, permit.begin + delay,
                lane.free_at + delay, end);
    wake_unit_waiters(now);
  }
  const uint64_t bytes = multiplies || work.from == work.to ? 0 : work.bytes;
  context_.traffic.path_bytes[index_of(work.from)][index_of(work.to)] += bytes;
  context_.record_work(slot, lane.pipe, end, bytes,
                       {.blocked = static_cast<uint32_t>(permit.begin - slot.start),
                        .conflict = static_cast<uint32_t>(conflict),
                        .latency = static_cast<uint32_t>(end - lane.free_at)});
  count_work(lane, permit.begin, end);
  finish(lane, slot, end, context_.with_values);
}

// A move is short beside a load, so its first cycle and first address stand for all of it.
Cycle Pipes::share_l1_bank(uint64_t source, Cycle occupancy, Cycle now) {
  const Lane* loads = lane_of_[index_of(Pipe::MTE2)];
  if (loads == nullptr || loads->l1_base == kNotL1 || loads->dma->free_at() <= now) return 0;
  const configs::BufferDescription& l1 = context_.kind.buffers[index_of(Space::L1)];
  const auto bank_bytes = static_cast<uint32_t>(ceil_div(l1.bytes, l1.banks_per_group));
  if (static_cast<uint32_t>(source) / bank_bytes !=
      static_cast<uint32_t>(loads->l1_base) / bank_bytes) {
    return 0;
  }
  const memory::FineCycles stall = occupancy * memory::to_fine(l1.write_stall);
  loads->dma->stall(stall);
  context_.counters.pipes[index_of(Pipe::MTE2)].conflict_cycles += stall >> memory::kFineBits;
  return (occupancy * memory::to_fine(l1.read_stall)) >> memory::kFineBits;
}

void Pipes::start_transfer(Lane& lane, Slot& slot, Cycle now) {
  context_.culprit = {&slot.instruction, lane.pipe};
  isa::Footprint footprint;
  memory::Allocation* tensor = check_footprint(slot.instruction, context_, now, footprint);
  if (tensor == nullptr) return pass(lane, slot, now);
  const isa::Access& to = footprint.accesses[0];
  const isa::Access& from = footprint.accesses[1];
  lane.current = &slot;
  lane.loading = from.space == Space::GM;
  lane.unit_flag = from.space == Space::L0C ? footprint.work.unit_flag : UnitFlag::Ignore;
  const isa::Access& global = lane.loading ? from : to;
  lane.bytes = bytes_in(global);
  const memory::DmaEngine::Path path =
      transfer_path(context_.kind, *slot.instruction.opcode, footprint);

  UnitFlags::Permit permit{.begin = now};
  if (lane.unit_flag != UnitFlag::Ignore) {
    const auto given = units_.permit(from, true, now, lane.dma->streaming_cycles(lane.bytes, path));
    lane.awaits_units = !given;
    if (!given) return;
    permit = *given;
    count_unit_wait(lane, slot, permit.begin);
    draining_ = from;
  }
  context_.observe_access(slot, lane.pipe, footprint, tensor);
  context_.traffic.path_bytes[index_of(from.space)][index_of(to.space)] += lane.bytes;
  if (!lane.loading) tensor->note_kernel_write(!context_.with_values);
  if (context_.with_values) slot.global = context_.port.bytes_at(global.base);
  lane.begun = permit.begin;
  lane.l1_base = to.space == Space::L1 ? to.base : kNotL1;
  lane.dma->start(global, path, permit.begin, permit.settled);
}

void Pipes::count_unit_wait(const Lane& lane, const Slot& slot, Cycle begin) {
  context_.counters.pipes[index_of(lane.pipe)].unit_wait_cycles +=
      begin - std::min(begin, std::max(slot.start, lane.all_done_at));
}

void Pipes::wake_unit_waiters(Cycle now) {
  for (const Lane& lane : lanes_) {
    if (lane.awaits_units) context_.agenda.set(lane.issue_event, now);
  }
}

// A store's bytes leave as it is sent, and a load's land when it completes.
void Pipes::send_chunk(Lane& lane, Slot& slot, Cycle now) {
  const traces::MemoryCounters& traffic = context_.traffic;
  const uint64_t& hits = lane.loading ? traffic.l2_read_hits : traffic.l2_write_hits;
  const uint64_t& misses = lane.loading ? traffic.l2_read_misses : traffic.l2_write_misses;
  const uint64_t hits_before = hits;
  const uint64_t misses_before = misses;
  memory::DmaEngine::Chunk chunk = lane.dma->send();
  chunk.done = std::max(chunk.done, lane.all_done_at);
  traces::PipeCounters& counters = context_.counters.pipes[index_of(lane.pipe)];
  counters.l2_hits += hits - hits_before;
  counters.l2_misses += misses - misses_before;

  const bool is_last = !lane.dma->has_chunk();
  if (is_last && context_.listening) {
    const Cycle latency = unloaded_latency(context_.chip, lane.loading, misses != misses_before);
    traces::Delays delays = lane.dma->delays(chunk.done - lane.begun, latency);
    delays.blocked = static_cast<uint32_t>(lane.begun - slot.start);
    context_.record_work(slot, lane.pipe, chunk.done, lane.bytes, delays);
  }
  const bool lands = context_.with_values && lane.loading;
  count_work(lane, lane.begun, chunk.done);
  if (lands) {
    expect(lane, {chunk.done, &slot, chunk.first, static_cast<uint32_t>(chunk.bytes), is_last});
  } else if (context_.with_values && (is_last || lane.unit_flag == UnitFlag::Ignore)) {
    // The `mad` that it follows has its effect all at once, so the values wait for the last chunk.
    const uint64_t first = lane.unit_flag == UnitFlag::Ignore ? chunk.first : 0;
    context_.culprit = {&slot.instruction, lane.pipe};
    context_.task->effects->move(slot.instruction, context_.id, context_.state, slot.global, first,
                                 chunk.first + chunk.bytes - first);
    if (is_last) context_.observe_effect(slot, lane.pipe);
  }
  if (!is_last) return;
  lane.current = nullptr;
  lane.free_at = lane.dma->free_at();
  if (lane.unit_flag == UnitFlag::WaitAndFlip) {
    units_.flip(draining_, false, lane.begun, lane.free_at, now);
    wake_unit_waiters(now);
  }
  if (!lands) context_.slots.give_back(&slot);
}

}  // namespace aicsim::cores
