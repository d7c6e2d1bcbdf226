// Each pipe's time for a chunk, from the chip's figures. The slowest sets the pace.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/bursts.h"
#include "kernels/schedule/cube/tiling_search.h"

namespace aicsim::kernels::schedule::cube {
namespace {

// Rows of a tensor in GM that one instruction moves.
struct Rows {
  int64_t count = 0;
  int64_t bytes = 0;
  int64_t pitch = 0;  // in bytes
};

// Two pipes that are nearly as slow as each other hold each other up a little.
double slower_of(double a, double b) {
  const double most = std::max(a, b);
  double closeness = std::min(a, b) / most;
  for (int squarings = 0; squarings < 4; ++squarings) closeness *= closeness;
  return most * (1 + closeness / 16);
}

double transfer_cycles(const configs::PipeDescription& pipe, double bytes_per_cycle,
                       const Rows& rows) {
  const Bursts bursts{real(rows.count), rows.bytes, std::gcd(rows.bytes, rows.pitch),
                      rows.count == 1};
  return real(pipe.instruction_cycles) + bursts.port_cycles(pipe, bytes_per_cycle, rows.pitch);
}

// A launch on as many vector cores as pay for themselves.
double vector_launch_cycles(double on_one_core, const configs::Chip& chip) {
  const double cores = std::clamp(std::sqrt(on_one_core / real(chip.launch.core_cycles + 1)), 1.0,
                                  real(chip.vector_cores().count));
  return real(chip.launch_overhead(static_cast<int>(cores)) + 4 * chip.l2.latency) +
         on_one_core / cores;
}

// A block of a matrix in that layout.
Rows rows_of(const dsl::MatrixLayout& layout, int64_t rows, int64_t columns, int64_t size) {
  if (layout.group == 0) {
    return {rows, std::min(columns, layout.row_stride) * size, layout.row_stride * size};
  }
  return {ceil_div(columns, layout.group), rows * layout.group * size, layout.group_stride * size};
}

class CubeCost {
 public:
  explicit CubeCost(const TiledProduct& tiled)
      : tiled_(tiled),
        tiling_(tiled.tiling),
        product_(tiled.work.product),
        chip_(tiled.features.chip),
        core_(tiled.features.core),
        size_(bytes_of(tiled.work.dtype)) {}

  double total() const {
    const double fullness =
        real(product_.k) / real(tiling_.split_k * tiled_.chunks() * tiling_.l1_k);
    const double fetch = fullness * (fetch_cycles() + bank_conflict_cycles());
    const double compute = fullness * compute_cycles();
    const double latency = real(chip_.l2.latency + chip_.hbm.latency);
    const double chunk = std::max({slower_of(fetch, compute), scalar_cycles(),
                                   (fetch + compute + latency) / real(tiled_.l1_slots())});
    const double multiply = chunk * real(tiled_.chunks());
    const double drain = drain_cycles();
    // With unit flags, only the step next to the drain runs beside it.
    const double hidden = tiled_.accumulators() > 1 ? multiply
                          : tiling_.unit_flag != 0  ? compute / real(tiled_.steps())
                                                    : 0;
    const double tile = multiply + std::max(drain - hidden, 0.0);
    const double pipeline = tile * real(tiled_.most_own_tiles() - 1) + multiply;
    return real(chip_.launch_overhead(static_cast<int>(tiling_.cores))) + latency + fetch +
           kept_cycles() + slower_of(pipeline, memory_cycles()) + drain + reduction_cycles();
  }

 private:
  int64_t whole(Side side) const { return side == Side::A ? product_.m : product_.n; }
  int64_t extent(Side side) const {
    return std::min(side == Side::A ? tiling_.tile_m : tiling_.tile_n, whole(side));
  }
  int64_t depth(Side side) const { return std::min(tiled_.l1_depth(side), product_.k); }

  Rows fetched(Side side) const {
    const dsl::MatrixLayout& layout = tiled_.layout(side);
    if (side == Side::A && product_.window) {
      const Patch patch = tiled_.patch();
      return rows_of(layout, patch.rows * patch.columns, patch.channels, size_);
    }
    return tiled_.is_transposed(side) ? rows_of(layout, depth(side), extent(side), size_)
                                      : rows_of(layout, extent(side), depth(side), size_);
  }

  double fetch_cycles(Side side) const {
    const configs::PipeDescription& pipe = core_.pipes[index_of(Pipe::MTE2)];
    double rate = std::min(pipe.bytes_per_cycle, chip_.l2.bytes_per_cycle / real(tiling_.cores));
    if (tiled_.is_staged(side)) {
      rate = std::min(rate, core_.bandwidth(Space::UB, Space::L1));
    } else if (tiled_.layout(side).group != dsl::fractal_depth(tiled_.work.dtype) &&
               core_.nd_to_nz.bytes_per_cycle > 0) {
      rate = std::min(rate, core_.nd_to_nz.bytes_per_cycle);
    }
    const Rows rows = fetched(side);
    const bool goes_row_by_row = tiled_.layout(side).row_stride > tiled_.features.longest_row;
    return transfer_cycles(pipe, rate, rows) +
           (goes_row_by_row ? real(rows.count * pipe.instruction_cycles) : 0);
  }

  double fetch_cycles() const {
    return (tiled_.is_kept(Side::A) ? 0 : fetch_cycles(Side::A)) +
           (tiled_.is_kept(Side::B) ? 0 : fetch_cycles(Side::B));
  }

  double kept_cycles() const {
    return tiling_.keep == 0 ? 0 : fetch_cycles(tiling_.keep == 1 ? Side::A : Side::B);
  }

  // What unfolding adds to each fractal.
  double img2col_cycles() const {
    if (!product_.window) return 0;
    const configs::Img2colDescription& unit = core_.cube.img2col;
    const dsl::WindowAxis& columns = product_.window->columns;
    if (columns.stride > unit.widest_stride ||
        !std::has_single_bit(static_cast<uint64_t>(columns.stride))) {
      return real(unit.most_cycles);
    }
    const double row_ends = dsl::kFractalRows / real(columns.outputs());
    return std::min(real(unit.most_cycles),
                    real(unit.stride_cycles * (columns.stride - 1)) +
                        std::min(1.0, row_ends) * (1 + row_ends) * real(unit.row_cycles));
  }

  // The copies alternate between L1's two banks, so of an odd number, two in a row share one.
  double bank_conflict_cycles() const {
    if (tiled_.l1_slots() == 1 || tiled_.l1_slots() % 2 == 0) return 0;
    const double feed = real(extent(Side::A)) / core_.bandwidth(Space::L1, Space::L0A) +
                        real(extent(Side::B)) / core_.bandwidth(Space::L1, Space::L0B);
    return core_.buffers[index_of(Space::L1)].write_stall * feed * real(size_ * tiling_.l1_k) /
           real(tiled_.l1_slots());
  }

  double compute_cycles() const {
    const double m = real(round_up(extent(Side::A), dsl::kFractalRows));
    const double n = real(round_up(extent(Side::B), dsl::kFractalRows));
    // For each element of K.
    const double mad = m * n / core_.cube.macs_per_cycle(tiled_.work.dtype);
    const double feed = real(size_) * (m / core_.bandwidth(Space::L1, Space::L0A) +
                                       m * img2col_cycles() / kFractalBytes +
                                       n / core_.bandwidth(Space::L1, Space::L0B));
    const double latency = real(core_.path(Space::L1, Space::L0A).latency + core_.cube.latency);
    const double step = real(tiling_.l0_k);
    const double last_step = real(tiling_.l1_k - (tiled_.steps() - 1) * tiling_.l0_k);
    if (tiled_.l0_slots() == 1) {
      return (mad + feed) * real(tiling_.l1_k) + latency * real(tiled_.steps());
    }
    // A step's mad runs beside the next step's loads.
    const auto turn = [&](double multiplied, double fed) {
      return std::max({mad * multiplied + real(core_.cube.instruction_cycles), feed * fed,
                       (mad * multiplied + feed * fed + latency) / 2});
    };
    const double turns = tiled_.steps() == 1 ? turn(step, step)
                                             : turn(step, step) * real(tiled_.steps() - 2) +
                                                   turn(step, last_step) + turn(last_step, step);
    // With an odd number of steps in a round, its last and its first share a slot.
    const bool collides = tiled_.l1_slots() * tiled_.steps() % 2 != 0;
    return turns + (collides ? (feed * step + latency) / real(tiled_.l1_slots()) : 0);
  }

  // Rough counts of the scalar instructions in the loop.
  double scalar_cycles() const {
    constexpr int64_t kForChunk = 150;
    constexpr int64_t kForStep = 70;
    constexpr int64_t kForStagedGroup = 12;
    constexpr int64_t kForUnfoldedRow = 30;
    int64_t count = kForChunk + kForStep * tiled_.steps();
    for (const Side side : {Side::A, Side::B}) {
      if (tiled_.is_staged(side))
        count += kForStagedGroup * ceil_div(fetched(side).bytes, kBlockBytes);
    }
    if (product_.window && !tiled_.features.unfolds_whole_steps) {
      count += kForUnfoldedRow * tiled_.steps() * tiled_.padded(Side::A) / dsl::kFractalRows;
    }
    return real(count * core_.scalar.alu);
  }

  Rows stored() const {
    const DType dtype = tiling_.split_k > 1 ? DType::Float32 : tiled_.work.stored;
    return rows_of(product_.c, extent(Side::A), extent(Side::B), bytes_of(dtype));
  }

  double drain_cycles() const {
    const DType sums = dsl::accumulator_of(tiled_.work.dtype);
    const Rows rows = stored();
    const double bytes = real(tiled_.padded(Side::A) * tiled_.padded(Side::B) * bytes_of(sums));
    if (tiled_.features.has_fixpipe) {
      const configs::PipeDescription& pipe = core_.pipes[index_of(Pipe::FIX)];
      return std::max(bytes / core_.bandwidth(Space::L0C, Space::GM),
                      transfer_cycles(pipe, pipe.bytes_per_cycle, rows));
    }
    const configs::PipeDescription& pipe = core_.pipes[index_of(Pipe::MTE3)];
    return std::max(bytes / core_.bandwidth(Space::L0C, Space::UB) + bytes / kRepeatBytes,
                    transfer_cycles(pipe, pipe.bytes_per_cycle, rows));
  }

  // Reading the operands from HBM once, and the streamed one again for each further band.
  double memory_cycles() const {
    const Side banded = tiling_.block_order == 0 ? Side::A : Side::B;
    double bytes = 0;
    for (const Side side : {Side::A, Side::B}) {
      const Shape& strides = tiled_.layout(side).batch_strides;
      double fetches =
          real(whole(side)) / real(extent(side)) * real(product_.k) / real(depth(side));
      if (side != banded) fetches *= real(ceil_div(tiled_.tiles(banded), tiling_.l2_tile));
      for (size_t axis = 0; axis < strides.size(); ++axis) {
        if (strides[axis] != 0) fetches *= real(product_.batch[axis]);
      }
      const Rows rows = fetched(side);
      const int64_t line = chip_.l2.line_bytes;
      const int64_t run = rows.bytes == rows.pitch ? line : std::min(rows.bytes, line);
      bytes += fetches * real(rows.count * rows.bytes) *
               (1 + real(chip_.hbm.read_overhead_bytes) / real(run));
    }
    return (bytes + filled_bytes()) / chip_.hbm.bytes_per_cycle;
  }

  // L2 fetches a line of the result before it writes only a part of it.
  double filled_bytes() const {
    const int64_t line = chip_.l2.line_bytes;
    const Rows rows = stored();
    if (rows.bytes == rows.pitch || std::gcd(rows.bytes, rows.pitch) % line == 0) return 0;
    return real(tiled_.tiles() * rows.count * std::min(rows.bytes, line));
  }

  // A second launch adds the parts up.
  double reduction_cycles() const {
    if (tiling_.split_k == 1) return 0;
    const double sums = real(element_count(product_.batch) * product_.m * product_.n);
    return vector_launch_cycles(real((tiling_.split_k + 1) * bytes_of(DType::Float32)) * sums /
                                    chip_.vector_cores().bandwidth(Space::UB, Space::GM),
                                chip_);
  }

  const TiledProduct& tiled_;
  const CubeTiling& tiling_;
  const dsl::Product& product_;
  const configs::Chip& chip_;
  const configs::CoreKind& core_;
  int64_t size_;
};

}  // namespace

double estimate_cycles(const TiledProduct& tiled) { return CubeCost(tiled).total(); }

double estimate_repacking(int64_t bytes, const configs::Chip& chip) {
  if (bytes == 0) return 0;
  constexpr int64_t kUsualRowBytes = 1024;
  const Bursts rows{real(bytes) / kUsualRowBytes, kUsualRowBytes, 1};
  // A core has few tiles, so their stores hardly overlap their loads, which miss L2.
  const double loads = rows.unaligned_cycles(chip.vector_cores().pipes[index_of(Pipe::MTE2)]);
  const double stores = real(bytes) / chip.vector_cores().bandwidth(Space::UB, Space::GM);
  return vector_launch_cycles(loads + stores, chip) + 2 * real(chip.hbm.latency);
}

}  // namespace aicsim::kernels::schedule::cube
