#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "isa/instruction.h"

namespace aicsim::cores {

// An instruction from its decoding to its effect. It is never copied. A flag or a barrier touches
// only the first of its lines in the host's cache.
struct alignas(64) Slot {
  Cycle dispatched = 0;
  Cycle start = 0;
  std::byte* global = nullptr;  // where a transfer's GM access begins
  isa::Instruction instruction;
};

// Hands out the slot that was freed last, which is the likeliest to be in the host's cache.
class SlotPool {
 public:
  Slot* take() {
    if (free_count_ == 0) [[unlikely]] {
      return add();
    }
    return free_[--free_count_];
  }

  void give_back(Slot* slot) { free_[free_count_++] = slot; }

  void take_all_back() {
    free_count_ = 0;
    for (Slot& slot : slots_) give_back(&slot);
  }

 private:
  [[gnu::noinline]] Slot* add() {
    free_.push_back(nullptr);
    return &slots_.emplace_back();
  }

  size_t free_count_ = 0;
  std::vector<Slot*> free_;  // has room for them all
  std::deque<Slot> slots_;
};

}  // namespace aicsim::cores
