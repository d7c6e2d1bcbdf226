#include "cores/effects.h"

#include <algorithm>
#include <utility>

namespace aicsim::cores {
namespace {

constexpr uint64_t kPatience = 256;
constexpr size_t kEffectsInBatch = 128;
constexpr size_t kMostBatches = 16;

}  // namespace

Effects::Effects(bool may_use_thread)
    : patience_(may_use_thread && std::thread::hardware_concurrency() > 1 ? kPatience
                                                                          : UINT64_MAX) {}

Effects::~Effects() {
  if (!worker_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  worker_.join();
}

void Effects::fill_with_nan(const isa::CoreState& state) {
  for (const std::span buffer : state.buffers) std::ranges::fill(buffer, std::byte{0xFF});
}

void Effects::poison(isa::CoreState& state) {
  // It takes as long as many instructions.
  if (patience_ == kPatience) streak_ = std::max(streak_, patience_);
  apply({}, {&state});
}

void Effects::defer(const isa::Instruction& instruction, const Target& target) {
  open_.push_back({target, instruction});
  if (open_.size() < kEffectsInBatch) return;
  if (!worker_.joinable()) worker_ = std::thread([this] { work(); });
  {
    std::unique_lock lock(mutex_);
    if (queued_.size() == kMostBatches) {
      changed_.wait(lock, [&] { return queued_.size() <= kMostBatches / 2; });
    }
    queued_.push_back(std::exchange(open_, {}));
    if (!spare_.empty()) {
      open_ = std::move(spare_.back());
      spare_.pop_back();
    }
  }
  changed_.notify_all();
  open_.reserve(kEffectsInBatch);
}

void Effects::drain() {
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return queued_.empty(); });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }
  for (const Effect& effect : open_) perform(effect.instruction, effect.target);
  open_.clear();
}

void Effects::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return is_closing_ || !queued_.empty(); });
    if (is_closing_) return;
    Batch& batch = queued_.front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      for (const Effect& effect : batch) perform(effect.instruction, effect.target);
    } catch (...) {
      failure = std::current_exception();
    }
    batch.clear();
    lock.lock();
    if (failure) failure_ = failure;
    spare_.push_back(std::move(batch));
    queued_.pop_front();
    if (queued_.empty() || queued_.size() == kMostBatches / 2) changed_.notify_all();
  }
}

}  // namespace aicsim::cores
