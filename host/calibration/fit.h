// Adjusts figures of a chip until its jobs take the times that were measured.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "host/calibration/timings.h"

namespace aicsim::host {

struct Figure {
  std::string key;  // dotted
  double least = 0;
  double most = 0;
  double start = 0;
  bool is_whole = false;
};

// Each of `requests` is KEY or KEY=LEAST:MOST. With none, it takes those under the chip's `fit`.
// Throws InputError.
std::vector<Figure> choose_figures(const configs::YamlNode& chip,
                                   const std::vector<std::string>& requests);

struct Fit {
  std::vector<double> values;  // by figure
  std::vector<bool> matters;   // false if no time depends on the figure
  std::vector<Times> before;   // by job
  std::vector<Times> after;
  std::vector<Times> left_out;  // on the figures that the other jobs alone would give
};

Fit fit_figures(const configs::YamlNode& chip, const std::vector<Figure>& figures,
                const std::vector<Timing>& timings,
                const std::function<void(std::string_view stage)>& on_stage);

// Writes the values into a chip's tree.
void set_figures(configs::YamlNode& chip, const std::vector<Figure>& figures,
                 const std::vector<double>& values);

}  // namespace aicsim::host
