// Public header: see "What stays compatible" in docs/architecture.md.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/tensor_desc.h"

namespace aicsim {

// Seeded shapes of the kind that break kernels. Every host draws the same ones.
class AwkwardShapes {
 public:
  explicit AwkwardShapes(uint64_t seed) : state_(seed) {}

  // 1, a prime, or the edge of a block, fractal, repeat or tile, give or take one.
  int64_t extent(int64_t most);
  kernels::Shape shape(int64_t rank, int64_t most_elements);
  // One that broadcasts to `whole`: some extents become 1, and leading axes may go.
  kernels::Shape part_of(kernels::Shape whole);

  uint64_t bits();
  int64_t between(int64_t low, int64_t high);  // inclusive
  bool one_in(int64_t n) { return between(1, n) == 1; }
  template <typename T>
  T pick(const std::vector<T>& from) {
    return from[static_cast<size_t>(between(0, std::ssize(from) - 1))];
  }

 private:
  uint64_t state_;
};

}  // namespace aicsim
