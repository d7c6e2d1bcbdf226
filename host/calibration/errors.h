// Simulated times beside measured ones: as text, as a table and as a plot.
#pragma once

#include <string>
#include <vector>

#include "host/calibration/timings.h"

namespace aicsim::host {

// One simulation of every job.
struct Series {
  std::string name;
  std::vector<Times> times;
};

// The first series is the main one. The others show only their tasks' errors.
std::string errors_text(const std::vector<Timing>& timings, const std::vector<Series>& series);
std::string errors_csv(const std::vector<Timing>& timings, const std::vector<Series>& series);
std::string errors_svg(const std::vector<Timing>& timings, const std::vector<Series>& series);

}  // namespace aicsim::host
