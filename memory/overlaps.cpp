#include "memory/overlaps.h"

#include <algorithm>
#include <array>
#include <map>

namespace aicsim::memory {
namespace {

// A sweep by address alone would compare every tile of a matrix with all the others in its rows.
// So the tensor is taken as a matrix of the commonest pitch, whose columns are swept apart.
class Columns {
 public:
  explicit Columns(std::span<const SweptRegion> regions) {
    std::map<uint64_t, std::pair<size_t, uint64_t>> by_pitch;  // regions, and their total width
    for (const SweptRegion& swept : regions) {
      if (swept.region->pitch() == 0) continue;
      auto& [count, width] = by_pitch[swept.region->pitch()];
      ++count;
      width += swept.region->width();
    }
    const auto commonest = std::ranges::max_element(
        by_pitch, {}, [](const auto& entry) { return entry.second.first; });
    if (commonest == by_pitch.end()) return;
    constexpr uint64_t kMostColumns = 4096;
    pitch_ = commonest->first;
    width_ =
        std::max(commonest->second.second / commonest->second.first, pitch_ / kMostColumns + 1);
    count_ = (pitch_ + width_ - 1) / width_;
  }

  size_t count() const { return count_; }

  template <typename Visit>
  void for_each_of(const Region& region, Visit visit) const {
    uint64_t first = 0;
    uint64_t count = count_;
    if ((region.is_dense() || region.pitch() == pitch_) && region.width() + width_ < pitch_) {
      first = region.base % pitch_ / width_;
      const uint64_t last = (region.base + region.width() - 1) % pitch_ / width_;
      count = (last + count_ - first) % count_ + 1;
    }
    for (uint64_t i = 0; i < count; ++i) visit((first + i) % count_);
  }

 private:
  uint64_t pitch_ = 1;
  uint64_t width_ = 1;
  uint64_t count_ = 1;
};

}  // namespace

bool any_overlap(std::span<const SweptRegion> regions,
                 const std::function<bool(uint32_t, uint32_t)>& visit) {
  const Columns columns(regions);
  // For each column, those that the sweep has reached and maybe not passed: read, then written.
  std::vector<std::array<std::vector<uint32_t>, 2>> open(columns.count());
  std::vector<uint32_t> last_compared_with(regions.size(), UINT32_MAX);
  bool found = false;
  for (uint32_t index = 0; index < regions.size() && !found; ++index) {
    const Region& region = *regions[index].region;
    const auto compare_with = [&](std::vector<uint32_t>& others) {
      std::erase_if(others, [&](uint32_t other) {
        if (regions[other].region->end <= region.base) return true;
        if (last_compared_with[other] != index && common_bytes(*regions[other].region, region)) {
          found = found || visit(index, other);
        }
        last_compared_with[other] = index;
        return false;
      });
    };
    columns.for_each_of(region, [&](uint64_t column) {
      auto& [read, written] = open[column];
      compare_with(written);
      if (regions[index].is_written) compare_with(read);
      (regions[index].is_written ? written : read).push_back(index);
    });
  }
  return found;
}

std::vector<std::vector<uint32_t>> find_overlaps(std::span<const SweptRegion> regions) {
  std::vector<std::vector<uint32_t>> overlaps(regions.size());
  any_overlap(regions, [&](uint32_t one, uint32_t other) {
    overlaps[one].push_back(other);
    overlaps[other].push_back(one);
    return false;
  });
  return overlaps;
}

}  // namespace aicsim::memory
