#include "tests/host/slow_race_judge.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <deque>

#include "cores/context.h"
#include "isa/opcode.h"

namespace aicsim::host {
namespace {

using AccessSet = std::bitset<16384>;
using Stretches = std::vector<std::pair<uint64_t, uint64_t>>;

Stretches stretches_of(const isa::Access& access, const isa::ControlRegisters& control) {
  const uint64_t piece = access.masked_bits >= 8 ? access.masked_bits / 8 : access.run_bytes;
  Stretches stretches;
  for (uint64_t repeat = 0; repeat < access.repeats; ++repeat) {
    for (uint64_t lane = 0; lane * piece < access.runs * access.run_bytes; ++lane) {
      const uint64_t mask = lane < 64 ? control.mask_low : control.mask_high;
      if (access.masked_bits >= 8 && (mask >> lane % 64 & 1) == 0) continue;
      const uint64_t first = repeat * access.repeat_stride +
                             lane * piece / access.run_bytes * access.run_stride +
                             lane * piece % access.run_bytes;
      const uint64_t base = access.base & ~memory::kBypassL2;
      if (first >= access.extent) continue;
      if (stretches.empty() || stretches.back().second != base + first) {
        stretches.emplace_back(base + first, 0);
      }
      stretches.back().second = base + std::min(first + piece, access.extent);
    }
  }
  std::ranges::sort(stretches);
  return stretches;
}

bool share_a_byte(const Stretches& one, const Stretches& other) {
  for (auto a = one.begin(), b = other.begin(); a != one.end() && b != other.end();) {
    if (a->first < b->second && b->first < a->second) return true;
    ++(a->second <= b->first ? a : b);
  }
  return false;
}

}  // namespace

struct SlowRaceJudge::Access {
  int core;
  Pipe pipe;
  Space space;
  isa::AccessKind kind;
  bool is_interlocked;  // a `mad` that needs no barrier after another
  Stretches bytes;

  bool conflicts_with(const Access& other) const {
    const bool in_order = core == other.core && pipe == other.pipe &&
                          (pipe == Pipe::S || (is_interlocked && other.is_interlocked));
    return space == other.space && (space == Space::GM || core == other.core) && !in_order &&
           (kind != other.kind || kind == isa::AccessKind::Write) &&
           share_a_byte(bytes, other.bytes);
  }
};

class SlowRaceJudge::Core final : public cores::CoreObserver {
 public:
  Core(SlowRaceJudge& judge, int id) : judge_(judge), id_(id) {}

  void on_dispatch(const cores::Slot& slot, Pipe /*pipe*/) override {
    at_dispatch_[&slot] = follows_[index_of(Pipe::S)];
  }

  void on_access(const cores::Slot& slot, Pipe pipe, const isa::Footprint& footprint,
                 const memory::Allocation* /*tensor*/) override {
    if (judge_.found_race_) return;
    AccessSet& follows = start(slot, pipe);
    std::vector<Access>& all = judge_.accesses_;
    const size_t earlier = all.size();
    const bool uses_units = (pipe == Pipe::M || pipe == Pipe::FIX) &&
                            std::ranges::count(footprint, Space::L0C, &isa::Access::space) > 0 &&
                            footprint.work.unit_flag != isa::UnitFlag::Ignore;
    const bool is_interlocked =
        pipe == Pipe::M &&
        (footprint.work.m * footprint.work.n >= 10 ||
         slot.instruction.operands[slot.instruction.opcode->find_operand("init").value()] != 0 ||
         std::ranges::count(footprint, Space::L0C, &isa::Access::space) == 1);
    Stretches units;
    for (const isa::Access& access : footprint) {
      all.push_back({id_, pipe, access.space, access.kind,
                     is_interlocked && access.space == Space::L0C,
                     stretches_of(access, slot.instruction.control)});
      started_[index_of(pipe)].set(all.size() - 1);
      if (uses_units && access.space == Space::L0C) units = all.back().bytes;
    }
    for (const Flip& flip : flips_) {
      if (flip.pipe != pipe && share_a_byte(flip.units, units)) follows |= flip.follows;
    }
    for (size_t own = earlier; own < all.size(); ++own) {
      for (size_t other = 0; other < earlier && !judge_.found_race_; ++other) {
        judge_.found_race_ = !follows[other] && all[other].conflicts_with(all[own]);
      }
    }
    if (uses_units && footprint.work.unit_flag == isa::UnitFlag::WaitAndFlip) {
      flips_.push_back({pipe, units, all_before(pipe)});
    }
  }

  void on_control(const cores::Slot& slot, Pipe pipe) override {
    AccessSet& follows = start(slot, pipe);
    const auto& operands = slot.instruction.operands;
    switch (slot.instruction.opcode->action) {
      case isa::Action::SetFlag:
        return flags_[{operands[0], operands[1], operands[2]}].push_back(all_before(pipe));
      case isa::Action::WaitFlag:
        follows |= take(flags_[{operands[0], operands[1], operands[2]}]);
        return;
      case isa::Action::SignalCores:
        return sent[operands[1]].push_back(all_before(pipe));
      case isa::Action::WaitCores:
        follows |= take(received[operands[0]]);
        return;
      case isa::Action::Barrier:
        for (size_t other = 0; other < kPipeCount; ++other) {
          if (pipe == Pipe::S || other == index_of(pipe)) follows |= all_before(Pipe(other));
        }
        return;
      default:
        return;
    }
  }

  static AccessSet take(std::deque<AccessSet>& queue) {
    const AccessSet first = queue.at(0);
    queue.pop_front();
    return first;
  }

  std::map<int64_t, std::deque<AccessSet>> sent;
  std::map<int64_t, std::deque<AccessSet>> received;

 private:
  struct Flip {
    Pipe pipe;
    Stretches units;
    AccessSet follows;
  };

  AccessSet& start(const cores::Slot& slot, Pipe pipe) {
    if (pipe != Pipe::S) follows_[index_of(pipe)] |= at_dispatch_.at(&slot);
    return follows_[index_of(pipe)];
  }
  AccessSet all_before(Pipe pipe) const {
    return follows_[index_of(pipe)] | started_[index_of(pipe)];
  }

  SlowRaceJudge& judge_;
  int id_;
  std::array<AccessSet, kPipeCount> follows_;
  std::array<AccessSet, kPipeCount> started_;
  std::map<const cores::Slot*, AccessSet> at_dispatch_;
  std::map<std::array<int64_t, 3>, std::deque<AccessSet>> flags_;
  std::vector<Flip> flips_;
};

SlowRaceJudge::SlowRaceJudge() = default;
SlowRaceJudge::~SlowRaceJudge() = default;

cores::CoreObserver& SlowRaceJudge::on_block(cores::Context& core) {
  return *(cores_[core.id] = std::make_unique<Core>(*this, core.id));
}

void SlowRaceJudge::on_meeting(isa::CrossCoreMessage message, cores::CoreRange senders,
                               cores::CoreRange receivers) {
  AccessSet all;
  for (int id = senders.first; senders.holds(id); ++id) {
    all |= Core::take(cores_.at(id)->sent[message.encoded()]);
  }
  for (int id = receivers.first; receivers.holds(id); ++id) {
    cores_.at(id)->received[message.flag].push_back(all);
  }
}

}  // namespace aicsim::host
