#include "sim/checkers/core_checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cores/access_check.h"
#include "cores/context.h"

namespace aicsim::sim {
namespace {

using isa::AccessKind;
using isa::Action;

// Atomic stores commute if their operation is the same.
uint8_t atomic_interlock(const isa::Instruction& instruction) {
  return static_cast<uint8_t>(
      1U << (instruction.control.ctrl >> isa::kCtrlAtomicOperationShift & 3));
}

bool has_unit_flag(const isa::Opcode& opcode, const isa::Footprint& footprint) {
  return (opcode.action == Action::Matrix ||
          (opcode.pipe == Pipe::FIX && footprint.accesses[1].space == Space::L0C)) &&
         footprint.work.unit_flag != isa::UnitFlag::Ignore;
}

}  // namespace

CoreChecker::CoreChecker(cores::Context& core, const Common& common)
    : core_(core),
      common_(common),
      buffers_(core, order_, common.trails, common.audit != nullptr) {}

void CoreChecker::begin_block() {
  buffers_.end_block();
  agent_ = static_cast<AgentId>(common_.agents.size());
  common_.agents.push_back({core_.id, core_.block});
  order_.reset();
  buffers_.begin_block(common_.agents.back());
  last_load_ = {};
  traffic_.clear();
}

void CoreChecker::on_dispatch(const cores::Slot& slot, Pipe pipe) {
  if (slot.instruction.opcode->action == Action::SignalCores) {
    order_.hear(order_.final_clock(Pipe::S));  // scalar stores before a signal have been made
  }
  order_.dispatch(slot, pipe);
}

void CoreChecker::on_access(const cores::Slot& slot, Pipe pipe, const isa::Footprint& footprint,
                            const memory::Allocation* tensor) {
  const isa::Opcode& opcode = *slot.instruction.opcode;
  order_.start(slot, pipe);
  if (opcode.uses_vector_results || opcode.indirect_footprint != nullptr) order_.rely_on_all(pipe);
  if (footprint.count == 0) return;

  ByteRange units;
  if (has_unit_flag(opcode, footprint)) {
    const isa::Access& results = cores::access_in(footprint, Space::L0C);
    units = {results.base, results.base + results.extent};
    order_.await_units(pipe, units);
  }
  const Toucher toucher{
      .opcode = &opcode,
      .pc = slot.instruction.pc,
      .epoch = order_.touch(pipe),
      .pipe = pipe,
      .dispatched = static_cast<uint32_t>(pipe == Pipe::S ? slot.start : slot.dispatched - 1)};
  buffers_.add(slot, toucher, footprint);
  if (tensor != nullptr) {
    log_global(slot, toucher, cores::access_in(footprint, Space::GM), *tensor);
  }
  if (opcode.action == Action::Load || opcode.action == Action::LoadUncached) {
    look_at_last_load();
  }
  if (units.end != 0 && footprint.work.unit_flag == isa::UnitFlag::WaitAndFlip) {
    order_.flip_units(pipe, units);
  }
}

void CoreChecker::log_global(const cores::Slot& slot, Toucher toucher, const isa::Access& access,
                             const memory::Allocation& tensor) {
  const bool loads = access.kind == AccessKind::Read;
  if (std::ranges::find(common_.constant_tensors, tensor.address) !=
      common_.constant_tensors.end()) {
    last_load_ = {};
    if (loads) return;
    core_.report("out_of_bounds", traces::Severity::Error, slot.start,
                 [&] { return fmt::format("it writes to the input '{}'", tensor.name); });
  }
  toucher.kind = access.kind;
  if (access.kind == AccessKind::Atomic) toucher.interlocks = atomic_interlock(slot.instruction);
  const Region region = Region::of(access, slot.instruction);
  if (common_.audit != nullptr) audit_global(toucher, {region.base, region.end}, tensor);
  if (loads) {
    note_load(slot.instruction, region, tensor);
  } else {
    last_load_ = {};
  }
  const bool is_cached = toucher.opcode->action == Action::Store;
  const auto line_bytes = static_cast<uint32_t>(is_cached ? core_.kind.data_cache.line_bytes : 0);
  common_.global.add(tensor,
                     {order_.clock(toucher.pipe), region, toucher, agent_, line_bytes, slot.start});
}

void CoreChecker::note_load(const isa::Instruction& load, const Region& region,
                            const memory::Allocation& tensor) {
  const bool repeats = load.pc == last_load_.pc && region.base == last_load_.region.base;
  // A loop over several flags goes back to the first, and cleans the cache so as to see it anew.
  const uint64_t first = load.pc == last_load_.pc ? last_load_.first_base : region.base;
  const bool starts_over =
      load.pc == last_load_.pc && region.base == first && last_load_.is_cleaned;
  if (((repeats || starts_over) && last_load_.is_looked_at) ||
      load.opcode->action == Action::LoadUncached) {
    common_.global.mark_as_poll(load.pc);
  }
  last_load_ = {load.pc, &tensor, region, false, repeats ? last_load_.stores_seen : 0, first};
}

// A core that waits for a value in GM is ordered after whoever stored it.
void CoreChecker::look_at_last_load() {
  if (!std::exchange(last_load_.is_looked_at, true) && common_.global.is_poll(last_load_.pc)) {
    hear(common_.global.news_at(*last_load_.tensor, last_load_.region, last_load_.stores_seen));
  }
}

void CoreChecker::audit_global(const Toucher& toucher, ByteRange bytes,
                               const memory::Allocation& tensor) {
  Traffic* own = nullptr;
  for (Traffic& traffic : traffic_) {
    if (traffic.tensor != &tensor) continue;
    if (order_.is_audited() && traffic.range.first < bytes.end && bytes.first < traffic.range.end &&
        conflict(traffic.latest, toucher)) {
      order_.rely_on(toucher.pipe, traffic.latest.pipe, traffic.latest.epoch);
    }
    if (traffic.latest.pipe == toucher.pipe && traffic.latest.kind == toucher.kind) own = &traffic;
  }
  if (own == nullptr) own = &traffic_.emplace_back(Traffic{&tensor, bytes});
  own->range = {std::min(own->range.first, bytes.first), std::max(own->range.end, bytes.end)};
  own->latest = toucher;
}

// Until a block comes to a flag or barrier that its author wrote, there is nothing to audit.
inline SyncAudit::Site CoreChecker::site_of(const cores::Slot& slot, Pipe pipe) {
  if (common_.audit == nullptr) return SyncAudit::kNoSite;
  if (!order_.is_audited() && common_.audit->is_implied(core_, slot.instruction.pc)) {
    return SyncAudit::kNoSite;
  }
  return audit(slot, pipe);
}

SyncAudit::Site CoreChecker::audit(const cores::Slot& slot, Pipe pipe) {
  if (!order_.is_audited()) {
    buffers_.leave_trail();
    order_.begin_audit(*common_.audit);
  }
  return common_.audit->site_of(core_, {&slot.instruction, pipe});
}

void CoreChecker::warn_of_flag(const cores::Slot& set, Pipe pipe) {
  core_.culprit = {&set.instruction, pipe};
  core_.report("flag", traces::Severity::Warning, set.start, [] {
    return "nothing orders it after the wait_flag that clears this flag, so with other timing the "
           "flag would be set twice; use another id, or a flag in the other direction";
  });
}

void CoreChecker::on_control(const cores::Slot& slot, Pipe pipe) {
  const isa::Instruction& instruction = slot.instruction;
  order_.start(slot, pipe);
  switch (instruction.opcode->action) {
    case Action::SetFlag: {
      const SyncAudit::Site site = site_of(slot, pipe);
      if (order_.is_audited() && !core_.task->lines_up_sets &&
          !order_.is_surely_clear(instruction)) {
        warn_of_flag(slot, pipe);
      }
      return order_.set_flag(instruction, site);
    }
    case Action::WaitFlag:
      return order_.wait_flag(instruction, site_of(slot, pipe));
    case Action::Barrier:
      return order_.barrier(static_cast<Pipe>(instruction.operands[0]), site_of(slot, pipe));
    case Action::CleanCache:
      last_load_.is_cleaned = true;
      return;
    case Action::SignalCores:
      return signal(instruction, pipe);
    case Action::WaitCores: {
      std::deque<Knowledge>& queue = received_[instruction.operands[0]];
      last_load_ = {};
      hear(queue.front());
      return queue.pop_front();
    }
    default:
      if (instruction.opcode->has_result()) order_.rely_on_all(pipe);
  }
}

void CoreChecker::signal(const isa::Instruction& instruction, Pipe pipe) {
  order_.rely_on_all(pipe);
  const Clock clock = order_.final_clock(pipe);
  Knowledge& news = sent_[isa::CrossCoreMessage::of(instruction)].emplace_back();
  if (const Knowledge* heard = common_.agents[agent_].heard_by(clock)) news = *heard;
  news.learn(agent_, clock);
}

Knowledge CoreChecker::take_signal(isa::CrossCoreMessage message) {
  std::deque<Knowledge>& queue = sent_[message];
  Knowledge news = std::move(queue.front());
  queue.pop_front();
  return news;
}

void CoreChecker::deliver(isa::CrossCoreMessage message, const Knowledge& news) {
  received_[message.flag].push_back(news);
}

void CoreChecker::hear(const Knowledge& news) {
  if (news.empty()) return;
  std::vector<Knowledge>& heard = common_.agents[agent_].news;
  Knowledge all = heard.empty() ? Knowledge{} : heard.back();
  all.learn(news);
  const Clock* own = all.of(agent_);
  Clock clock = own ? *own : Clock{};
  heard.push_back(std::move(all));
  clock.lanes[Clock::kNews] = static_cast<Epoch>(heard.size());
  order_.hear(clock);
}

}  // namespace aicsim::sim
