// What the vendor's compiler synchronises by itself on a vector core: pipe V against itself, and
// the scalar unit against V, MTE2 and MTE3. It does so by static analysis, and this by the
// addresses.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/machine.h"

namespace aicsim::ascendc {

// Bytes of UB or GM, whose addresses are above all of UB's.
struct Touch {
  uint64_t first = 0;
  uint64_t end = 0;
  bool writes = false;
  uint64_t epoch = 0;
};

// Follows a block's instructions in program order.
class Dependences {
 public:
  static constexpr std::array kPipes{Pipe::S, Pipe::V, Pipe::MTE2, Pipe::MTE3};
  static constexpr size_t kIds = 8;  // of flags

  static bool follows(Pipe pipe) { return slot_of(pipe) != kCount; }

  // Whether `pipe` would touch what `earlier` has, with nothing yet to order them.
  bool conflicts(Pipe earlier, Pipe pipe, std::span<const Touch> touches) const {
    const std::vector<Touch>& history = histories_[slot_of(earlier)].touches;
    const uint64_t complete = known(slot_of(pipe), slot_of(earlier));
    return !history.empty() && history.back().epoch > complete && meets(history, complete, touches);
  }
  void note_access(Pipe pipe, std::span<const Touch> touches);
  void note_set(Pipe from, Pipe to, int64_t id) {
    if (!follows(from) || !follows(to)) return;
    Clock& flag = flag_of(from, to, id);
    for (size_t of = 0; of < kCount; ++of) flag[of] = known(slot_of(from), of);
    flag[slot_of(from)] = epoch_++;
  }
  void note_wait(Pipe from, Pipe to, int64_t id) {
    if (!follows(from) || !follows(to)) return;
    const Clock& flag = flag_of(from, to, id);
    Clock& clock = clocks_[slot_of(to)];
    for (size_t of = 0; of < kCount; ++of) clock[of] = std::max(clock[of], flag[of]);
    // The scalar unit's own accesses reach another pipe only by a flag to that pipe.
    clocks_[kScalarSlot][kScalarSlot] = 0;
  }
  void note_barrier(Pipe pipe);
  void forget();

 private:
  static constexpr size_t kCount = kPipes.size();
  static constexpr size_t kScalarSlot = 0;
  // For each pipe, the last epoch whose accesses are complete. Every set and barrier ends an epoch.
  using Clock = std::array<uint64_t, kCount>;

  struct History {
    std::vector<Touch> touches;  // oldest first
    size_t limit = 0;
  };

  static size_t slot_of(Pipe pipe) {
    static constexpr auto kSlots = [] {
      std::array<uint8_t, kPipeCount + 1> slots{};
      slots.fill(kCount);
      for (uint8_t slot = 0; slot < kCount; ++slot) slots[index_of(kPipes[slot])] = slot;
      return slots;
    }();
    return kSlots[index_of(pipe)];
  }
  Clock& flag_of(Pipe from, Pipe to, int64_t id) {
    return flags_[(slot_of(from) * kCount + slot_of(to)) * kIds + static_cast<size_t>(id)];
  }
  // What the scalar unit has waited for also precedes all that it dispatches later.
  uint64_t known(size_t by, size_t of) const {
    return std::max(clocks_[by][of], clocks_[kScalarSlot][of]);
  }
  static bool meets(const std::vector<Touch>& history, uint64_t complete,
                    std::span<const Touch> touches);
  void shorten(size_t pipe);

  uint64_t epoch_ = 1;
  std::array<History, kCount> histories_;
  std::array<Clock, kCount> clocks_{};
  std::array<Clock, kCount * kCount * kIds> flags_{};
};

}  // namespace aicsim::ascendc
