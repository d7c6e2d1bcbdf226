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
  crew.partners = partner.cross_core.group_size;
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
                       Cycle quantum)
    : sc_module(name),
      description_(std::move(description)),
      quantum_(quantum),
      clock_(description_.mhz),
      global_memory_(static_cast<uint64_t>(description_.hbm.bytes)),
      hbm_("hbm", description_.hbm, clock_, global_memory_),
      l2_("l2", description_.l2, description_.hbm.page_bytes, clock_, traffic_),
      buffers_(count_buffer_bytes(description_)),
      sequencer_(count_cores(description_)) {
  l2_.memory.bind(hbm_.socket);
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

void ChipModule::submit(const Launch& launch) {
  if (launch.kernel == nullptr) throw std::invalid_argument("a launch needs a kernel");
  if (scheduler_) throw std::logic_error("the chip runs one launch at a time");
  const isa::Kernel& kernel = *launch.kernel;
  if (launch.blocks == 0) {
    throw InputError(fmt::format("kernel '{}' needs at least one block", kernel.name()));
  }
  const cores::Crew crew = crew_for(description_, kernel);
  traffic_ = {};
  l2_.drop_backlog();
  hbm_.drop_backlog();
  const Cycle now = clock_.cycle_after(sc_core::SC_ZERO_TIME);
  scheduler_.emplace(
      launch,
      TaskScheduler::Resources{description_.launch, cores_, crew, sequencer_, cross_core_, traffic_,
                               std::min(clock_.last_cycle(), cores::kNever / 2)},
      now);
  wake_.notify(clock_.delay_to(now));
}

void ChipModule::run() {
  const Cycle now = clock_.cycle_after(sc_core::SC_ZERO_TIME);
  try {
    const Cycle next = std::max(now, scheduler_->run(now + quantum_));
    (scheduler_->ended() ? launch_ended_ : wake_).notify(clock_.delay_to(next));
  } catch (...) {
    exception_ = std::current_exception();
    launch_ended_.notify(sc_core::SC_ZERO_TIME);
  }
}

LaunchResult ChipModule::take_result() {
  if (exception_) {
    scheduler_.reset();
    std::rethrow_exception(std::exchange(exception_, nullptr));
  }
  LaunchResult result = scheduler_.value().take_result();
  scheduler_.reset();
  return result;
}

}  // namespace aicsim::sim
