#include "host/runs/totals.h"

#include <algorithm>

#include "traces/run_view.h"

namespace aicsim::host {
namespace {

void add_memory(traces::MemoryCounters& sum, const traces::MemoryCounters& part) {
  for (size_t from = 0; from < kSpaceCount; ++from) {
    for (size_t to = 0; to < kSpaceCount; ++to)
      sum.path_bytes[from][to] += part.path_bytes[from][to];
  }
  sum.l2_read_hits += part.l2_read_hits;
  sum.l2_read_misses += part.l2_read_misses;
  sum.l2_write_hits += part.l2_write_hits;
  sum.l2_write_misses += part.l2_write_misses;
  sum.hbm_read_bytes += part.hbm_read_bytes;
  sum.hbm_write_bytes += part.hbm_write_bytes;
}

void add_cores(Totals& totals, const std::vector<traces::CoreCounters>& cores,
               const configs::Chip& chip) {
  Cycle all = 0;
  Cycle slowest = 0;
  for (const traces::CoreCounters& core : cores) {
    const Cycle span = core.end - std::min(core.start, core.end);
    all += span;
    slowest = std::max(slowest, span);
    const configs::CoreKind& kind = traces::RunView{&chip}.kind_of(core.core);
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
      if (kind.has(static_cast<Pipe>(pipe))) totals.pipe_cycles[pipe] += span;
      totals.pipes[pipe].instructions += core.pipes[pipe].instructions;
      totals.pipes[pipe].busy_cycles += core.pipes[pipe].busy_cycles;
      totals.pipes[pipe].conflict_cycles += core.pipes[pipe].conflict_cycles;
    }
  }
  totals.cores = std::max(totals.cores, static_cast<int>(cores.size()));
  totals.core_cycles += all;
  totals.slowest_cores += slowest;
  totals.average_cores += all / std::max<size_t>(cores.size(), 1);
}

}  // namespace

double share(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

double Totals::ratio(Pipe pipe) const {
  return share(pipes[index_of(pipe)].busy_cycles, pipe_cycles[index_of(pipe)]);
}

uint64_t Totals::gm_read_bytes() const {
  uint64_t sum = 0;
  for (const uint64_t bytes : memory.path_bytes[index_of(Space::GM)]) sum += bytes;
  return sum;
}

uint64_t Totals::gm_write_bytes() const {
  uint64_t sum = 0;
  for (const auto& from : memory.path_bytes) sum += from[index_of(Space::GM)];
  return sum;
}

double Totals::l2_hit_rate() const {
  const uint64_t hits = memory.l2_read_hits + memory.l2_write_hits;
  return share(hits, hits + memory.l2_read_misses + memory.l2_write_misses);
}

double Totals::l2_read_hit_rate() const {
  return share(memory.l2_read_hits, memory.l2_read_hits + memory.l2_read_misses);
}

void Totals::add(const sim::LaunchResult& launch, const configs::Chip& chip) {
  cycles += launch.cycles;
  instructions += launch.instructions;
  add_cores(*this, launch.counters.cores, chip);
  add_memory(memory, launch.counters.memory);
}

}  // namespace aicsim::host
