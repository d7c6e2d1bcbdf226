// The accesses to one buffer of one core that a later access could still race with.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "sim/checkers/race.h"

namespace aicsim::sim {

// It stays as small as the kernel's set of tiles: an access replaces those that it makes redundant,
// and a loop that walks through a tile leaves one entry.
class BufferHistory {
 public:
  // A dense access needs only its range.
  struct Touch {
    Toucher toucher;
    uint32_t first;
    uint32_t end;
    const Region* region;  // null if it is dense
  };

  void clear();

  // Calls meet(toucher, region) for each remembered access that conflicts with this one and whose
  // range overlaps it; `region()` gives its bytes. Then forgets those that this one stands for, and
  // may widen it to do so. Call it for an instruction's writes before its reads, and then
  // remember() them all.
  template <typename Meet>
  void confront(Touch& touch, Meet meet);
  void remember(const Touch& touch);

 private:
  static constexpr uint32_t kGroup = 8;
  static constexpr uint32_t kDense = UINT32_MAX;

  // Kept apart from the entries so that a group is compared at once. Unused places are empty.
  struct alignas(64) Ranges {
    std::array<int32_t, kGroup> first;
    std::array<int32_t, kGroup> end;

    // A bit for each that overlaps or adjoins the range.
    uint32_t near(int32_t from, int32_t to) const {
      constexpr std::array<int32_t, kGroup> kBits{1, 2, 4, 8, 16, 32, 64, 128};
      int32_t bits = 0;
      for (uint32_t i = 0; i < kGroup; ++i) {
        bits |= -static_cast<int32_t>(first[i] <= to) & -static_cast<int32_t>(end[i] >= from) &
                kBits[i];
      }
      return static_cast<uint32_t>(bits);
    }
  };
  struct Entry {
    Toucher toucher;
    uint32_t region;  // its index in regions_, or kDense
  };

  // Forgets each entry for which visit(entry, first, end) returns true.
  template <typename Visit>
  void for_each_near(const Touch& touch, Visit visit);
  bool stands_for(const Touch& touch, const Entry& entry, uint32_t first, uint32_t end) const;
  void forget(uint32_t index);

  std::vector<Ranges> ranges_;
  std::vector<Entry> entries_;
  std::vector<Region> regions_;
  std::vector<uint32_t> free_regions_;
};

// Whatever would race with the entry races with the touch too.
inline bool BufferHistory::stands_for(const Touch& touch, const Entry& entry, uint32_t first,
                                      uint32_t end) const {
  const Toucher& own = touch.toucher;
  const bool alike = own.pipe == entry.toucher.pipe && own.kind == entry.toucher.kind &&
                     own.interlocks == entry.toucher.interlocks;
  if (!alike && (own.kind == isa::AccessKind::Read || own.interlocks != 0)) return false;
  if (touch.region == nullptr) return touch.first <= first && end <= touch.end;
  return entry.region != kDense && regions_[entry.region] == *touch.region;
}

// Backwards, since the visitor may forget the entry, which moves the last one to its place.
template <typename Visit>
void BufferHistory::for_each_near(const Touch& touch, Visit visit) {
  const auto first = static_cast<int32_t>(touch.first);
  const auto end = static_cast<int32_t>(touch.end);
  for (auto group = static_cast<uint32_t>((entries_.size() + kGroup - 1) / kGroup); group-- > 0;) {
    const Ranges& ranges = ranges_[group];
    for (uint32_t near = ranges.near(first, end); near != 0;) {
      const auto place = static_cast<uint32_t>(std::bit_width(near) - 1);
      near ^= 1U << place;
      const uint32_t index = group * kGroup + place;
      if (visit(entries_[index], static_cast<uint32_t>(ranges.first[place]),
                static_cast<uint32_t>(ranges.end[place]))) {
        forget(index);
      }
    }
  }
}

template <typename Meet>
void BufferHistory::confront(Touch& touch, Meet meet) {
  const Toucher& own = touch.toucher;
  uint32_t widest_first = touch.first;
  uint32_t widest_end = touch.end;
  bool sees_its_last_walk = false;
  for_each_near(touch, [&](const Entry& entry, uint32_t first, uint32_t end) {
    const Toucher& other = entry.toucher;
    if (first < touch.end && touch.first < end && conflict(own, other)) {
      meet(other, [&] {
        return entry.region == kDense ? Region::of_range(first, end) : regions_[entry.region];
      });
    }
    const bool continues = other.pc == own.pc && other.epoch == own.epoch &&
                           other.kind == own.kind && other.interlocks == own.interlocks &&
                           entry.region == kDense && touch.region == nullptr;
    sees_its_last_walk |=
        !continues && other.pc == own.pc && (end <= touch.end || first >= touch.first);
    if (!continues) return stands_for(touch, entry, first, end);
    widest_first = std::min(widest_first, first);
    widest_end = std::max(widest_end, end);
    return true;
  });
  if (widest_first == touch.first && widest_end == touch.end) return;
  touch.first = widest_first;
  touch.end = widest_end;
  if (!sees_its_last_walk) return;
  for_each_near(touch, [&](const Entry& entry, uint32_t first, uint32_t end) {
    return stands_for(touch, entry, first, end);
  });
}

inline void BufferHistory::forget(uint32_t index) {
  const auto last = static_cast<uint32_t>(entries_.size() - 1);
  if (entries_[index].region != kDense) free_regions_.push_back(entries_[index].region);
  entries_[index] = entries_[last];
  entries_.pop_back();
  Ranges& to = ranges_[index / kGroup];
  Ranges& from = ranges_[last / kGroup];
  to.first[index % kGroup] = from.first[last % kGroup];
  to.end[index % kGroup] = from.end[last % kGroup];
  from.end[last % kGroup] = -1;
}

inline void BufferHistory::remember(const Touch& touch) {
  const size_t index = entries_.size();
  if (index == ranges_.size() * kGroup) ranges_.emplace_back().end.fill(-1);
  ranges_[index / kGroup].first[index % kGroup] = static_cast<int32_t>(touch.first);
  ranges_[index / kGroup].end[index % kGroup] = static_cast<int32_t>(touch.end);
  uint32_t region = kDense;
  if (touch.region != nullptr && free_regions_.empty()) {
    region = static_cast<uint32_t>(regions_.size());
    regions_.push_back(*touch.region);
  } else if (touch.region != nullptr) {
    region = free_regions_.back();
    free_regions_.pop_back();
    regions_[region] = *touch.region;
  }
  entries_.push_back({touch.toucher, region});
}

inline void BufferHistory::clear() {
  ranges_.clear();
  entries_.clear();
  regions_.clear();
  free_regions_.clear();
}

}  // namespace aicsim::sim
