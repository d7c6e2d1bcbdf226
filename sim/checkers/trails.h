// Most blocks of a launch use their buffers in just the same way, and so have the same races. Each
// pipe's sequence of uses is kept once, in a tree that all blocks walk. Where a block's pipes end
// up in it then identifies all that the block did, whatever its timing was.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "sim/checkers/buffer_use.h"

namespace aicsim::sim {

class Trails {
 public:
  using Step = uint32_t;
  using Position = std::array<Step, kPipeCount>;  // each pipe's last step
  static constexpr Step kStart = 0;

  // The step after `from` that makes this use. None if it is new and there is no room for it.
  std::optional<Step> follow(Step from, const BufferUse& use);
  BufferUse use_at(Step step) const;

  bool is_free_of_races(const Position& end) const { return clean_.contains(end); }
  void mark_free_of_races(const Position& end) { clean_.insert(end); }

 private:
  static constexpr Step kNone = kStart;

  struct Node {
    Clock known;
    Toucher toucher;
    Step first_child = kNone;
    Step next_sibling = kNone;
    uint32_t count = 0;
    uint32_t first_region = 0;
    std::array<BufferUse::Part, isa::Footprint::kMostAccesses> parts{};
  };

  Step add(const BufferUse& use);
  bool matches(const Node& node, const BufferUse& use) const;

  std::vector<Node> nodes_{1};
  std::vector<Region> regions_;
  std::set<Position> clean_;
};

}  // namespace aicsim::sim
