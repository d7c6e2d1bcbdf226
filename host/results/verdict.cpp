#include "host/results/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace aicsim::host {
namespace {

// Shares of time or of a peak from which each remark is worth making.
constexpr double kNearPeak = 0.7;
constexpr double kDominant = 0.5;
constexpr double kNoticeable = 0.1;

std::string percent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

std::string_view role_of(Pipe pipe) {
  switch (pipe) {
    case Pipe::S:
      return "the scalar unit";
    case Pipe::V:
      return "the vector unit";
    case Pipe::MTE2:
      return "loads (MTE2)";
    case Pipe::MTE3:
      return "stores (MTE3)";
    default:
      return name_of(pipe);
  }
}

Pipe busiest_pipe(const Totals& totals) {
  const auto* busiest =
      std::max_element(totals.pipes.begin(), totals.pipes.end(),
                       [](const auto& a, const auto& b) { return a.busy_cycles < b.busy_cycles; });
  return static_cast<Pipe>(busiest - totals.pipes.begin());
}

void remark_on_pipes(const Run& run, std::vector<std::string>& sentences) {
  const Pipe busiest = busiest_pipe(run.totals);
  const double ratio = run.totals.ratio(busiest);
  if (ratio > kNearPeak) {
    sentences.push_back(fmt::format("Bound by {}, busy for {} of the cores' time.",
                                    role_of(busiest), percent(ratio)));
  } else {
    sentences.push_back(fmt::format(
        "The pipes wait for each other: the busiest, {}, works for {} of the cores' time.",
        name_of(busiest), percent(ratio)));
    if (run.job.has_own_kernel())
      sentences.emplace_back("Double buffering, or fewer barriers, would overlap them.");
  }
  // Even a busy transfer pipe gains, as it spends less of its time on latency.
  const auto buffers = run.plan.tiling.find("buffers");
  if (buffers != run.plan.tiling.end() && buffers->second == 1) {
    sentences.emplace_back("Try tiling.buffers=2, which loads one tile while it computes another.");
  }
}

void remark_on_cores(const Run& run, std::vector<std::string>& sentences) {
  const Totals& totals = run.totals;
  const configs::CoreKind* kind = run.job.chip.find_core_kind(run.kernels.front()->core_kind());
  if (kind != nullptr && share(totals.cores, kind->count) < kNearPeak) {
    sentences.push_back(fmt::format("It uses {} of the {} cores.", totals.cores, kind->count));
  }
  if (const double even = share(totals.average_cores, totals.slowest_cores); even < kNearPeak) {
    sentences.push_back(
        fmt::format("The work is uneven: the average core runs for {} of the slowest one's time.",
                    percent(even)));
  }
  const Cycle conflicts = totals.pipes[index_of(Pipe::V)].conflict_cycles;
  if (const double lost = share(conflicts, totals.core_cycles); lost > kNoticeable) {
    sentences.push_back(
        fmt::format("Bank conflicts hold the vector unit for {} of the time.", percent(lost)));
  }
}

}  // namespace

std::string verdict_of(const Run& run) {
  if (!run.completed)
    return "The kernel stopped on an error, so the figures cover only part of it.";
  const Totals& totals = run.totals;
  const configs::Chip& chip = run.job.chip;
  const Cycle warming_up = chip.launch.first_block_cycles * run.launches.size();
  const Cycle working = totals.slowest_cores - std::min(warming_up, totals.slowest_cores);
  const double overhead = 1 - share(working, totals.cycles);
  if (overhead > kDominant) {
    return fmt::format(
        "Bound by the launch: starting and ending take {} of the time, so the cores have little to "
        "do.",
        percent(overhead));
  }

  const uint64_t hbm_bytes = totals.memory.hbm_read_bytes + totals.memory.hbm_write_bytes;
  const uint64_t gm_bytes = totals.gm_read_bytes() + totals.gm_write_bytes();
  const double hbm_load = share(hbm_bytes, working) / chip.hbm.bytes_per_cycle;
  const double l2_load = share(gm_bytes, working) / chip.l2.bytes_per_cycle;
  std::vector<std::string> sentences;
  if (std::max(hbm_load, l2_load) > kNearPeak) {
    sentences.push_back(fmt::format(
        "Bound by {} bandwidth, at {} of its peak while the cores work.",
        hbm_load > l2_load ? "HBM" : "L2", percent(std::min(1.0, std::max(hbm_load, l2_load)))));
  } else {
    remark_on_pipes(run, sentences);
    remark_on_cores(run, sentences);
  }
  if (overhead > 2 * kNoticeable) {
    sentences.push_back(fmt::format("Launching takes {} of the time.", percent(overhead)));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace aicsim::host
