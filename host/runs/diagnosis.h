// Explains outputs that look wrong, by replaying the run under a probe that is too slow for every
// run.
#pragma once

#include <functional>
#include <vector>

#include "host/runs/device_tensors.h"
#include "host/runs/run.h"

namespace aicsim::host {

// Makes launch `index` of the run's plan, for tensors in another device.
using LaunchMaker = std::function<sim::Launch(size_t index, const DeviceTensors& tensors)>;

// For a run with values that completed. Finds the reads of never-written bytes that reach an
// output, and the first instruction to make NaN or infinity. It costs one look at the outputs if
// they give no cause.
std::vector<traces::Finding> diagnose(const Run& run, const DeviceTensors& tensors,
                                      const LaunchMaker& make_launch);

}  // namespace aicsim::host
