#include "kernels/schedule/step_costs.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/bursts.h"

namespace aicsim::kernels::schedule {
namespace {

using ir::Op;

class StepEstimator {
 public:
  StepEstimator(const TiledFlow& tiled, const configs::Chip& chip)
      : tiled_(tiled),
        plan_(tiled.plan()),
        chip_(chip),
        core_(chip.vector_cores()),
        copies_bytes_(core_.runs("copy_ubuf_to_gm_align_b8")),
        adds_int16_(core_.runs("vadd.s16")),
        converts_int64_(core_.runs("vconv_s322s64")) {}

  StepCosts estimate() {
    Placement placement = tiled_.place();
    StepCosts costs{.preamble = cost_of(placement.preamble)};
    std::vector<ValueId> outer_values;
    for (Stage& stage : placement.stages) {
      outer_values.insert(outer_values.end(), stage.outer.begin(), stage.outer.end());
      if (!stage.inner.empty()) costs.passes.push_back(cost_of_pass(std::move(stage)));
    }
    costs.outer = cost_of(outer_values);
    costs.scratch_bytes = scratch_bytes_;
    costs.depend_on_sharing = depends_on_sharing_;
    return costs;
  }

 private:
  PassCost cost_of_pass(Stage stage) {
    PassCost pass{.step = cost_of(stage.inner)};
    for (const ValueId id : stage.inner) {
      const Value& value = tiled_.value(id);
      if (value.op != Op::Reduce) continue;
      const double bytes = tile_bytes(tiled_.value(value.operands[0]));
      ++pass.reductions;
      pass.accumulator_bytes += bytes;
      pass.result_bytes += tile_bytes(value);
      pass.finishing +=
          3 * bytes / kRepeatBytes + 8 * real(core_.vector_latency) + repacking_cycles(value);
    }
    pass.stage = std::move(stage);
    return pass;
  }

  double tile_bytes(const Value& value) const {
    return real(tiled_.elements(value)) * real(bytes_of(value.dtype));
  }

  // With `joins_rows`, rows that are end to end in GM are one burst even if UB pads them.
  Bursts bursts_of(const Value& value, bool joins_rows) const {
    Bursts bursts{.bytes = bytes_of(value.dtype)};
    int64_t pitch = bursts.bytes;
    bool is_contiguous = true;
    for (size_t axis = plan_.tile.size(); axis-- > 0;) {
      if (!contains(value.axes, axis)) continue;
      const int64_t extent = plan_.tile[axis];
      if (!is_contiguous) {
        bursts.count *= real(extent);
        continue;
      }
      bursts.bytes *= extent;
      pitch *= tiled_.flow().extents[axis];
      const bool is_padded = axis == last_axis(value.axes)
                                 ? !joins_rows && extent != tiled_.padded(extent)
                                 : bursts.bytes % kBlockBytes != 0;
      is_contiguous = bursts.bytes == pitch && !is_padded && !value.loads_half_rows();
    }
    bursts.alignment = std::gcd(chip_.l2.line_bytes, std::gcd(bursts.bytes, pitch));
    bursts.are_alone = bursts.count == 1;
    // The only burst starts where the tensor does.
    if (bursts.are_alone && (value.axes & tiled_.tiled_axes()) == 0) {
      bursts.alignment = chip_.l2.line_bytes;
    }
    return bursts;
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
      cost.vector +=
          packing_cycles(plan_.tile[last_axis(value.axes)], rows_of(value.axes), value.dtype);
    }
    (loads ? cost.load_bytes : cost.store_bytes) +=
        bursts_of(value, true).span(chip_.l2.line_bytes);
    (loads ? cost.load : cost.store) +=
        bursts.port_cycles(core_.pipes[index_of(loads ? Pipe::MTE2 : Pipe::MTE3)]);
    if (loads || copies_bytes_ || bursts.bytes % kBlockBytes == 0) return;
    depends_on_sharing_ = true;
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
      const int64_t row = plan_.tile[last_axis(value.axes)] * bytes_of(value.dtype) *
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

  // Two stores may share a buffer, and so may a store and a load.
  double largest_result_bytes(const std::vector<ValueId>& ids) const {
    double bytes = 0;
    for (const ValueId id : ids) {
      if (tiled_.value(id).op != Op::Store || tiled_.packs(tiled_.value(id))) continue;
      const Value& result = tiled_.value(tiled_.value(id).operands[0]);
      if (result.op != Op::Load && result.varies == tiled_.flow().all_axes()) {
        bytes = std::max(bytes, tile_bytes(result));
      }
    }
    return bytes;
  }

  StepCost cost_of(const std::vector<ValueId>& ids) {
    StepCost cost;
    for (const ValueId id : ids) {
      const Value& value = tiled_.value(id);
      const bool is_transfer = value.op == Op::Load || value.op == Op::Store;
      cost.buffer_bytes += tile_bytes(value) * (is_transfer ? real(plan_.buffers) : 1);
      if (is_transfer) {
        add_transfer(value, cost);
        if (value.op == Op::Load && !tiled_.packs(value)) cost.slot_bytes += tile_bytes(value);
        continue;
      }
      const bool accumulates = value.op == Op::Reduce && tiled_.tiles(tiled_.inner_axes()) > 1;
      cost.vector += vector_cycles(value) +
                     (accumulates ? 0 : repacking_cycles(value) + folding_cycles(value));
    }
    cost.slot_bytes += largest_result_bytes(ids);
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
  bool depends_on_sharing_ = false;
  double scratch_bytes_ = 0;
};

}  // namespace

StepCosts step_costs(const TiledFlow& tiled, const configs::Chip& chip) {
  return StepEstimator(tiled, chip).estimate();
}

}  // namespace aicsim::kernels::schedule
