#pragma once

#include <functional>
#include <map>
#include <string>

#include "traces/pipe_time.h"

namespace aicsim::traces {

// The sums of some cores of one kind, over some launches.
struct CoreSums {
  const configs::CoreKind* kind = nullptr;
  int cores = 0;
  Cycle cycles = 0;
  std::array<PipeCounters, kPipeCount> pipes{};
  std::array<PipeTime, kPipeCount> times;
  CoreTally tally;

  void add(const CoreCounters& counters, const CoreTally& core_tally);
};

// Cells by the vendor's name for their column, without `aic_` or `aiv_`. Times are those of the
// average core, and counts of all. What is not modelled is absent.
using Figures = std::map<std::string, std::string, std::less<>>;
Figures figures_of(const CoreSums& sums, double mhz);

std::string six_decimals(double value);

}  // namespace aicsim::traces
