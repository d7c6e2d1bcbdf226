#include "cores/effects.h"

#include <algorithm>

#include "cores/effect_queue.h"
#include "isa/support/parallel.h"

namespace aicsim::cores {
namespace {

constexpr uint64_t kPatience = 256;

unsigned count_helpers() { return static_cast<unsigned>(parallel_threads()) - 1; }

uint64_t fill_with_nan(const isa::Instruction& /*none*/, isa::CoreState& state) {
  for (const std::span buffer : state.buffers) std::ranges::fill(buffer, std::byte{0xFF});
  return 0;
}

uint64_t clear_results(const isa::Instruction& /*none*/, isa::CoreState& state) {
  state.vector = {};
  return 0;
}

}  // namespace

Effects::Effects(bool may_use_threads)
    : patience_(may_use_threads && count_helpers() > 0 ? kPatience : UINT64_MAX) {}

Effects::~Effects() = default;

void Effects::poison(int core, isa::CoreState& state) {
  // It takes as long as many instructions.
  if (patience_ == kPatience) streak_ = std::max(streak_, patience_);
  apply({}, {core, &state, fill_with_nan});
}

void Effects::clear_vector_registers(int core, isa::CoreState& state) {
  if (state.block_addresses != isa::BlockAddresses{}) {
    settle();
    state.block_addresses = {};
  }
  apply({}, {core, &state, clear_results});
}

void Effects::defer(const isa::Instruction& instruction, const Effect::Target& target) {
  if (!queue_) queue_ = std::make_unique<EffectQueue>(count_helpers());
  queue_->push(target, instruction);
}

void Effects::drain() {
  if (queue_) queue_->drain();
}

}  // namespace aicsim::cores
