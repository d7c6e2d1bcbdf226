#include "host/results/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/results/advice.h"
#include "host/results/analysis.h"

namespace aicsim::host {
namespace {

constexpr size_t kLossesShown = 3;
// Shares of the time from which something bounds the run.
constexpr double kDominant = 0.5;
constexpr double kNearPeak = 0.75;

std::string percent(double fraction) {
  return fmt::format("{:.0f}%", 100 * std::min(fraction, 1.0));
}

Verdict bound_by_cores(const Analysis& analysis) {
  const auto& launches = analysis.view.launches;
  const auto longest = static_cast<size_t>(
      std::ranges::max_element(launches, {}, &traces::LaunchView::cycles) - launches.begin());
  const Bottleneck bottleneck = bottleneck_of(analysis, longest);
  const double load = share(bottleneck.demand + bottleneck.result_latency, bottleneck.core_cycles);
  const std::string where = launches.size() > 1 ? " in " + launches[longest].name : "";
  Verdict verdict{
      "dependencies",
      fmt::format("The pipes wait for each other: the busiest{}, {}, has work for only {} "
                  "of its core's time.",
                  where, name_of(bottleneck.pipe), percent(load))};
  if (load > kNearPeak) {
    verdict = {std::string(name_of(bottleneck.pipe)),
               fmt::format("Bound by {}, with work for {} of its core's time{}.",
                           role_of(bottleneck.pipe), percent(load), where)};
  }
  const Balance balance = balance_of(analysis, longest);
  if (balance.kind != nullptr && share(balance.cores, balance.kind->count) < kNearPeak) {
    verdict.explanation +=
        fmt::format(" It uses {} of the {} cores.", balance.cores, balance.kind->count);
  }
  return verdict;
}

Verdict bound_of(const Run& run, const Analysis& analysis) {
  const Totals& totals = run.totals;
  const configs::Chip& chip = run.job.chip;
  const Cycle empty_kernels = chip.launch_overhead(1) * run.launches.size();
  const Cycle working = totals.cycles - std::min(totals.cycles, empty_kernels);
  const Cycle hbm = hbm_cycles(chip, totals.memory);
  const Cycle l2 = l2_cycles(chip, totals.memory);
  if (share(std::max(hbm, l2), working) > kNearPeak && working > empty_kernels) {
    const uint64_t hbm_bytes = totals.memory.hbm_read_bytes + totals.memory.hbm_write_bytes;
    const double of_peak =
        hbm > l2 ? share(hbm_bytes, working) / chip.hbm.bytes_per_cycle : share(l2, working);
    const std::string memory = hbm > l2 ? "HBM" : "L2";
    return {memory, fmt::format("Bound by {} bandwidth, at {} of its peak while the cores work.",
                                memory, percent(of_peak))};
  }
  const double launching = share(analysis.path.parts[traces::Cause::Launch], totals.cycles);
  if (launching > kDominant) {
    return {"launch",
            fmt::format("Bound by the launch: starting the cores takes {} of the time, so "
                        "they have little to do.",
                        percent(launching))};
  }
  return bound_by_cores(analysis);
}

}  // namespace

std::string Verdict::text() const {
  std::string all = explanation;
  for (const Advice& item : advice) {
    all += fmt::format(" {} ({} cycles): {} {}", item.title, fmt::group_digits(item.loss.cycles),
                       item.cause, item.remedy);
  }
  return all;
}

Verdict verdict_of(const Run& run, const Analysis& analysis) {
  if (!run.completed) {
    return {"error", "The kernel stopped on an error, so the figures cover only part of it."};
  }
  if (run.plan.on_ai_cpu()) {
    return {"ai_cpu",
            fmt::format(
                "It runs on the AI CPU, as {}, so its time is a stated cost and not a simulation.",
                *run.plan.why_ai_cpu)};
  }
  if (run.launches.empty())
    return {"launch", "There is nothing to compute, so nothing is launched."};
  Verdict verdict = bound_of(run, analysis);
  for (const Loss& loss : find_losses(run, analysis)) {
    // The compiler has already weighed more cores, if it chose their number itself.
    if (loss.kind == LossKind::IdleCores && !run.job.tiling.contains("cores")) continue;
    if (verdict.advice.size() < kLossesShown) verdict.advice.push_back(advise(run, analysis, loss));
  }
  return verdict;
}

}  // namespace aicsim::host
