#include "kernels/schedule/cost_model.h"

#include <algorithm>
#include <bit>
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

// How a tile crosses to or from GM.
struct Bursts {
  double count = 1;
  int64_t bytes = 0;
  int64_t alignment = 1;  // of where each starts

  // Each piece that a burst touches costs as much as a whole one.
  double span(int64_t piece) const {
    return count * real(bytes + piece - std::min(alignment, piece));
  }
};

class Estimator {
 public:
  Estimator(const TiledFlow& tiled, const configs::Chip& chip)
      : tiled_(tiled),
        plan_(tiled.plan()),
        chip_(chip),
        core_(chip.vector_cores()),
        copies_bytes_(core_.runs("copy_ubuf_to_gm_align_b8")),
        adds_int16_(core_.runs("vadd.s16")),
        converts_int64_(core_.runs("vconv_s322s64")) {}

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
      return {cycles + slower_of(loop_cycles(outer, outer_trips), outer_memory),
              buffer_bytes_ + scratch_bytes_};
    }

    // All cores meet their first outer tile together, and leave the memory idle meanwhile.
    cycles += outer.serial() + outer_memory;
    double unhidden = (outer_trips - 1) * outer.serial();
    bool is_cold = true;
    for (const Stage& stage : placement.stages) {
      if (stage.inner.empty()) continue;
      const StepCost step = cost_of(stage.inner);
      const double finishing = finishing_cycles(stage);
      const std::optional<int64_t> sampled = tiled_.sampled_trips(stage);
      const double trips = sampled ? real(*sampled) : inner_trips;
      cycles +=
          finishing + slower_of(outer_trips * loop_cycles(step, trips) +
                                    (outer_trips - 1) * finishing + std::exchange(unhidden, 0),
                                memory_cycles(step, all_tiles * trips / inner_trips, is_cold));
      is_cold = is_cold && trips < inner_trips;
    }
    return {cycles, buffer_bytes_ + scratch_bytes_};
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
      cycles += 3 * bytes / kRepeatBytes + 8 * real(core_.vector_latency) + repacking_cycles(value);
      buffer_bytes_ += bytes;
      if (plan_.split == 1) continue;
      const double gathered = real(plan_.split) * tile_bytes(value);
      cycles += real(2 * chip_.l2.latency + core_.cross_core.latency) + gathered / port(Pipe::MTE2);
      buffer_bytes_ += gathered;
    }
    if (cycles > 0 && plan_.split > 1 && core_.cross_core.flag_ids == 0) {
      cycles += real(chip_.launch_overhead(static_cast<int>(plan_.cores)));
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

  // With `joins_rows`, rows that are end to end in GM are one burst even if UB pads them.
  Bursts bursts_of(const Value& value, bool joins_rows) const {
    const std::vector<size_t> axes = list_axes(value.axes);
    Bursts bursts{.bytes = bytes_of(value.dtype)};
    int64_t pitch = bursts.bytes;
    bool is_contiguous = true;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      const int64_t extent = plan_.tile[*axis];
      if (!is_contiguous) {
        bursts.count *= real(extent);
        continue;
      }
      bursts.bytes *= extent;
      pitch *= tiled_.flow().extents[*axis];
      const bool is_padded = axis == axes.rbegin() ? !joins_rows && extent != tiled_.padded(extent)
                                                   : bursts.bytes % kBlockBytes != 0;
      is_contiguous = bursts.bytes == pitch && !is_padded;
    }
    bursts.alignment = std::gcd(chip_.l2.line_bytes, std::gcd(bursts.bytes, pitch));
    // The only burst starts where the tensor does.
    if (bursts.count == 1 && (value.axes & tiled_.tiled_axes()) == 0) {
      bursts.alignment = chip_.l2.line_bytes;
    }
    return bursts;
  }

  double port_cycles(const Bursts& bursts, Pipe pipe) const {
    const configs::PipeDescription& engine = core_.pipes[index_of(pipe)];
    const auto cycles = [&](const configs::RequestDescription& request) {
      return bursts.span(request.bytes) / real(request.bytes) * request.cycles;
    };
    const double aligned = std::min(1.0, real(bursts.alignment) / kBlockBytes);
    return std::max(
        bursts.count * real(bursts.bytes) / engine.bytes_per_cycle,
        aligned * cycles(engine.request) + (1 - aligned) * cycles(engine.unaligned_request));
  }

  // Packing that many rows, or spacing them out: five passes, two of them transposes.
  double packing_cycles(int64_t row, int64_t rows, DType dtype) {
    if (row * bytes_of(dtype) % kBlockBytes == 0) return 0;
    const double bytes = real(round_up(rows * round_up(row * bytes_of(dtype), kBlockBytes),
                                       packing_square_bytes(row, dtype)));
    scratch_bytes_ = std::max(scratch_bytes_, 2 * bytes);
    return 6 * bytes / kRepeatBytes + 18 * real(core_.vector_latency);
  }

  int64_t rows_of(AxisSet axes) const {
    int64_t rows = 1;
    for (const size_t axis : list_axes(axes & ~innermost(axes))) rows *= plan_.tile[axis];
    return rows;
  }

  // What a value costs on top if it is packed and its operand is not, or the other way round.
  double repacking_cycles(const Value& value) {
    if (value.op != Op::Copy && value.op != Op::Reduce) return 0;
    const Value& operand = tiled_.value(value.operands[0]);
    if (tiled_.is_packed(value) == tiled_.is_packed(operand) ||
        (operand.axes & tiled_.flow().last_two_axes()) == 0)
      return 0;
    // Only the rows that differ are repacked.
    const AxisSet fewer = value.op == Op::Copy ? operand.axes : value.axes;
    return packing_cycles(plan_.tile.back(), rows_of(fewer | innermost(tiled_.flow().all_axes())),
                          value.dtype);
  }

  void add_transfer(const Value& value, StepCost& cost) {
    const bool loads = value.op == Op::Load;
    const bool packs = tiled_.packs(value);
    Bursts bursts = bursts_of(value, packs || tiled_.is_packed(value));
    const bool shifts_tails = !loads && !copies_bytes_ && bursts.bytes % kBlockBytes != 0;
    const bool must_pack =
        shifts_tails && bursts.bytes < kBlockBytes && bursts_of(value, true).count < bursts.count;
    if (packs || must_pack) {
      bursts = bursts_of(value, true);
      cost.vector += packing_cycles(plan_.tile[list_axes(value.axes).back()], rows_of(value.axes),
                                    value.dtype);
    }
    (loads ? cost.load_bytes : cost.store_bytes) +=
        bursts_of(value, true).span(chip_.l2.line_bytes);
    (loads ? cost.load : cost.store) += port_cycles(bursts, loads ? Pipe::MTE2 : Pipe::MTE3);
    if (loads || copies_bytes_ || bursts.bytes % kBlockBytes == 0) return;
    if (tiled_.collects(value)) {
      cost.vector += real(core_.vector_latency);
    } else if (bursts.bytes < kBlockBytes) {
      cost.vector +=
          bursts.count * real(bursts.bytes / bytes_of(value.dtype) * chip_.l2.write_latency);
    } else {
      cost.vector += 2 * bursts.count + 14 * real(core_.vector_latency);
      cost.store += real(chip_.l2.write_latency) +
                    bursts.count * core_.pipes[index_of(Pipe::MTE3)].unaligned_request.cycles;
    }
  }

  bool needs_scalar_unit(const Value& value) const {
    if (value.operands.empty() || value.op == Op::Splat) return false;
    const DType from = tiled_.value(value.operands[0]).dtype;
    const auto involves = [&](DType dtype) { return from == dtype || value.dtype == dtype; };
    if (value.op == Op::Convert) {
      return (involves(DType::Int64) && !converts_int64_) ||
             (involves(DType::Int16) && !adds_int16_);
    }
    if (is_float(from) || value.op == Op::Copy) return false;
    return value.op == Op::Div || value.op == Op::Mod || value.op == Op::Select ||
           involves(DType::Int64) || (involves(DType::Int16) && !adds_int16_);
  }

  double vector_cycles(const Value& value) const {
    if (needs_scalar_unit(value)) {
      const auto each = core_.scalar_unit.buffer_load * (value.operands.size() + 2);
      return real(tiled_.elements(tiled_.value(value.operands[0]))) * real(each);
    }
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
      const int64_t row = plan_.tile[list_axes(value.axes).back()] * bytes_of(value.dtype) *
                          (tiled_.is_packed(value) ? plan_.tile[plan_.tile.size() - 2] : 1);
      const double lanes_wasted = std::min(real(round_up(row, kRepeatBytes)) / real(row), 1.5);
      slowdown = (value.op == Op::Copy ? 1 : 1.6) * lanes_wasted;
    }
    if (value.op == Op::Reduce) slowdown = 1.5;
    return slowdown * bytes / kRepeatBytes + real(core_.vector_latency);
  }

  // A reduction halves its operand again and again, and each step waits for the one before.
  double folding_cycles(const Value& value) const {
    if (value.op != Op::Reduce) return 0;
    int64_t terms = 1;
    for (const size_t axis : list_axes(tiled_.flow().reduced)) terms *= plan_.tile[axis];
    return real(std::bit_width(static_cast<uint64_t>(terms - 1))) * real(core_.vector_latency);
  }

  StepCost cost_of(const std::vector<ValueId>& ids) {
    StepCost cost;
    for (const ValueId id : ids) {
      const Value& value = tiled_.value(id);
      const bool is_transfer = value.op == Op::Load || value.op == Op::Store;
      cost.buffer_bytes += tile_bytes(value) * (is_transfer ? real(plan_.buffers) : 1);
      if (is_transfer) {
        add_transfer(value, cost);
        continue;
      }
      const bool accumulates = value.op == Op::Reduce && tiled_.tiles(tiled_.inner_axes()) > 1;
      cost.vector += vector_cycles(value) +
                     (accumulates ? 0 : repacking_cycles(value) + folding_cycles(value));
    }
    const double latency = real(chip_.l2.latency);
    if (cost.load_bytes > 0) cost.load += latency + real(chip_.hbm.latency);
    if (cost.store_bytes > 0) cost.store += latency;
    return cost;
  }

  const TiledFlow& tiled_;
  const TilePlan& plan_;
  const configs::Chip& chip_;
  const configs::CoreKind& core_;
  bool copies_bytes_;
  bool adds_int16_;
  bool converts_int64_;
  double buffer_bytes_ = 0;
  double scratch_bytes_ = 0;  // the most that one step of packing needs
};

}  // namespace

PlanEstimate estimate(const TiledFlow& tiled, const configs::Chip& chip) {
  return Estimator(tiled, chip).estimate();
}

}  // namespace aicsim::kernels::schedule
