#pragma once

#include <iosfwd>
#include <string>

#include "traces/recorder.h"

namespace aicsim::traces {

// Chrome's trace-event JSON, with a process for each core, a track for each pipe and an arrow from
// each set_flag to its wait_flag. docs/results.md describes it.
void write_chrome_trace(const Recorder& recorder, double mhz, std::ostream& out);

// A sentence on what the budget left out, or nothing if the trace is complete.
std::string describe_omissions(const Coverage& coverage);

}  // namespace aicsim::traces
