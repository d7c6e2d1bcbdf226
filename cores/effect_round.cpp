#include "cores/effect_round.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "cores/access_check.h"
#include "memory/overlaps.h"

namespace aicsim::cores {
namespace {

struct GlobalUse {
  memory::Region region;
  int core;
  bool is_write;

  bool operator==(const GlobalUse&) const = default;
};

// A chunk stands for the whole of its transfer.
std::vector<GlobalUse> global_uses(std::span<const Effect> effects) {
  std::vector<GlobalUse> uses;
  for (const auto& [target, instruction] : effects) {
    if (target.execute != nullptr) continue;
    isa::Footprint footprint;
    instruction.opcode->footprint(instruction, *target.state, footprint);
    const isa::Access& access = access_in(footprint, Space::GM);
    uses.push_back({memory::Region::of(access, instruction), target.core,
                    access.kind != isa::AccessKind::Read});
  }
  return uses;
}

// Most are of inputs, far from any write.
void drop_distant_reads(std::vector<GlobalUse>& uses) {
  constexpr uint64_t kNearBytes = uint64_t{1} << 20;
  memory::Coverage near_writes;
  for (const GlobalUse& use : uses) {
    if (use.is_write) near_writes.add({use.region.base, use.region.end + kNearBytes});
  }
  std::erase_if(uses, [&](const GlobalUse& use) {
    return !near_writes.meets({use.region.base, use.region.end});
  });
}

bool cores_meet(std::span<const Effect> effects) {
  std::vector<GlobalUse> uses = global_uses(effects);
  drop_distant_reads(uses);
  std::ranges::sort(uses, {}, [](const GlobalUse& use) {
    return std::tuple(use.region.base, use.core, use.is_write);
  });
  uses.erase(std::unique(uses.begin(), uses.end()), uses.end());
  std::vector<memory::SweptRegion> regions;
  regions.reserve(uses.size());
  for (const GlobalUse& use : uses) regions.push_back({&use.region, use.is_write});
  return memory::any_overlap(
      regions, [&](uint32_t one, uint32_t other) { return uses[one].core != uses[other].core; });
}

}  // namespace

void EffectRound::plan(std::span<const Effect> waiting) {
  effects_ = waiting.first(std::min(waiting.size(), reach_));
  bool meet = cores_meet(effects_);
  if (!meet && size() == reach_) reach_ *= 4;
  while (meet && size() > kLeastParted) {
    reach_ = std::max(kLeastParted, size() / 2);
    effects_ = effects_.first(reach_);
    meet = cores_meet(effects_);
  }
  link(!meet);
}

void EffectRound::link(bool by_core) {
  firsts_.clear();
  next_.resize(size());
  for (auto index = static_cast<uint32_t>(size()); index-- > 0;) {
    const auto chain = static_cast<size_t>(by_core ? effects_[index].target.core : 0);
    if (chain >= firsts_.size()) firsts_.resize(chain + 1, kEnd);
    next_[index] = std::exchange(firsts_[chain], index);
  }
  std::erase(firsts_, kEnd);
}

void EffectRound::apply_chain(size_t chain) const {
  for (uint32_t index = firsts_[chain]; index != kEnd; index = next_[index]) {
    const Effect& effect = effects_[index];
    effect.target.apply(effect.instruction);
  }
}

}  // namespace aicsim::cores
