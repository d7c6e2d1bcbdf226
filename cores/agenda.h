#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "cores/sequencer.h"

namespace aicsim::cores {

// When each part of one core next has something to do. Within a cycle, the pipes' completions come
// first, then the scalar unit, then the pipes' issue.
class Agenda {
 public:
  using Event = uint32_t;

  struct Next {
    Cycle cycle;
    Event event;
  };

  // `lanes` is the number of pipes with a queue.
  explicit Agenda(uint32_t lanes) : lanes_(lanes) { clear(); }

  static Event completion_of(uint32_t lane) { return lane; }
  Event scalar() const { return lanes_; }
  Event issue_of(uint32_t lane) const { return lanes_ + 1 + lane; }

  void clear() { keys_.fill(kNever << kEventBits); }
  void set(Event event, Cycle cycle) { keys_[event] = cycle << kEventBits | event; }
  void cancel(Event event) { set(event, kNever); }

  Next next() const {
    uint64_t least = least_of_eight(0);
    if (2 * lanes_ >= 8) least = std::min(least, least_of_eight(8));
    return {least >> kEventBits, static_cast<Event>(least % keys_.size())};
  }

 private:
  static constexpr int kEventBits = 4;

  uint64_t least_of_eight(size_t first) const {
    const auto pair = [&](size_t i) { return std::min(keys_[first + i], keys_[first + i + 1]); };
    return std::min(std::min(pair(0), pair(2)), std::min(pair(4), pair(6)));
  }

  std::array<uint64_t, size_t{1} << kEventBits> keys_;
  uint32_t lanes_;
};

}  // namespace aicsim::cores
