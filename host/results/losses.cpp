#include "host/results/losses.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "host/results/analysis.h"
#include "host/results/roofline.h"
#include "traces/pipe_time.h"

namespace aicsim::host {
namespace {

using traces::Cause;

constexpr size_t kLossKindCount = static_cast<size_t>(LossKind::Launch) + 1;
constexpr uint64_t kCallsOfALoop = 8;  // on each core
constexpr double kNotableOverhead = 0.25;

Cycle beyond(Cycle cycles, Cycle floor) { return cycles - std::min(cycles, floor); }

// The most that any core's pipe has to do, for each pipe.
std::array<Bottleneck, kPipeCount> demands_of(const Analysis& analysis, size_t launch) {
  const traces::RunView& view = analysis.view;
  std::array<Bottleneck, kPipeCount> demands;
  for (const traces::CoreCounters& core : view.launches[launch].counters->cores) {
    for (size_t i = 0; i < kPipeCount; ++i) {
      const auto pipe = static_cast<Pipe>(i);
      const traces::PipeTime time = traces::split_pipe_time(
          view.kind_of(core.core), core, analysis.tally.core(launch, core.core), pipe);
      if (time.demand() <= demands[i].demand) continue;
      demands[i] = {pipe, time.demand(), time.busy[Cause::ResultLatency],
                    beyond(time.total, view.chip->launch.first_block_cycles)};
    }
  }
  return demands;
}

// Finds the losses of one launch. Each cycle of the critical path goes to at most one of them.
class LaunchLosses {
 public:
  LaunchLosses(const Run& run, const Analysis& analysis, size_t launch)
      : run_(run),
        analysis_(analysis),
        chip_(run.job.chip),
        launch_(launch),
        view_(analysis.view.launches[launch]),
        demands_(demands_of(analysis, launch)),
        bottleneck_(std::ranges::max(demands_, {}, &Bottleneck::demand).pipe),
        avoidable_(beyond(view_.cycles, chip_.launch_overhead(1))) {}

  void add(const traces::Stretch& stretch) {
    const std::optional<LossKind> kind = classify(stretch);
    if (!kind) return;
    Blame& blame = blames_[static_cast<size_t>(*kind)];
    blame.by_pipe[index_of(stretch.pipe)] += stretch.cycles;
    blame.cycles += stretch.cycles;
    if (stretch.statement != traces::kNoStatement) {
      blame.by_statement.resize(view_.statements.size());
      blame.by_statement[stretch.statement - view_.first_statement] += stretch.cycles;
    }
  }

  Loss loss(LossKind kind) const {
    const Blame& blame = blames_[static_cast<size_t>(kind)];
    Loss result{kind, std::min(cycles_of(kind, blame), room_for(kind, blame)), launch_};
    if (!blame.by_statement.empty()) {
      const auto worst = std::ranges::max_element(blame.by_statement);
      result.statement =
          view_.first_statement + static_cast<uint32_t>(worst - blame.by_statement.begin());
    }
    // A further launch costs its start whatever else bounds it.
    if (kind == LossKind::Launch && launch_ > 0) result.cycles += view_.cycles - avoidable_;
    return result;
  }

 private:
  struct Blame {
    Cycle cycles = 0;
    std::array<Cycle, kPipeCount> by_pipe{};
    std::vector<Cycle> by_statement;
  };

  // Whether longer bursts would shrink this part of a transfer.
  bool is_piecemeal(const traces::Stretch& stretch) const {
    if (stretch.statement == traces::kNoStatement) return false;
    const traces::StatementTally& sums =
        analysis_.tally.statement(launch_, stretch.statement - view_.first_statement);
    const configs::RequestDescription& request =
        analysis_.view.kind_of(stretch.core).pipes[index_of(stretch.pipe)].request;
    const double requests = share(sums.bytes, request.bytes);  // that its bytes would fill
    if (stretch.cause == Cause::ShortBursts) {
      return static_cast<double>(sums.overhead_cycles) >
             kNotableOverhead * requests * request.cycles;
    }
    if (stretch.cause == Cause::Contention) return 2 * requests <= static_cast<double>(sums.bursts);
    return requests <= static_cast<double>(sums.calls) &&
           sums.calls >= kCallsOfALoop * view_.counters->cores.size();
  }

  std::optional<LossKind> classify(const traces::Stretch& stretch) const {
    const bool could_overlap = stretch.pipe != bottleneck_;
    switch (stretch.cause) {
      case Cause::Launch:
        return LossKind::Launch;
      case Cause::Scalar:
        return LossKind::ScalarOverhead;
      case Cause::Conflict:
        return LossKind::BankConflict;
      case Cause::ShortBursts:
        if (is_piecemeal(stretch)) return LossKind::ShortBursts;
        return could_overlap ? std::optional(LossKind::NoOverlap) : std::nullopt;
      case Cause::ResultLatency:
        return could_overlap ? LossKind::NoOverlap : LossKind::ResultLatency;
      case Cause::MemoryLatency:
        return is_piecemeal(stretch) ? LossKind::ShortBursts : LossKind::NoOverlap;
      case Cause::Contention:
        if (is_piecemeal(stretch)) return LossKind::ShortBursts;
        return could_overlap ? LossKind::NoOverlap : LossKind::MemoryTraffic;
      case Cause::Synchronisation:
        return LossKind::NoOverlap;
      case Cause::Unexplained:
        return std::nullopt;
      default:
        return could_overlap ? std::optional(LossKind::NoOverlap) : std::nullopt;
    }
  }

  Cycle cycles_of(LossKind kind, const Blame& blame) const {
    if (kind == LossKind::Launch) return beyond(blame.cycles, chip_.launch_overhead(1));
    if (kind != LossKind::UnevenCores && kind != LossKind::IdleCores) return blame.cycles;
    const Balance balance = balance_of(analysis_, launch_);
    if (kind == LossKind::UnevenCores) return balance.slowest - balance.average();
    // Nothing tells whether the user's own kernel could be shared out further.
    const auto knob = run_.plan.tiling.find("cores");
    if (knob == run_.plan.tiling.end() ||
        balance.best_cores <= std::max<int64_t>(knob->second, balance.cores)) {
      return 0;
    }
    return beyond(balance.average(),
                  balance.all / balance.best_cores +
                      (balance.best_cores - balance.cores) * chip_.launch.core_cycles);
  }

  // How much faster the launch could get before the memories or another pipe bound it.
  Cycle room_for(LossKind kind, const Blame& blame) const {
    if (kind == LossKind::MemoryTraffic) return avoidable_;
    traces::MemoryCounters traffic = view_.counters->memory;
    if (kind == LossKind::ShortBursts) {  // longer ones would fetch no more than they use
      uint64_t used = 0;
      for (const uint64_t bytes : traffic.path_bytes[index_of(Space::GM)]) used += bytes;
      traffic.hbm_read_bytes = std::min(traffic.hbm_read_bytes, used);
    }
    Cycle floor = std::max(hbm_cycles(chip_, traffic), l2_cycles(chip_, traffic));
    if (kind > LossKind::NoOverlap && kind < LossKind::MemoryTraffic) {
      for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
        if (blame.by_pipe[pipe] == 0) floor = std::max(floor, demands_[pipe].demand);
      }
    }
    return beyond(avoidable_, floor);
  }

  const Run& run_;
  const Analysis& analysis_;
  const configs::Chip& chip_;
  size_t launch_;
  const traces::LaunchView& view_;
  std::array<Bottleneck, kPipeCount> demands_;
  Pipe bottleneck_;
  Cycle avoidable_;  // beyond what an empty kernel takes
  std::array<Blame, kLossKindCount> blames_;
};

}  // namespace

Cycle hbm_cycles(const configs::Chip& chip, const traces::MemoryCounters& traffic) {
  const auto with_overhead = [&](uint64_t bytes, int64_t overhead) {
    return static_cast<double>(bytes) * (1 + share(overhead, chip.l2.line_bytes));
  };
  const double turning =
      static_cast<double>(std::min(traffic.hbm_read_bytes, traffic.hbm_write_bytes)) *
      share(chip.hbm.turnaround_bytes, chip.l2.line_bytes);
  return static_cast<Cycle>(
      (turning + with_overhead(traffic.hbm_read_bytes, chip.hbm.read_overhead_bytes) +
       with_overhead(traffic.hbm_write_bytes, chip.hbm.write_overhead_bytes)) /
      chip.hbm.bytes_per_cycle);
}

Cycle l2_cycles(const configs::Chip& chip, const traces::MemoryCounters& traffic) {
  const Totals totals{.memory = traffic};
  return static_cast<Cycle>(static_cast<double>(totals.gm_read_bytes() + totals.gm_write_bytes()) /
                            chip.l2.bytes_per_cycle);
}

Bottleneck bottleneck_of(const Analysis& analysis, size_t launch) {
  return std::ranges::max(demands_of(analysis, launch), {}, &Bottleneck::demand);
}

Balance balance_of(const Analysis& analysis, size_t launch) {
  const traces::RunView& view = analysis.view;
  const traces::CoreCounters* last = view.launches[launch].slowest_core();
  if (last == nullptr) return {};
  const configs::LaunchDescription& costs = view.chip->launch;
  Balance balance{.kind = &view.kind_of(last->core)};
  for (const traces::CoreCounters& core : view.launches[launch].counters->cores) {
    if (&view.kind_of(core.core) != balance.kind) continue;
    const traces::PipeTally& scalar =
        analysis.tally.core(launch, core.core).pipes[index_of(Pipe::S)];
    const Cycle own = beyond(
        core.end, core.start + costs.first_block_cycles + scalar.waiting[traces::kOtherCores]);
    ++balance.cores;
    balance.all += own;
    if (own < balance.slowest) continue;
    balance.slowest = own;
    balance.slowest_core = core.core;
  }
  const double best = std::sqrt(share(balance.all, std::max<Cycle>(costs.core_cycles, 1)));
  balance.best_cores =
      static_cast<int>(std::clamp<double>(std::round(best), 1, balance.kind->count));
  return balance;
}

std::vector<Loss> find_losses(const Run& run, const Analysis& analysis) {
  std::vector<Loss> losses(kLossKindCount);
  std::array<Cycle, kLossKindCount> largest{};
  auto stretch = analysis.path.stretches.begin();
  for (size_t launch = 0; launch < analysis.view.launches.size(); ++launch) {
    LaunchLosses found(run, analysis, launch);
    for (Cycle left = analysis.view.launches[launch].cycles; left > 0; left -= stretch++->cycles) {
      found.add(*stretch);
    }
    for (size_t kind = 0; kind < kLossKindCount; ++kind) {
      const Loss part = found.loss(static_cast<LossKind>(kind));
      const Cycle sum = losses[kind].cycles + part.cycles;
      if (part.cycles > largest[kind]) {
        largest[kind] = part.cycles;
        losses[kind] = part;
      }
      losses[kind].cycles = sum;
    }
  }

  // Queueing for the bytes that the problem itself needs is no loss.
  const configs::Chip& chip = run.job.chip;
  const Roofline roofline = roofline_of(run);
  const auto needed = static_cast<Cycle>(std::max(roofline.l2, roofline.hbm) * chip.mhz);
  const Cycle taken =
      std::max(hbm_cycles(chip, run.totals.memory), l2_cycles(chip, run.totals.memory));
  Cycle& traffic = losses[static_cast<size_t>(LossKind::MemoryTraffic)].cycles;
  traffic = std::min(traffic, beyond(taken, needed));

  std::erase_if(losses, [](const Loss& loss) { return loss.cycles == 0; });
  std::ranges::stable_sort(losses, std::greater(), &Loss::cycles);
  return losses;
}

}  // namespace aicsim::host
