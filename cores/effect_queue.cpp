#include "cores/effect_queue.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace aicsim::cores {

EffectQueue::~EffectQueue() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
  std::allocator<Effect>().deallocate(effects_, kCapacity);
}

void EffectQueue::publish() {
  std::unique_lock lock(mutex_);
  published_ = pushed_;
  // One more for each batch that the others have left waiting.
  add_helpers((published_ - applied_) / kBatch);
  if (!is_in_round_ && published_ - applied_ >= kWorthWaking) changed_.notify_one();
  while (pushed_ - applied_ > kCapacity - kBatch) work_or_wait(lock);
}

void EffectQueue::add_helpers(size_t wanted) {
  if (helpers_.size() >= std::min<size_t>(wanted, most_helpers_)) return;
  try {
    helpers_.emplace_back([this] {
      std::unique_lock lock(mutex_);
      while (!is_closing_) work_or_wait(lock);
    });
  } catch (const std::system_error&) {  // the threads that there are do it all
  }
}

void EffectQueue::drain() {
  std::unique_lock lock(mutex_);
  published_ = pushed_;
  while (applied_ < pushed_) work_or_wait(lock);
  // The ring's first lines are the likeliest to be in the host's cache.
  pushed_ = published_ = applied_ = 0;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void EffectQueue::work_or_wait(std::unique_lock<std::mutex>& lock) {
  if (!is_in_round_ && applied_ < published_) plan_round(lock);
  if (chains_taken_ == chains_) {
    if (!is_closing_) changed_.wait(lock);
    return;
  }
  const size_t chain = chains_taken_++;
  lock.unlock();
  std::exception_ptr failure;
  try {
    round_.apply_chain(chain);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (failure) failure_ = failure;
  if (++chains_done_ < chains_) return;
  applied_ += round_.size();
  is_in_round_ = false;
  chains_ = chains_taken_ = chains_done_ = 0;
  changed_.notify_all();
}

// A round stays within half of the ring, so that the other half can be filled meanwhile.
void EffectQueue::plan_round(std::unique_lock<std::mutex>& lock) {
  constexpr uint64_t kHalf = kCapacity / 2;
  const std::span<const Effect> waiting(effects_ + applied_ % kCapacity,
                                        std::min(published_ - applied_, kHalf - applied_ % kHalf));
  is_in_round_ = true;
  lock.unlock();
  round_.plan(waiting);
  lock.lock();
  chains_ = round_.chain_count();
  if (chains_ > 1) changed_.notify_all();
}

}  // namespace aicsim::cores
