#pragma once

#include <string_view>

#include "host/runs/run.h"

namespace aicsim::host {

// The least time that each resource needs for the problem, in microseconds.
struct Roofline {
  double cube = 0;
  double vector = 0;
  double l2 = 0;
  double hbm = 0;

  double microseconds() const;
  std::string_view limit() const;  // "cube", "vector", "L2" or "HBM"
};

// On one core. An algorithm that does without the cube is no faster than the cube would be.
double least_cube_cycles(const kernels::Operator& op, const kernels::OpCall& call,
                         const configs::Chip& chip);

Roofline roofline_of(const Run& run);

}  // namespace aicsim::host
