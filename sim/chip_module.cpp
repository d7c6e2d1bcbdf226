#include "sim/chip_module.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "isa/support/input_error.h"
#include "isa/support/names.h"

namespace aicsim::sim {
namespace {

int count_cores(const configs::Chip& chip) {
  int count = 0;
  for (const configs::CoreKind& kind : chip.core_kinds) count += kind.count;
  return count;
}

uint64_t count_buffer_bytes(const configs::Chip& chip) {
  uint64_t bytes = 0;
  for (const configs::CoreKind& kind : chip.core_kinds) {
    bytes += static_cast<uint64_t>(kind.count) * cores::Core::storage_bytes(kind);
  }
  return bytes;
}

const configs::CoreKind& kind_named(const configs::Chip& chip, const isa::Kernel& kernel,
                                    std::string_view name) {
  if (const configs::CoreKind* kind = chip.find_core_kind(name)) return *kind;
  std::vector<std::string> kinds;
  for (const configs::CoreKind& kind : chip.core_kinds) kinds.push_back(kind.name);
  throw InputError(fmt::format("kernel '{}' runs on '{}' cores, and chip '{}' has none; {}",
                               kernel.name(), name, chip.name, suggest(name, kinds)));
}

int first_core_of(const configs::Chip& chip, const configs::CoreKind& kind) {
  int first = 0;
  for (const configs::CoreKind* earlier = chip.core_kinds.data(); earlier != &kind; ++earlier) {
    first += earlier->count;
  }
  return first;
}

cores::Crew crew_for(const configs::Chip& chip, const isa::Kernel& kernel) {
  const configs::CoreKind& kind = kind_named(chip, kernel, kernel.core_kind());
  cores::Crew crew{.groups = kind.count, .first_leader = first_core_of(chip, kind)};
  if (kernel.partner_kind().empty()) return crew;

  const configs::CoreKind& partner = kind_named(chip, kernel, kernel.partner_kind());
  crew.first_partner = first_core_of(chip, partner);
  crew.partners = kernel.has_single_partner() ? 1 : partner.cross_core.group_size;
  crew.groups = std::min(kind.count, partner.count / crew.partners);
  if (&partner == &kind || crew.groups == 0) {
    throw InputError(fmt::format(
        "kernel '{}' is mixed, and chip '{}' has no group of a {} core and separate {} cores",
        kernel.name(), chip.name, kernel.core_kind(), kernel.partner_kind()));
  }
  return crew;
}

}  // namespace

ChipModule::ChipModule(const sc_core::sc_module_name& name, configs::Chip description,
                       Cycle quantum, Memory behind_l2)
    : sc_module(name),
      description_(std::move(description)),
      quantum_(quantum),
      clock_(description_.mhz),
      global_memory_(static_cast<uint64_t>(description_.hbm.bytes)),
      l2_("l2", description_.l2, description_.hbm.page_bytes, clock_, traffic_),
      buffers_(count_buffer_bytes(description_)),
      sequencer_(count_cores(description_) + 1) {
  if (behind_l2 == Memory::OwnHbm) {
    l2_.memory.bind(hbm_.emplace("hbm", description_.hbm, clock_, global_memory_).socket);
  }
  std::byte* storage = buffers_.data();
  for (const configs::CoreKind& kind : description_.core_kinds) add_cores(kind, storage);

  using SC_CURRENT_USER_MODULE = ChipModule;
  SC_METHOD(run);
  sensitive << wake_;
  dont_initialize();
}

void ChipModule::add_cores(const configs::CoreKind& kind, std::byte*& storage) {
  vector_costs_.push_back(std::make_unique<cores::VectorCosts>(kind));
  repertoires_.push_back(std::make_unique<cores::Repertoire>(kind));
  for (int i = 0; i < kind.count; ++i) {
    const auto id = static_cast<int>(cores_.size());
    ports_.push_back(
        std::make_unique<memory::SocketPort>(fmt::format("core_{}", id).c_str(), clock_));
    ports_.back()->socket.bind(l2_.cores);
    const cores::Wiring wiring{
        description_, kind,        *ports_.back(),        global_memory_,      traffic_,
        sequencer_,   cross_core_, *vector_costs_.back(), *repertoires_.back()};
    cores_.push_back(std::make_unique<cores::Core>(id, wiring, storage));
    storage += cores::Core::storage_bytes(kind);
  }
}

ChipModule::Running* ChipModule::user_of(int core) {
  for (Running& running : running_) {
    if (running.scheduler->uses(core)) return &running;
  }
  return nullptr;
}

// The first run of free groups that is long enough.
std::optional<cores::Crew> ChipModule::find_free(cores::Crew all, uint32_t blocks) {
  const auto needed = static_cast<int>(std::min<int64_t>(all.groups, blocks));
  for (int group = 0, first = 0; group < all.groups; ++group) {
    for (int member = 0; member < all.group_size(); ++member) {
      if (user_of(all.core_of(group, member)) != nullptr) first = group + 1;
    }
    if (group + 1 - first < needed) continue;
    return cores::Crew{needed, all.first_leader + first, all.first_partner + first * all.partners,
                       all.partners};
  }
  return std::nullopt;
}

void ChipModule::switch_to(Running* next) {
  if (next == current_) return;
  if (current_ != nullptr) current_->scheduler->settle();
  for (Running* running : {current_, next}) {
    if (running == nullptr) continue;
    std::swap(traffic_, running->traffic);
    std::swap(cross_core_, running->cross_core);
  }
  current_ = next;
}

bool ChipModule::submit(const Launch& launch) {
  if (launch.kernel == nullptr) throw std::invalid_argument("a launch needs a kernel");
  const isa::Kernel& kernel = *launch.kernel;
  if (launch.blocks == 0) {
    throw InputError(fmt::format("kernel '{}' needs at least one block", kernel.name()));
  }
  const std::optional<cores::Crew> crew = find_free(crew_for(description_, kernel), launch.blocks);
  if (!crew) return false;
  if (running_.empty()) {
    l2_.drop_backlog();
    if (hbm_) hbm_->drop_backlog();
  }
  Running& running = running_.emplace_back();
  running.launch = &launch;
  switch_to(&running);
  running.scheduler = std::make_unique<TaskScheduler>(
      launch,
      TaskScheduler::Resources{description_.launch, cores_, *crew, sequencer_, cross_core_,
                               traffic_, std::min(clock_.last_cycle(), cores::kNever / 2)},
      now());
  return true;
}

void ChipModule::resume(std::optional<Cycle> until) {
  pause_at_ = std::max(now(), until.value_or(running_.empty() ? 0 : cores::kNever));
  // A turn that belongs to no core keeps them all from sharing anything after the pause.
  sequencer_.place(static_cast<int>(cores_.size()), pause_at_);
  wake_.notify(clock_.delay_to(now()));
}

Cycle ChipModule::run_turns(Cycle until) {
  for (Running& running : running_) running.scheduler->start_cores();
  for (;;) {
    const cores::Sequencer::Turn turn = sequencer_.first();
    const bool is_deadlock = turn.cycle == cores::kNever;
    if (turn.cycle >= until && !is_deadlock) return turn.cycle;
    switch_to(is_deadlock ? &running_.front() : user_of(turn.core));
    TaskScheduler& scheduler = *current_->scheduler;
    scheduler.run(until);
    if (scheduler.ended()) return scheduler.now();
  }
}

void ChipModule::run() {
  try {
    const Cycle next = std::max(now(), run_turns(std::min(now() + quantum_, pause_at_)));
    const bool pauses = next >= pause_at_ || (current_ != nullptr && current_->scheduler->ended());
    if (pauses && current_ != nullptr) current_->scheduler->settle();
    (pauses ? paused_ : wake_).notify(clock_.delay_to(next));
  } catch (...) {
    exception_ = std::current_exception();
    paused_.notify(sc_core::SC_ZERO_TIME);
  }
}

std::optional<Device::Ended> ChipModule::take_ended() {
  if (exception_) {
    abandon();
    std::rethrow_exception(std::exchange(exception_, nullptr));
  }
  if (current_ == nullptr || !current_->scheduler->ended()) return std::nullopt;
  Device::Ended ended{current_->launch, current_->scheduler->take_result()};
  const Running* gone = std::exchange(current_, nullptr);
  running_.remove_if([&](const Running& running) { return &running == gone; });
  return ended;
}

void ChipModule::abandon() {
  current_ = nullptr;
  running_.clear();
}

}  // namespace aicsim::sim
