#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "isa/instruction.h"
#include "traces/record.h"

namespace aicsim::cores {

// An instruction from its decoding to its completion. It is never copied.
struct alignas(64) Slot {
  Slot* next = nullptr;  // among the free
  Cycle dispatched = 0;
  Cycle start = 0;
  std::byte* global = nullptr;  // where a transfer's GM access begins
  // Only for the record.
  Cycle end = 0;
  uint64_t detail = 0;    // a flag's serial, or the bytes moved
  traces::Delays delays;  // of work; stale for any other instruction
  // Last, as most instructions never touch its end.
  isa::Instruction instruction;
};

// Hands out the slot that was freed last, which is the likeliest to be in the host's cache.
class SlotPool {
 public:
  Slot* take() {
    if (free_ == nullptr) return &slots_.emplace_back();
    Slot* slot = free_;
    free_ = slot->next;
    return slot;
  }

  void give_back(Slot* slot) {
    slot->next = free_;
    free_ = slot;
  }

  void take_all_back() {
    free_ = nullptr;
    for (Slot& slot : slots_) give_back(&slot);
  }

 private:
  Slot* free_ = nullptr;
  std::deque<Slot> slots_;
};

}  // namespace aicsim::cores
