#include "cores/cross_core_flags.h"

#include <fmt/format.h>

#include <algorithm>

namespace aicsim::cores {
namespace {

constexpr int64_t kJoinAllBlocks = 0;
constexpr int64_t kJoinGroup = 1;
constexpr int64_t kJoinKinds = 2;

[[noreturn]] void refuse_signal(const std::string& cause) {
  throw isa::Fault(isa::Fault::Kind::Illegal, cause);
}

}  // namespace

void CrossCoreFlags::reset(const Crew& crew) {
  crew_ = crew;
  counters_.clear();
  meetings_.clear();
}

void CrossCoreFlags::check_id(int64_t id, const configs::CoreKind& kind) {
  const int ids = kind.cross_core.flag_ids;
  if (ids == 0) refuse_signal(fmt::format("a {} core has no cross-core flags", kind.name));
  if (id < 0 || id >= ids) {
    refuse_signal(
        fmt::format("a {} core has the cross-core flags 0 to {}, not {}", kind.name, ids - 1, id));
  }
}

void CrossCoreFlags::check_signal(const isa::Instruction& signal,
                                  const configs::CoreKind& kind) const {
  const auto [mode, id] = isa::CrossCoreMessage::of(signal);
  check_id(id, kind);
  if ((signal.operands[1] & 1) == 0) {
    refuse_signal("bit 0 of the message must be set: it is 1 | mode << 4 | id << 8");
  }
  if (mode > kJoinGroup && crew_.partners == 0) {
    refuse_signal(fmt::format("a launch on one kind of core has the modes 0 and 1, not {}", mode));
  }
  if (mode > kJoinKinds) refuse_signal(fmt::format("the modes are 0 to 2, not {}", mode));
  if (mode == kJoinGroup && !kind.has(Pipe::V)) {
    refuse_signal(
        "mode 1 joins the vector cores of a group; mode 2 reaches them from its cube core");
  }
}

CoreRange CrossCoreFlags::peers_of(int core) const {
  return crew_.is_partner(core) ? CoreRange{crew_.first_partner, crew_.groups * crew_.partners}
                                : CoreRange{crew_.first_leader, crew_.groups};
}

void CrossCoreFlags::signal(Context& core, const isa::Instruction& signal, Cycle now) {
  const auto [mode, id] = isa::CrossCoreMessage::of(signal);
  const bool is_partner = crew_.is_partner(core.id);
  const int per_block = is_partner ? crew_.partners : 1;
  const CoreRange peers = peers_of(core.id);
  const int size = mode == kJoinAllBlocks ? peers.count
                   : mode == kJoinGroup   ? core.kind.cross_core.group_size
                                          : per_block;
  const int first = peers.first + (core.id - peers.first) / size * size;

  Meeting& meeting = meetings_[{id, mode, first}];
  meeting.signals.resize(static_cast<size_t>(size));
  meeting.needed = mode == kJoinAllBlocks ? core.task->blocks * static_cast<uint32_t>(per_block)
                                          : static_cast<uint32_t>(size);
  meeting.released = {first, size};
  if (mode == kJoinKinds) {
    const int group = crew_.group_of(core.id);
    meeting.released = is_partner ? CoreRange{crew_.core_of(group, 0), 1}
                                  : CoreRange{crew_.core_of(group, 1), crew_.partners};
  }
  if (meeting.signals[static_cast<size_t>(core.id - first)]++ == 0) ++meeting.present;
  if (meeting.present < meeting.needed) return;

  for (uint32_t& signals : meeting.signals) {
    if (--signals == 0) --meeting.present;
  }
  if (LaunchObserver* observer = core.task->observer) {
    observer->on_meeting({mode, id}, {first, size}, meeting.released);
  }
  for (int member = 0; member < meeting.released.count; ++member) {
    count_up(core, meeting.released.first + member, id, now);
  }
}

void CrossCoreFlags::count_up(Context& signaller, int core, int64_t id, Cycle now) {
  const configs::CrossCoreDescription& description = signaller.kind.cross_core;
  Counter& counter = counters_[{core, id}];
  if (counter.arrivals.size() >= static_cast<size_t>(description.max_count)) {
    signaller.report("flag", traces::Severity::Error, now, [&] {
      return fmt::format("cross-core flag {} of core {} overflows: it counts to {}", id, core,
                         description.max_count);
    });
    return;
  }
  const Cycle arrival = now + description.latency;
  counter.arrivals.push(arrival);
  if (counter.waiter != nullptr) {
    counter.waiter->agenda.set(counter.waiter->agenda.scalar(), arrival);
    signaller.sequencer.bring_forward(core, arrival);
    counter.waiter = nullptr;
  }
}

Cycle CrossCoreFlags::take(Context& core, int64_t id) {
  Counter& counter = counters_[{core.id, id}];
  if (counter.arrivals.empty()) {
    counter.waiter = &core;
    return kNever;
  }
  const Cycle arrival = counter.arrivals.front();
  counter.arrivals.pop();
  return arrival;
}

std::string CrossCoreFlags::explain_wait(const Context& core, int64_t id) const {
  for (const auto& [key, meeting] : meetings_) {
    const auto [meeting_id, mode, first] = key;
    if (meeting_id != id || meeting.present == 0 || !meeting.released.holds(core.id)) continue;
    if (meeting.needed > meeting.signals.size()) {
      return fmt::format(
          "waits for all {} blocks, but only {} can run at once: mode 0 cannot work with more "
          "blocks than cores",
          core.task->blocks, crew_.groups);
    }
    const auto absent = std::ranges::find(meeting.signals, 0U) - meeting.signals.begin() + first;
    return fmt::format(
        "waits for core {}{}: {} of the {} cores that mode {} joins have signalled", absent,
        peers_of(first).holds(static_cast<int>(absent)) ? "" : ", which has no block",
        meeting.present, meeting.needed, mode);
  }
  return fmt::format("waits for cross-core flag {}, which no core has signalled", id);
}

}  // namespace aicsim::cores
