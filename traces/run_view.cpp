#include "traces/run_view.h"

#include <algorithm>
#include <set>

namespace aicsim::traces {

const CoreCounters* LaunchView::slowest_core() const {
  const auto slowest = std::ranges::max_element(counters->cores, {}, &CoreCounters::end);
  return slowest == counters->cores.end() ? nullptr : &*slowest;
}

Cycle RunView::cycles() const {
  return launches.empty() ? 0 : launches.back().offset + launches.back().cycles;
}

uint32_t RunView::statement_count() const {
  if (launches.empty()) return 0;
  return launches.back().first_statement + static_cast<uint32_t>(launches.back().statements.size());
}

size_t RunView::launch_of(uint32_t statement) const {
  const auto after =
      std::ranges::upper_bound(launches, statement, {}, &LaunchView::first_statement);
  return static_cast<size_t>(after - launches.begin()) - 1;
}

const isa::Statement& RunView::statement(uint32_t number) const {
  const LaunchView& launch = launches[launch_of(number)];
  return *launch.statements.at(number - launch.first_statement);
}

const configs::CoreKind& RunView::kind_of(int core) const {
  for (const configs::CoreKind& kind : chip->core_kinds) {
    if (core < kind.count) return kind;
    core -= kind.count;
  }
  return chip->core_kinds.back();
}

int RunView::index_in_kind(int core) const {
  for (const configs::CoreKind& kind : chip->core_kinds) {
    if (core < kind.count) break;
    core -= kind.count;
  }
  return core;
}

std::vector<int> RunView::cores() const {
  std::set<int> all;
  for (const LaunchView& launch : launches) {
    for (const CoreCounters& core : launch.counters->cores) all.insert(core.core);
  }
  return {all.begin(), all.end()};
}

}  // namespace aicsim::traces
