#include "traces/pipe_time.h"

#include <algorithm>
#include <numeric>

namespace aicsim::traces {

PipeTime& PipeTime::operator+=(const PipeTime& other) {
  total += other.total;
  busy += other.busy;
  for (size_t i = 0; i < kAwaitedCount; ++i) waiting[i] += other.waiting[i];
  queue_full += other.queue_full;
  idle += other.idle;
  return *this;
}

Cycle PipeTime::waiting_within_core() const {
  return std::accumulate(waiting.begin(), waiting.begin() + kOtherCores, Cycle{0});
}

PipeTime split_pipe_time(const configs::CoreKind& kind, const CoreCounters& counters,
                         const CoreTally& tally, Pipe pipe) {
  if (!kind.has(pipe)) return {};
  const PipeTally& sums = tally.pipes[index_of(pipe)];
  PipeTime time{.total = counters.end - std::min(counters.start, counters.end)};
  time.idle = time.total;
  // An error can end a launch in the middle of what has been counted.
  const auto take = [&](Cycle cycles) {
    cycles = std::min(cycles, time.idle);
    time.idle -= cycles;
    return cycles;
  };
  for (size_t i = 0; i < kCauseCount; ++i) time.busy.cycles[i] = take(sums.busy.cycles[i]);
  const bool is_scalar = pipe == Pipe::S;
  if (is_scalar) {
    time.busy[Cause::Scalar] = take(counters.pipes[index_of(pipe)].busy_cycles);
    for (const PipeCounters& queue : counters.pipes) time.queue_full += take(queue.full_cycles);
  }
  for (size_t i = 0; i < kAwaitedCount; ++i) {
    // The scalar unit is busy for the first cycles of a wait.
    const Cycle busy = is_scalar ? sums.waits[i] * kind.scalar_unit.dispatch : 0;
    time.waiting[i] = take(sums.waiting[i] - std::min(busy, sums.waiting[i]));
  }
  return time;
}

PipeTime split_pipe_time(const RunView& run, const Tally& tally, Pipe pipe) {
  PipeTime sum;
  for (size_t launch = 0; launch < run.launches.size(); ++launch) {
    for (const CoreCounters& core : run.launches[launch].counters->cores) {
      sum += split_pipe_time(run.kind_of(core.core), core, tally.core(launch, core.core), pipe);
    }
  }
  return sum;
}

}  // namespace aicsim::traces
