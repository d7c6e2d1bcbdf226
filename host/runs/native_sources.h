#pragma once

#include "host/runs/run.h"

namespace aicsim::host {

// Adds the files that the instructions of native kernels came from to the job's, so that the report
// shows them. Only a launch tells which they are.
void add_native_sources(Run& run);

}  // namespace aicsim::host
