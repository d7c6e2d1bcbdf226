#include "kernels/schedule/cost_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/schedule/bursts.h"

namespace aicsim::kernels::schedule {
namespace {

// The larger dominates, but cores that barely keep up do leave the memory idle at times.
double slower_of(double cores, double memory) {
  return std::sqrt(std::sqrt(cores * cores * cores * cores + memory * memory * memory * memory));
}

class PlanEstimator {
 public:
  PlanEstimator(const TiledFlow& tiled, const StepCosts& costs, const configs::Chip& chip)
      : tiled_(tiled),
        plan_(tiled.plan()),
        costs_(costs),
        chip_(chip),
        core_(chip.vector_cores()),
        outer_trips_(real(tiled.most_outer_trips())),
        launch_(real(chip.launch_overhead(static_cast<int>(plan_.cores)))) {}

  double cycles() const {
    const StepCost& outer = costs_.outer;
    const double start =
        launch_ + slower_of(costs_.preamble.serial(), memory_cycles(costs_.preamble, 1, true));
    const double outer_memory = memory_cycles(outer, real(tiled_.tiles(plan_.outer)), true);
    if (tiled_.tiles(tiled_.inner_axes()) == 1) {
      return start + slower_of(loop_cycles(outer, outer_trips_), outer_memory);
    }
    const PassesCost passes = cost_of_passes();
    // All cores meet their first outer tile together, and leave the memory idle meanwhile.
    const double in_step = start + (outer.serial() + outer_memory) + passes.in_step;
    if (plan_.split > 1 || costs_.passes.size() < 2) return in_step;
    // Cores that never wait for each other drift apart, so that some use the memory while others
    // start, finish a pass or compute. At best the passes are then one.
    const auto first_start = real(chip_.launch_overhead(1));
    return first_start + outer_memory +
           slower_of(start - first_start + outer.serial() + passes.cores, passes.memory);
  }

  double buffer_bytes() const {
    double bytes = costs_.preamble.buffer_bytes + costs_.outer.buffer_bytes + costs_.scratch_bytes;
    for (const PassCost& pass : costs_.passes) {
      bytes += pass.step.buffer_bytes + pass.accumulator_bytes + gathered_bytes(pass);
    }
    return bytes;
  }

  // What is certainly live all through a loop.
  double least_bytes() const {
    const auto in_loop = [&](const StepCost& step, int64_t trips) {
      return trips < 2 ? 0 : step.slot_bytes * real(std::min(plan_.buffers, trips));
    };
    if (tiled_.tiles(tiled_.inner_axes()) == 1) {
      return in_loop(costs_.outer, tiled_.most_outer_trips());
    }
    double bytes = 0;
    for (const PassCost& pass : costs_.passes) {
      const int64_t trips = tiled_.sampled_trips(pass.stage).value_or(tiled_.most_inner_trips());
      bytes = std::max(bytes, in_loop(pass.step, trips) + pass.accumulator_bytes);
    }
    return bytes;
  }

 private:
  struct PassesCost {
    double cores = 0;
    double memory = 0;
    double in_step = 0;  // if all cores go from one pass to the next together
  };

  PassesCost cost_of_passes() const {
    const auto all_tiles = real(tiled_.tiles(tiled_.flow().all_axes()));
    const double inner_trips = tiled_.shares_inner_tiles()
                                   ? std::ceil(all_tiles / real(plan_.cores)) / outer_trips_
                                   : real(tiled_.most_inner_trips());
    PassesCost total;
    double unhidden = (outer_trips_ - 1) * costs_.outer.serial();
    bool is_cold = true;
    for (const PassCost& pass : costs_.passes) {
      const double finishing = pass.finishing + meeting_cycles(pass);
      const std::optional<int64_t> sampled = tiled_.sampled_trips(pass.stage);
      const double trips = sampled ? real(*sampled) : inner_trips;
      const double cores = outer_trips_ * loop_cycles(pass.step, trips) +
                           (outer_trips_ - 1) * finishing + std::exchange(unhidden, 0);
      const double memory = memory_cycles(pass.step, all_tiles * trips / inner_trips, is_cold);
      total.cores += finishing + cores;
      total.memory += memory;
      total.in_step += finishing + slower_of(cores, memory);
      is_cold = is_cold && trips < inner_trips;
    }
    return total;
  }

  double loop_cycles(const StepCost& step, double trips) const {
    const double overlapped = plan_.buffers == 1 ? std::max(step.load, step.store) + step.vector
                                                 : std::max({step.load, step.vector, step.store});
    return step.serial() + std::max(trips - 1, 0.0) * overlapped;
  }

  // With several passes, how many cores are needed depends on how much slower HBM really is than
  // L2. A single pass is ranked as well by the peak.
  double hbm_rate() const {
    const double overhead = real(chip_.hbm.read_overhead_bytes) / real(chip_.l2.line_bytes);
    return chip_.hbm.bytes_per_cycle / (costs_.passes.size() > 1 ? 1 + overhead : 1);
  }

  // For the whole chip, and then the last tile's way out.
  double memory_cycles(const StepCost& step, double times, bool is_cold) const {
    const double read_rate = is_cold ? hbm_rate() : chip_.l2.bytes_per_cycle;
    return times * std::max(step.load_bytes / read_rate,
                            (step.load_bytes + step.store_bytes) / chip_.l2.bytes_per_cycle) +
           step.vector + step.store;
  }

  double gathered_bytes(const PassCost& pass) const {
    return plan_.split == 1 ? 0 : real(plan_.split) * pass.result_bytes;
  }

  // Exchanging partial results with the other cores.
  double meeting_cycles(const PassCost& pass) const {
    if (plan_.split == 1 || pass.reductions == 0) return 0;
    const configs::PipeDescription& loads = core_.pipes[index_of(Pipe::MTE2)];
    const double per_byte =
        std::max(1 / loads.bytes_per_cycle, loads.request.cycles / real(loads.request.bytes));
    return real(pass.reductions) * real(2 * chip_.l2.latency + core_.cross_core.latency) +
           gathered_bytes(pass) * per_byte + (core_.cross_core.flag_ids == 0 ? launch_ : 0);
  }

  const TiledFlow& tiled_;
  const TilePlan& plan_;
  const StepCosts& costs_;
  const configs::Chip& chip_;
  const configs::CoreKind& core_;
  double outer_trips_;
  double launch_;
};

}  // namespace

PlanEstimate estimate(const TiledFlow& tiled, const StepCosts& costs, const configs::Chip& chip) {
  const PlanEstimator estimator(tiled, costs, chip);
  return {estimator.cycles(), estimator.buffer_bytes(), estimator.least_bytes()};
}

}  // namespace aicsim::kernels::schedule
