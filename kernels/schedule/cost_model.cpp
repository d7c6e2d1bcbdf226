#include "kernels/schedule/cost_model.h"

#include <algorithm>
#include <cmath>

namespace aicsim::kernels::schedule {
namespace {

using ir::Op;

constexpr double real(auto number) { return static_cast<double>(number); }

// What computing some values once costs one core.
struct StepCost {
  double load_bytes = 0;
  double store_bytes = 0;
  double load = 0;
  double vector = 0;
  double store = 0;
  double buffer_bytes = 0;

  double serial() const { return load + vector + store; }
};

class Estimator {
 public:
  Estimator(const TiledFlow& tiled, const configs::Chip& chip)
      : tiled_(tiled), plan_(tiled.plan()), chip_(chip), core_(chip.vector_cores()) {}

  PlanEstimate estimate() {
    const Placement placement = tiled_.place();
    const double outer_tiles = real(tiled_.tiles(plan_.outer));
    const double all_tiles = real(tiled_.tiles(tiled_.flow().all_axes()));
    const double outer_trips = real(tiled_.most_outer_trips());
    const double inner_trips = tiled_.shares_inner_tiles()
                                   ? std::ceil(all_tiles / real(plan_.cores)) / outer_trips
                                   : real(tiled_.most_inner_trips());

    const StepCost preamble = cost_of(placement.preamble);
    count_traffic(preamble, 1, true);
    double core_cycles = preamble.serial();
    std::vector<ValueId> outer_values;
    StepCost largest;
    bool is_first_pass = true;
    for (const Stage& stage : placement.stages) {
      outer_values.insert(outer_values.end(), stage.outer.begin(), stage.outer.end());
      if (stage.inner.empty()) continue;
      largest = cost_of(stage.inner);
      count_traffic(largest, all_tiles, std::exchange(is_first_pass, false));
      core_cycles += outer_trips * (loop_cycles(largest, inner_trips) + finishing_cycles(stage));
    }
    const StepCost outer = cost_of(outer_values);
    count_traffic(outer, outer_tiles, true);
    core_cycles += is_first_pass ? loop_cycles(outer, outer_trips) : outer_trips * outer.serial();
    if (is_first_pass) largest = outer;

    // Whichever is larger dominates, but cores that barely keep up do leave the memory idle.
    const double memory_cycles = memory_cycles_ + largest.vector + largest.store;
    const double both =
        std::sqrt(std::sqrt(square(square(core_cycles)) + square(square(memory_cycles))));
    return {real(chip_.launch_overhead(static_cast<int>(plan_.cores))) + both, buffer_bytes_};
  }

 private:
  static double square(double x) { return x * x; }

  double loop_cycles(const StepCost& step, double trips) const {
    const double overlapped = plan_.buffers == 1 ? std::max(step.load, step.store) + step.vector
                                                 : std::max({step.load, step.vector, step.store});
    return step.serial() + std::max(trips - 1, 0.0) * overlapped;
  }

  // Clearing and folding the accumulators, and meeting the other cores.
  double finishing_cycles(const Stage& stage) {
    double cycles = 0;
    for (const ValueId id : stage.inner) {
      const Value& value = tiled_.value(id);
      if (value.op != Op::Reduce) continue;
      const double bytes = tile_bytes(tiled_.value(value.operands[0]));
      cycles += 3 * bytes / kRepeatBytes + 8 * real(core_.vector_latency);
      buffer_bytes_ += bytes;
      if (plan_.split == 1) continue;
      const double gathered = real(plan_.split) * tile_bytes(value);
      cycles += 4 * real(chip_.l2.latency) + gathered / port(Pipe::MTE2);
      memory_cycles_ += 4 * real(chip_.l2.latency);
      buffer_bytes_ += gathered;
    }
    return cycles;
  }

  void count_traffic(const StepCost& step, double times, bool is_cold) {
    const double read_rate = is_cold ? chip_.hbm.bytes_per_cycle : chip_.l2.bytes_per_cycle;
    memory_cycles_ +=
        times * (step.load_bytes / read_rate + step.store_bytes / chip_.l2.bytes_per_cycle);
    buffer_bytes_ += step.buffer_bytes;
  }

  double port(Pipe pipe) const { return core_.pipes[index_of(pipe)].bytes_per_cycle; }

  double tile_bytes(const Value& value) const {
    return real(tiled_.layout(value).elements) * real(bytes_of(value.dtype));
  }

  // A burst that is not whole lines wastes part of one.
  double transfer_bytes(const Value& value) const {
    const std::vector<size_t> axes = list_axes(value.axes);
    double bursts = 1;
    int64_t burst = 1;
    bool is_contiguous = true;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      const int64_t extent = plan_.tile[*axis];
      if (is_contiguous) {
        burst *= extent;
      } else {
        bursts *= real(extent);
      }
      is_contiguous =
          is_contiguous && !contains(tiled_.tiled_axes(), *axis) && burst == tiled_.padded(burst);
    }
    const int64_t bytes = burst * bytes_of(value.dtype);
    const int64_t line = chip_.l2.line_bytes;
    return bursts * real(bytes + (bytes % line == 0 ? 0 : line / 2));
  }

  StepCost cost_of(const std::vector<ValueId>& ids) const {
    StepCost cost;
    for (const ValueId id : ids) {
      const Value& value = tiled_.value(id);
      const bool is_transfer = value.op == Op::Load || value.op == Op::Store;
      cost.buffer_bytes += tile_bytes(value) * (is_transfer ? real(plan_.buffers) : 1);
      if (is_transfer) {
        (value.op == Op::Load ? cost.load_bytes : cost.store_bytes) += transfer_bytes(value);
        continue;
      }
      double bytes = tile_bytes(value);
      for (const ValueId operand : value.operands) {
        bytes = std::max(bytes, tile_bytes(tiled_.value(operand)));
      }
      const double conflicts = value.operands.size() > 1 || value.op == Op::Reduce ? 1.5 : 1;
      cost.vector += conflicts * bytes / kRepeatBytes + real(core_.vector_latency);
    }
    const double latency = real(chip_.l2.latency);
    if (cost.load_bytes > 0) {
      cost.load = latency + real(chip_.hbm.latency) + cost.load_bytes / port(Pipe::MTE2);
    }
    if (cost.store_bytes > 0) cost.store = latency + cost.store_bytes / port(Pipe::MTE3);
    return cost;
  }

  const TiledFlow& tiled_;
  const TilePlan& plan_;
  const configs::Chip& chip_;
  const configs::CoreKind& core_;
  double memory_cycles_ = 0;
  double buffer_bytes_ = 0;
};

}  // namespace

PlanEstimate estimate(const TiledFlow& tiled, const configs::Chip& chip) {
  return Estimator(tiled, chip).estimate();
}

}  // namespace aicsim::kernels::schedule
