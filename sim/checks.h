// What a launch is checked for, besides the faults that stop it.
#pragma once

#include <cstdint>
#include <vector>

namespace aicsim::cores {
class LaunchObserver;
}  // namespace aicsim::cores

namespace aicsim::sim {

struct Checks {
  bool races = true;
  // For kernels that people write: looks for flags and barriers that order nothing, flags that
  // other timing would set twice, and reads of unwritten buffers. It needs `races`.
  bool audit = false;
  // A core's buffers start as NaN, not as zeros, so that using what was never written shows.
  bool poison_buffers = false;
  // Addresses of tensors that the kernel must not write, whose loads then need not be logged.
  std::vector<uint64_t> constant_tensors;
  // Watches the launch instead of the race checker, as a ValueProbe does.
  cores::LaunchObserver* observer = nullptr;
};

}  // namespace aicsim::sim
