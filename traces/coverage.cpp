#include "traces/coverage.h"

#include <fmt/format.h>

#include <algorithm>

namespace aicsim::traces {
namespace {

bool has_core(const std::vector<int>& cores, int core) {
  return std::ranges::find(cores, core) != cores.end();
}

void add_once(std::vector<int>& cores, int core) {
  if (!has_core(cores, core)) cores.push_back(core);
}

std::vector<int> by_interest(const RunView& run, const CriticalPath& path) {
  std::vector<int> rest = run.cores();
  std::ranges::stable_sort(rest, std::greater(), [&](int core) {
    return static_cast<size_t>(core) < path.by_core.size() ? path.by_core[core] : 0;
  });
  std::vector<int> cores = slowest_cores(run);
  for (const int core : rest) add_once(cores, core);
  return cores;
}

}  // namespace

std::vector<int> slowest_cores(const RunView& run) {
  std::vector<const LaunchView*> launches;
  launches.reserve(run.launches.size());
  for (const LaunchView& launch : run.launches) launches.push_back(&launch);
  std::ranges::stable_sort(launches, std::greater(), &LaunchView::cycles);
  std::vector<int> cores;
  for (const LaunchView* launch : launches) {
    if (const CoreCounters* slowest = launch->slowest_core()) add_once(cores, slowest->core);
    for (const configs::CoreKind& kind : run.chip->core_kinds) {
      const CoreCounters* slowest = nullptr;
      for (const CoreCounters& core : launch->counters->cores) {
        if (&run.kind_of(core.core) != &kind) continue;
        if (slowest == nullptr || core.end > slowest->end) slowest = &core;
      }
      if (slowest != nullptr) add_once(cores, slowest->core);
    }
  }
  return cores;
}

Coverage choose_cores(const RunView& run, const CriticalPath& path, uint64_t budget,
                      const std::vector<int>& chosen) {
  const Recorder& recorder = *run.recorder;
  const std::vector<int> all = run.cores();
  Coverage coverage{.budget = budget, .is_chosen = !chosen.empty()};
  for (const int core : chosen.empty() ? by_interest(run, path) : chosen) {
    if (!has_core(all, core) || has_core(coverage.cores_kept, core)) continue;
    const uint64_t records = recorder.records_kept(core);
    if (records == 0 && !recorder.is_whole(core)) continue;
    const bool fits = recorder.is_whole(core) && records <= budget - coverage.records_kept;
    if (!fits && !coverage.cores_kept.empty()) {
      coverage.is_chosen = false;
      break;
    }
    coverage.cores_kept.push_back(core);
    coverage.records_kept += std::min(records, budget);
    coverage.cut_short = !fits;
    if (!fits) break;
  }
  std::ranges::sort(coverage.cores_kept);
  for (const int core : all) {
    coverage.records_seen += recorder.records_seen(core);
    if (!has_core(coverage.cores_kept, core)) coverage.cores_left_out.push_back(core);
  }
  return coverage;
}

void replay_covered(const RunView& run, const Coverage& coverage, int core,
                    const std::function<void(const Record&, size_t)>& visit) {
  uint64_t left = coverage.budget;
  for (size_t launch = 0; launch < run.launches.size(); ++launch) {
    left -= run.recorder->replay(
        core, launch, [&](const Record& record) { visit(record, launch); }, left);
  }
}

std::string describe_coverage(const Coverage& coverage) {
  if (coverage.is_complete()) return {};
  const std::string what =
      coverage.cut_short ? fmt::format("only the beginning of core {}", coverage.cores_kept.front())
                         : fmt::format("{} of the {} cores", coverage.cores_kept.size(),
                                       coverage.cores_kept.size() + coverage.cores_left_out.size());
  if (coverage.is_chosen && !coverage.cut_short) return what + ", as --trace-cores asks";
  return fmt::format("{}, as the run's {} records pass its budget of {}", what,
                     fmt::group_digits(coverage.records_seen), fmt::group_digits(coverage.budget));
}

}  // namespace aicsim::traces
