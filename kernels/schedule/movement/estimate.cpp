// Rough cycles for a plan, from the chip's own figures.
#include <algorithm>
#include <numeric>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/bursts.h"
#include "kernels/schedule/movement/plan.h"

namespace aicsim::kernels::movement {
namespace {

using schedule::real;

// One end's transfers of a whole tile.
struct Transfers {
  int64_t bytes = 0;  // of each
  int64_t count = 1;
  int64_t instructions = 1;
  int64_t alignment = 0;  // that every one starts on, in bytes
  int64_t pitch = 0;      // between those of one instruction, in bytes
};

Transfers bursts_of(const RegionPlan& plan, End end, Unit unit) {
  const Region& region = plan.region;
  const bool loads = end == End::Source;
  const Side& side = loads ? plan.source : plan.destination;
  const bool looks_up = loads && region.lookup && !plan.shape.picked_axis;
  Transfers bursts{.bytes = 1, .alignment = loads ? region.from_offset : region.to_offset};
  if (looks_up) bursts.alignment = std::gcd(bursts.alignment, region.lookup->stride);
  int64_t longest = 1;
  const auto add = [&](int64_t extent, int64_t stride, bool in_burst, bool is_looked_up) {
    if (extent == 1) return;
    if (in_burst) {
      bursts.bytes += (extent - 1) * stride;
      return;
    }
    bursts.count *= extent;
    bursts.alignment = std::gcd(bursts.alignment, stride);
    if (is_looked_up || extent < longest) return;
    longest = extent;
    bursts.pitch = stride * unit.bytes;
  };
  for (size_t i = 0; i < side.axes.size(); ++i) {
    const auto& [extent, stride, local_stride, in_burst] = side.axes[i];
    const bool is_looked_up = looks_up && region.axes[i].index_stride != 0;
    if (plan.shape.extents[i] < region.axes[i].extent) {
      bursts.alignment = std::gcd(bursts.alignment, extent * stride);
    }
    if (i != plan.shape.lane_axis || !side.lanes_are_bursts) {
      add(extent, stride, in_burst, is_looked_up);
      continue;
    }
    const int64_t fine = plan.shape.lanes_are_far ? plan.shape.depth : unit.lanes();
    add(std::min(fine, extent), stride, in_burst, is_looked_up);
    add(ceil_div(extent, fine), fine * stride, false, is_looked_up);
  }
  bursts.bytes *= unit.bytes;
  bursts.alignment *= unit.bytes;
  bursts.instructions = bursts.count / longest;
  return bursts;
}

class Estimator {
 public:
  Estimator(const RegionPlan& plan, const Setting& setting)
      : plan_(plan), setting_(setting), chip_(*setting.chip), core_(chip_.vector_cores()) {}

  Estimate run(double share) {
    double load = 0;
    double store = 0;
    double vector = 0;
    double memory = 0;
    for (const RegionPlan* part : plan_.plans_at(End::Source)) {
      load += transfer(bursts_of(*part, End::Source, setting_.unit), Pipe::MTE2);
      vector += transposes(part->source);
      memory += reading(part->region);
    }
    for (const RegionPlan* part : plan_.plans_at(End::Destination)) {
      const Transfers stores = bursts_of(*part, End::Destination, setting_.unit);
      store += transfer(stores, Pipe::MTE3);
      vector += transposes(part->destination);
      memory += writing(part->region, stores);
    }
    for (const RegionPlan* part : plan_.plans_at(plan_.parted_end)) vector += copying(*part);
    scalar_ += real(std::ssize(plan_.region.axes) * core_.scalar.divide);
    const double waits = real(chip_.l2.write_latency) +
                         (plan_.region.is_fill() ? 0 : real(chip_.l2.latency + chip_.hbm.latency));
    const double alone = std::max(load + vector + store, scalar_) + waits;
    const double each = std::max({load, vector, store, scalar_, alone / real(setting_.buffers)});

    const int64_t tiles = plan_.tiles();
    const int64_t cores = std::min(tiles, setting_.cores);
    Estimate result{.core_cycles = real(cores) * alone + real(tiles - cores) * each,
                    .memory_cycles = memory};
    // The longest core's time counts in full only once the other regions have run out of work for
    // the other cores.
    const double longest = alone + real(ceil_div(tiles, cores) - 1) * each;
    const double others = real(plan_.region.written() * setting_.unit.bytes) * (1 / share - 1) /
                          chip_.hbm.bytes_per_cycle;
    const double on_cores =
        std::max({longest * share, longest - others, result.core_cycles / real(setting_.cores)});
    // Cores and memory never overlap perfectly.
    result.cycles =
        std::max(on_cores, result.memory_cycles) + (on_cores + result.memory_cycles) / 4;
    return result;
  }

 private:
  // The scalar unit's time to work out two addresses, issue an instruction and go round a loop.
  double issue() const {
    const isa::ScalarCosts& costs = core_.scalar;
    return real(2 * costs.multiply + 3 * costs.alu + costs.taken_branch +
                core_.scalar_unit.dispatch);
  }

  double look_up() const {
    return issue() + real(core_.data_cache.latency) +
           real((chip_.l2.latency + chip_.hbm.latency) * bytes_of(plan_.region.lookup->dtype)) /
               real(core_.data_cache.line_bytes);
  }

  double transfer(Transfers bursts, Pipe pipe) {
    const configs::PipeDescription& port = core_.pipes[index_of(pipe)];
    double patching = 0;
    if (!core_.runs("copy_gm_to_ubuf_align_b8")) {
      // Gaps count blocks, so an instruction takes only bursts that are whole blocks apart.
      bursts.instructions = std::min(
          bursts.count, bursts.instructions * kBlockBytes / std::gcd(bursts.pitch, kBlockBytes));
      if (pipe == Pipe::MTE3 && bursts.bytes < kBlockBytes) {
        patching = real(bursts.bytes / setting_.unit.bytes) *
                   (issue() + real(core_.scalar_unit.buffer_load));
        scalar_ += real(bursts.count) * patching;
      } else if (pipe == Pipe::MTE3 && bursts.bytes % kBlockBytes != 0) {
        // The last block of each burst is realigned, and goes after a barrier.
        bursts.instructions *= 2;
        patching = 2 * port.unaligned_request.cycles +
                   real(2 * chip_.l2.write_latency) / real(bursts.count);
      }
    }
    const bool looks_up = pipe == Pipe::MTE2 && plan_.region.lookup && !plan_.shape.picked_axis;
    scalar_ += real(bursts.instructions) * (issue() + (looks_up ? look_up() : 0));
    const schedule::Bursts one{1, bursts.bytes, bursts.alignment,
                               bursts.count <= bursts.instructions};
    return real(bursts.count) * (one.port_cycles(port) + patching) +
           real(bursts.instructions * port.instruction_cycles);
  }

  double transposes(const Side& side) const {
    if (!side.is_transposed()) return 0;
    const configs::VectorTiming& timing = core_.vector.timing_of("scatter_vnchwconv");
    const configs::VectorTiming& setting = core_.vector.timing_of("set_va_reg_sb");
    const int64_t groups = core_.buffers[index_of(Space::UB)].bank_groups;
    const int64_t turns = std::gcd(side.lane_stride / setting_.unit.in_block(), groups);
    const double instruction = 4 * real(setting.min_cycles + setting.latency);
    const double repeats = real(side.rows * side.row_blocks);
    return (setting_.unit.bytes == 1 ? 4 : 1) *
           (real(std::min(side.rows, side.row_blocks)) * instruction +
            repeats * std::max(timing.repeat_cycles, real(turns)));
  }

  double copying(const RegionPlan& part) {
    const CellCopy& copy = part.copy;
    const double cycles = copy.pads ? real(part.destination.cell_blocks / kBlocksPerRepeat) : 0;
    if (!copy.is_needed) return cycles;
    int64_t instructions = 1;
    for (const CellAxis& loop : copy.loops) instructions *= loop.extent;
    if (const auto picked = plan_.shape.picked_axis) {
      instructions *= plan_.shape.extents[*picked];
      scalar_ += real(plan_.shape.extents[*picked]) * look_up();
    }
    scalar_ += real(instructions) * issue();
    const double each = real(copy.burst_blocks * copy.bursts.extent) / kBlocksPerRepeat;
    return cycles + real(instructions) * std::max(each, issue()) + real(core_.vector_latency);
  }

  // HBM's time to deliver that many units.
  double fetching(double units) const {
    const int64_t line = chip_.l2.line_bytes;
    return units * real(setting_.unit.bytes * (line + chip_.hbm.read_overhead_bytes)) / real(line) /
           chip_.hbm.bytes_per_cycle;
  }

  double reading(const Region& region) const {
    double units = 1;
    for (const Axis& axis : region.axes) units *= real(axis.extent);
    return fetching(units);
  }

  // A line that is written in parts is read first.
  double writing(const Region& region, const Transfers& stores) const {
    const int64_t line = chip_.l2.line_bytes;
    if (stores.alignment % line == 0 && stores.bytes % line == 0) return 0;
    return fetching(real(region.written()) * std::min(1.0, real(line) / real(stores.bytes)));
  }

  const RegionPlan& plan_;
  const Setting& setting_;
  const configs::Chip& chip_;
  const configs::CoreKind& core_;
  double scalar_ = 0;
};

}  // namespace

Estimate estimate(const RegionPlan& plan, const Setting& setting, double share) {
  return Estimator(plan, setting).run(share);
}

}  // namespace aicsim::kernels::movement
