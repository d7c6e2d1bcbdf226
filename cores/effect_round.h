#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cores/effects.h"

namespace aicsim::cores {

// Consecutive effects, parted into chains that may be applied in any order or at once. Cores share
// only GM, so each is a chain unless one touches bytes there that another writes. A chain also
// keeps its core's buffers in the host's cache.
class EffectRound {
 public:
  // Takes at least one from the front of `waiting`.
  void plan(std::span<const Effect> waiting);

  size_t size() const { return effects_.size(); }
  size_t chain_count() const { return firsts_.size(); }
  void apply_chain(size_t chain) const;

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;
  // Cores that meet within this many effects are left in one chain.
  static constexpr size_t kLeastParted = 128;

  void link(bool by_core);

  size_t reach_ = kLeastParted;  // how many the next round may try to part
  std::span<const Effect> effects_;
  std::vector<uint32_t> firsts_;  // by chain
  std::vector<uint32_t> next_;    // by effect
};

}  // namespace aicsim::cores
