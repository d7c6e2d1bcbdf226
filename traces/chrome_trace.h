#pragma once

#include <iosfwd>

#include "traces/coverage.h"

namespace aicsim::traces {

// Chrome's trace-event JSON, with a process for each core, a track for each pipe and an arrow from
// each set_flag to its wait_flag. docs/results.md describes it.
void write_chrome_trace(const RunView& run, const Coverage& coverage, std::ostream& out);

}  // namespace aicsim::traces
