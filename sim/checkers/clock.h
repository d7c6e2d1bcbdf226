// Vector clocks. A pipe's work is cut into epochs at the flags and barriers that follow it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "isa/machine.h"

namespace aicsim::sim {

using Epoch = int32_t;  // signed, which every host's SIMD can compare

// For each pipe of one core, the last epoch that has certainly completed.
struct alignas(16) Clock {
  // The lane after the pipes' counts what the scalar unit has heard from other cores.
  static constexpr size_t kNews = kPipeCount;

  std::array<Epoch, kPipeCount + 1> lanes{};

  Epoch& operator[](Pipe pipe) { return lanes[index_of(pipe)]; }
  Epoch operator[](Pipe pipe) const { return lanes[index_of(pipe)]; }

  void join(const Clock& other) {
    const Clock copy = other;  // so that the compiler need not fear an alias
    for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = std::max(lanes[i], copy.lanes[i]);
  }
};

// One block on one core. Nothing orders two blocks just because they share a core, since the
// hardware may place them otherwise.
using AgentId = uint32_t;

// What is known to have completed in other agents. It is sparse, because most kernels synchronise
// a few cores or none.
class Knowledge {
 public:
  void learn(AgentId agent, const Clock& clock) {
    const auto at = std::ranges::lower_bound(clocks_, agent, {}, &Entry::first);
    if (at != clocks_.end() && at->first == agent) {
      at->second.join(clock);
    } else {
      clocks_.emplace(at, agent, clock);
    }
  }

  void learn(const Knowledge& other) {
    for (const auto& [agent, clock] : other.clocks_) learn(agent, clock);
  }

  bool empty() const { return clocks_.empty(); }
  // Null if nothing is known of it.
  const Clock* of(AgentId agent) const {
    const auto at = std::ranges::lower_bound(clocks_, agent, {}, &Entry::first);
    return at != clocks_.end() && at->first == agent ? &at->second : nullptr;
  }

 private:
  using Entry = std::pair<AgentId, Clock>;
  std::vector<Entry> clocks_;  // by agent
};

struct Agent {
  int core = 0;
  uint32_t block = 0;
  std::vector<Knowledge> news;  // all that it had heard by each count of Clock::kNews, from 1

  // Null if a pipe with this clock has heard of no other agent.
  const Knowledge* heard_by(const Clock& clock) const {
    const Epoch count = clock.lanes[Clock::kNews];
    return count == 0 ? nullptr : &news[static_cast<size_t>(count) - 1];
  }
};

}  // namespace aicsim::sim
