#include "sim/checkers/buffer_checker.h"

#include <algorithm>
#include <utility>

namespace aicsim::sim {
namespace {

using isa::AccessKind;

constexpr uint8_t kAccumulatorInterlock = 1;

// The cube keeps its own results in order, unless there are too few to fill its pipeline.
uint8_t accumulator_interlock(const isa::Footprint& footprint) {
  const bool accumulates = std::ranges::any_of(footprint, [](const isa::Access& access) {
    return access.space == Space::L0C && access.kind == AccessKind::Read;
  });
  const int64_t fractals = int64_t{footprint.work.m} * footprint.work.n;
  return accumulates && fractals < isa::kFractalsThatNeedNoBarrier ? 0 : kAccumulatorInterlock;
}

void list_parts(const isa::Instruction& instruction, const isa::Footprint& footprint,
                BufferUse& use) {
  for (const bool reads : {false, true}) {
    for (const isa::Access& access : footprint) {
      if (access.space == Space::GM || (access.kind == AccessKind::Read) != reads) continue;
      const bool is_accumulator = access.space == Space::L0C && use.toucher.pipe == Pipe::M;
      const bool is_dense = memory::is_plainly_dense(access) ||
                            (use.regions[use.count] = Region::of(access, instruction)).is_dense();
      use.parts[use.count++] = {
          .first = static_cast<uint32_t>(access.base),
          .end = static_cast<uint32_t>(access.base + access.extent),
          .space = access.space,
          .kind = access.kind,
          .interlocks = is_accumulator ? accumulator_interlock(footprint) : uint8_t{0},
          .is_dense = is_dense};
    }
  }
}

}  // namespace

void BufferChecker::begin_block(const Agent& agent) {
  agent_ = &agent;
  is_on_trail_ = trails_ != nullptr;
  position_.fill(Trails::kStart);
  has_race_ = false;
  for (BufferHistory& history : histories_) history.clear();
  written_ = {};
}

void BufferChecker::add(const cores::Slot& slot, const Toucher& toucher,
                        const isa::Footprint& footprint) {
  BufferUse use;
  use.known = order_.clock(toucher.pipe);
  use.toucher = toucher;
  list_parts(slot.instruction, footprint, use);
  if (use.count == 0) return;
  if (is_on_trail_) {
    Trails::Step& last = position_[index_of(toucher.pipe)];
    if (const std::optional<Trails::Step> step = trails_->follow(last, use)) {
      unchecked_.push_back({last = *step, toucher.dispatched, slot.start});
      return;
    }
    leave_trail();
  }
  check(use, slot.start);
}

void BufferChecker::leave_trail() {
  is_on_trail_ = false;
  catch_up();
}

void BufferChecker::end_block() {
  if (!std::exchange(is_on_trail_, false)) return;
  if (trails_->is_free_of_races(position_)) return unchecked_.clear();
  catch_up();
  if (!has_race_) trails_->mark_free_of_races(position_);
}

void BufferChecker::catch_up() {
  for (const Visit& visit : unchecked_) {
    BufferUse use = trails_->use_at(visit.step);
    use.toucher.dispatched = visit.dispatched;
    check(use, visit.start);
  }
  unchecked_.clear();
}

void BufferChecker::check(const BufferUse& use, Cycle start) {
  const Pipe pipe = use.toucher.pipe;
  union Storage {  // filling it would take longer than the check
    Storage() {}   // NOLINT(modernize-use-equals-default)
    std::array<BufferHistory::Touch, isa::Footprint::kMostAccesses> touches;
  } storage;
  for (uint32_t i = 0; i < use.count; ++i) {
    const BufferUse::Part& part = use.parts[i];
    BufferHistory::Touch& touch = storage.touches[i];
    touch = {use.toucher, part.first, part.end, part.is_dense ? nullptr : &use.regions[i]};
    touch.toucher.kind = part.kind;
    touch.toucher.interlocks = part.interlocks;
    const auto meet = [&](const Toucher& earlier, const auto& region_of) {
      if (pipe == Pipe::S && earlier.pipe == Pipe::S) return;
      if (use.known[earlier.pipe] >= earlier.epoch) {
        if (audits_) order_.rely_on(pipe, earlier.pipe, earlier.epoch);
        return;
      }
      const std::optional<ByteRange> bytes = common_bytes(
          region_of(), touch.region ? *touch.region : Region::of_range(touch.first, touch.end));
      if (!bytes) return;
      has_race_ = true;
      report_race({{earlier, agent_}, {touch.toucher, agent_}, part.space, *bytes, {}, start},
                  *core_.task);
    };
    histories_[index_of(part.space)].confront(touch, meet);
  }
  for (uint32_t i = 0; i < use.count; ++i) {
    histories_[index_of(use.parts[i].space)].remember(storage.touches[i]);
  }
  if (audits_) note_written(use);
}

// Backwards, so that an instruction's reads come before its writes.
void BufferChecker::note_written(const BufferUse& use) {
  for (uint32_t i = use.count; i-- > 0;) {
    const BufferUse::Part& part = use.parts[i];
    memory::Coverage& written = written_[index_of(part.space)];
    if (written.covers({part.first, part.end})) continue;
    if (part.kind == AccessKind::Read) {
      has_read_unwritten_ = true;
    } else {
      written.add({part.first, part.end});
    }
  }
}

}  // namespace aicsim::sim
