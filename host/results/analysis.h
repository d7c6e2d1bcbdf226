// Why a run took as long as it did, worked out from its records once it is over.
#pragma once

#include <vector>

#include "host/results/verdict.h"
#include "host/runs/run.h"
#include "traces/critical_path.h"

namespace aicsim::host {

// It points into the run.
struct Analysis {
  traces::RunView view;
  traces::Tally tally;
  traces::CriticalPath path;
  Verdict verdict;
  double seconds = 0;  // of the host's time
};

// For a run that kept no records, the whole critical path is unexplained.
Analysis analyse(const Run& run);

// Which core is the slowest shows only at the end. If the run was so long that its records, or
// those of a core in `wanted`, were dropped, simulates it again and keeps them.
void recover_dropped_cores(Run& run, RunOptions options, const std::vector<int>& wanted);

}  // namespace aicsim::host
