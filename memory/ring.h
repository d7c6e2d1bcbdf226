#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace aicsim::memory {

// A first-in first-out queue that allocates only when it outgrows itself, unlike std::deque, and
// needs no capacity beforehand, unlike boost::circular_buffer.
template <typename T>
class Ring {
 public:
  bool empty() const { return head_ == tail_; }
  size_t size() const { return tail_ - head_; }
  const T& front() const { return items_[head_ & mask_]; }

  // Counted from the front. Past the back it is some item that has been in the ring, or T{}.
  const T& peek(size_t index) const { return items_[(head_ + index) & mask_]; }

  void push(const T& item) { push_stale() = item; }
  // The new item has whatever was in its place.
  T& push_stale() {
    if (size() > mask_) grow();
    return items_[tail_++ & mask_];
  }
  void pop() { ++head_; }
  // Empties it so that the next item goes where the first did, which is likely in the host's cache.
  void rewind() { head_ = tail_ = 0; }
  void clear() { head_ = tail_; }

 private:
  [[gnu::noinline]] void grow() {
    std::rotate(items_.begin(), items_.begin() + static_cast<ptrdiff_t>(head_ & mask_),
                items_.end());
    head_ = 0;
    tail_ = items_.size();
    items_.resize(2 * items_.size());
    mask_ = items_.size() - 1;
  }

  std::vector<T> items_ = std::vector<T>(4);
  size_t mask_ = 3;
  size_t head_ = 0;
  size_t tail_ = 0;
};

}  // namespace aicsim::memory
