#include "kernels/schedule/cost_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "isa/support/arithmetic.h"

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
    double cycles = real(chip_.launch_overhead(static_cast<int>(plan_.cores))) +
                    slower_of(preamble.serial(), memory_cycles(preamble, 1, true));
    std::vector<ValueId> outer_values;
    for (const Stage& stage : placement.stages) {
      outer_values.insert(outer_values.end(), stage.outer.begin(), stage.outer.end());
    }
    const StepCost outer = cost_of(outer_values);
    const double outer_memory = memory_cycles(outer, outer_tiles, true);
    if (tiled_.tiles(tiled_.inner_axes()) == 1) {
      return {cycles + slower_of(loop_cycles(outer, outer_trips), outer_memory), buffer_bytes_};
    }

    // All cores meet their first outer tile together, and leave the memory idle meanwhile.
    cycles += outer.serial() + outer_memory;
    double unhidden = (outer_trips - 1) * outer.serial();
    bool is_cold = true;
    for (const Stage& stage : placement.stages) {
      if (stage.inner.empty()) continue;
      const StepCost step = cost_of(stage.inner);
      const double finishing = finishing_cycles(stage);
      cycles +=
          finishing + slower_of(outer_trips * loop_cycles(step, inner_trips) +
                                    (outer_trips - 1) * finishing + std::exchange(unhidden, 0),
                                memory_cycles(step, all_tiles, std::exchange(is_cold, false)));
    }
    return {cycles, buffer_bytes_};
  }

 private:
  // The larger dominates, but cores that barely keep up do leave the memory idle at times.
  static double slower_of(double cores, double memory) {
    return std::sqrt(std::sqrt(cores * cores * cores * cores + memory * memory * memory * memory));
  }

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
      cycles += real(2 * chip_.l2.latency + core_.cross_core.latency) + gathered / port(Pipe::MTE2);
      buffer_bytes_ += gathered;
    }
    return cycles;
  }

  // For the whole chip, and then the last tile's way out.
  double memory_cycles(const StepCost& step, double times, bool is_cold) {
    buffer_bytes_ += step.buffer_bytes;
    const double read_rate = is_cold ? chip_.hbm.bytes_per_cycle : chip_.l2.bytes_per_cycle;
    return times * std::max(step.load_bytes / read_rate,
                            (step.load_bytes + step.store_bytes) / chip_.l2.bytes_per_cycle) +
           step.vector + step.store;
  }

  double port(Pipe pipe) const {
    const configs::PipeDescription& engine = core_.pipes[index_of(pipe)];
    return 1 /
           std::max(1 / engine.bytes_per_cycle, engine.request.cycles / real(engine.request.bytes));
  }

  double tile_bytes(const Value& value) const {
    return real(tiled_.elements(value)) * real(bytes_of(value.dtype));
  }

  // Each line that a burst touches costs as much as a whole one.
  double transfer_bytes(const Value& value) const {
    const std::vector<size_t> axes = list_axes(value.axes);
    const int64_t line = chip_.l2.line_bytes;
    double bursts = 1;
    int64_t burst = bytes_of(value.dtype);
    int64_t pitch = burst;
    bool is_contiguous = true;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      const int64_t extent = plan_.tile[*axis];
      if (!is_contiguous) {
        bursts *= real(extent);
        continue;
      }
      burst *= extent;
      pitch *= tiled_.flow().extents[*axis];
      is_contiguous = burst == pitch && (axis != axes.rbegin() || extent == tiled_.padded(extent));
    }
    const int64_t alignment = std::gcd(line, std::gcd(burst, pitch));
    return bursts * real(burst + line - alignment);
  }

  double vector_cycles(const Value& value) const {
    double bytes = tile_bytes(value);
    bool broadcasts = false;
    for (const ValueId id : value.operands) {
      bytes = std::max(bytes, tile_bytes(tiled_.value(id)));
      broadcasts = broadcasts || (value.axes & ~tiled_.value(id).axes) != 0;
    }
    double slowdown = 1.1;
    // An operand that stays put meets the other in its bank groups every second repeat, and rows
    // are then walked one by one.
    if (broadcasts) {
      const int64_t row = plan_.tile[list_axes(value.axes).back()] * bytes_of(value.dtype);
      const double lanes_wasted = std::min(real(round_up(row, kRepeatBytes)) / real(row), 1.5);
      slowdown = (value.op == Op::Copy ? 1 : 1.6) * lanes_wasted;
    }
    if (value.op == Op::Reduce) slowdown = 1.5;
    return slowdown * bytes / kRepeatBytes + real(core_.vector_latency);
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
      cost.vector += vector_cycles(value);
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
  double buffer_bytes_ = 0;
};

}  // namespace

PlanEstimate estimate(const TiledFlow& tiled, const configs::Chip& chip) {
  return Estimator(tiled, chip).estimate();
}

}  // namespace aicsim::kernels::schedule
