#include "host/checker/shapes.h"

#include <algorithm>

namespace aicsim {

// SplitMix64.
uint64_t AwkwardShapes::bits() {
  uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
  mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
  return mixed ^ (mixed >> 31);
}

int64_t AwkwardShapes::between(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(bits() % static_cast<uint64_t>(high - low + 1));
}

int64_t AwkwardShapes::extent(int64_t most) {
  std::vector<int64_t> extents{1, 1, 1, 2, 3, 5, 7, 13, 31, 48, 97, 127, 300, 1031, 10007};
  for (int64_t edge = 8; edge <= most; edge *= edge < 256 ? 2 : 4) {
    extents.push_back(edge + 1);
    extents.push_back(one_in(3) ? edge - 1 : edge);
  }
  std::erase_if(extents, [&](int64_t extent) { return extent > std::max<int64_t>(most, 1); });
  return pick(extents);
}

kernels::Shape AwkwardShapes::shape(int64_t rank, int64_t most_elements) {
  kernels::Shape result;
  while (std::ssize(result) < rank) {
    const int64_t next = extent(most_elements / kernels::element_count(result));
    result.insert(result.begin() + between(0, std::ssize(result)), next);
  }
  return result;
}

kernels::Shape AwkwardShapes::part_of(kernels::Shape whole) {
  for (int64_t& extent : whole) extent = one_in(3) ? 1 : extent;
  if (one_in(3)) whole.erase(whole.begin(), whole.begin() + between(0, std::ssize(whole)));
  return whole;
}

}  // namespace aicsim
