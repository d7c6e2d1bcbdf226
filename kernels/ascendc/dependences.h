// What the vendor's compiler synchronises by itself on a vector core: pipe V against itself, and
// the scalar unit against V, MTE2 and MTE3. It does so by static analysis, and this by the
// addresses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/machine.h"

namespace aicsim::ascendc {

// Bytes of UB or GM, whose addresses are above all of UB's.
struct Touch {
  uint64_t first;
  uint64_t end;
  bool writes;
  int32_t epoch;
};

// Follows a block's instructions in program order.
class Dependences {
 public:
  static constexpr std::array kPipes{Pipe::S, Pipe::V, Pipe::MTE2, Pipe::MTE3};
  static constexpr size_t kIds = 8;  // of flags

  static bool follows(Pipe pipe) { return slot_of(pipe) != kCount; }

  bool has_scalar_accesses() const { return !histories_[kScalarSlot].touches.empty(); }
  // Whether `pipe` would touch what `earlier` has, with nothing yet to order them.
  bool conflicts(Pipe earlier, Pipe pipe, std::span<const Touch> touches) const {
    const std::vector<Touch>& history = histories_[slot_of(earlier)].touches;
    if (history.empty()) return false;
    const int32_t complete = known_by(pipe)[slot_of(earlier)];
    return history.back().epoch > complete && meets(history, complete, touches);
  }
  void note_access(Pipe pipe, std::span<const Touch> touches);
  void note_set(Pipe from, Pipe to, int64_t id) {
    if (!follows(from) || !follows(to)) return;
    const Clock own = lane_of(from) & end_epoch();
    flag_of(from, to, id) = later(known_by(from), own);
  }
  void note_wait(Pipe from, Pipe to, int64_t id) {
    if (!follows(from) || !follows(to)) return;
    Clock news = flag_of(from, to, id);
    // The scalar unit's own accesses reach another pipe only by a flag to that pipe.
    if (to == Pipe::S) news &= ~lane_of(Pipe::S);
    clocks_[slot_of(to)] = later(clocks_[slot_of(to)], news);
  }
  void note_barrier(Pipe pipe);
  void forget();

 private:
  static constexpr size_t kCount = kPipes.size();
  static constexpr size_t kScalarSlot = 0;
  // For each pipe, the last epoch whose accesses are complete. Every set and barrier ends an epoch.
  using Clock [[gnu::vector_size(kCount * sizeof(int32_t))]] = int32_t;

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
  static Clock later(Clock a, Clock b) { return a > b ? a : b; }
  static Clock lane_of(Pipe pipe) {
    return Clock{0, 1, 2, 3} == static_cast<int32_t>(slot_of(pipe));
  }
  // What the scalar unit has waited for also precedes all that it dispatches later.
  Clock known_by(Pipe pipe) const { return later(clocks_[slot_of(pipe)], clocks_[kScalarSlot]); }
  int32_t end_epoch() {
    if (epoch_ == INT32_MAX) [[unlikely]] {
      start_over();
    }
    return epoch_++;
  }
  void start_over();
  static bool meets(const std::vector<Touch>& history, int32_t complete,
                    std::span<const Touch> touches);
  void shorten(size_t pipe);

  int32_t epoch_ = 1;
  std::array<History, kCount> histories_;
  // NOLINTBEGIN(modernize-avoid-c-arrays): a template argument may lose its vector attribute
  Clock clocks_[kCount]{};
  Clock flags_[kCount * kCount * kIds]{};
  // NOLINTEND(modernize-avoid-c-arrays)
};

}  // namespace aicsim::ascendc
