#include "kernels/tiling_model.h"

namespace aicsim::kernels {

std::set<int64_t> ladder(int64_t least, int64_t most) {
  std::set<int64_t> values{most};
  for (int bits = 0; bits < 62 && (int64_t{1} << bits) <= most; ++bits) {
    const int64_t power = int64_t{1} << bits;
    for (const int64_t value : {power, power + power / 2}) {
      if (value >= least && value <= most) values.insert(value);
    }
  }
  return values;
}

std::set<int64_t> core_ladder(int64_t cores) {
  std::set<int64_t> values = ladder(1, cores);
  for (int64_t value = 20; value < cores; value *= 2) values.insert(value);
  return values;
}

}  // namespace aicsim::kernels
