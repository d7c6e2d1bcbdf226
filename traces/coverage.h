// Which cores a timeline shows.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "traces/critical_path.h"
#include "traces/run_view.h"

namespace aicsim::traces {

// In records. Each keeps its file to what a browser opens with ease.
inline constexpr uint64_t kReportBudget = 2'000'000;
inline constexpr uint64_t kChromeTraceBudget = 250'000;

struct Coverage {
  uint64_t budget = 0;
  uint64_t records_seen = 0;
  uint64_t records_kept = 0;
  std::vector<int> cores_kept;  // in order
  std::vector<int> cores_left_out;
  bool is_chosen = false;  // by the user
  bool cut_short = false;  // even one core was too much, so only its beginning is kept

  bool is_complete() const { return records_kept == records_seen; }
};

// The slowest core of each kind in each launch, starting with the longest launch's last to end.
std::vector<int> slowest_cores(const RunView& run);

// Takes whole cores while they fit: those of `chosen`, or if there are none, the slowest, then the
// others on the critical path, then the rest.
Coverage choose_cores(const RunView& run, const CriticalPath& path, uint64_t budget,
                      const std::vector<int>& chosen = {});

// What the coverage keeps of a core, each record with the index of its launch.
void replay_covered(const RunView& run, const Coverage& coverage, int core,
                    const std::function<void(const Record&, size_t launch)>& visit);

// "5 of the 48 cores, as ...", or nothing if it is complete.
std::string describe_coverage(const Coverage& coverage);

}  // namespace aicsim::traces
