#pragma once

#include <string>

#include "host/runs/run.h"

namespace aicsim::host {

// What limits the run and what to try, in a few plain sentences drawn from its counters.
std::string verdict_of(const Run& run);

}  // namespace aicsim::host
