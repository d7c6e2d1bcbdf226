// Each pipe's time for a chunk, from the chip's figures. The slowest sets the pace.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/cube/tiling_search.h"

namespace aicsim::kernels::schedule::cube {
namespace {

// Rows of a tensor in GM that one instruction moves.
struct Rows {
  int64_t count = 0;
  int64_t bytes = 0;
  int64_t pitch = 0;  // in bytes

  double total() const { return static_cast<double>(count * bytes); }
};

double transfer_cycles(const configs::PipeDescription& pipe, double bytes_per_cycle, Rows rows) {
  if (rows.bytes == rows.pitch) rows = {1, rows.count * rows.bytes, 0};
  const int64_t alignment = std::gcd(rows.bytes, rows.pitch);
  const configs::RequestDescription& request =
      alignment % kBlockBytes == 0 || rows.count == 1 ? pipe.request : pipe.unaligned_request;
  const double requests =
      static_cast<double>(rows.bytes + request.bytes - std::gcd(alignment, request.bytes)) /
      static_cast<double>(request.bytes);
  return static_cast<double>(pipe.instruction_cycles) +
         std::max(rows.total() / bytes_per_cycle,
                  static_cast<double>(rows.count) * requests * request.cycles);
}

// A block of a matrix in that layout.
Rows rows_of(const dsl::MatrixLayout& layout, int64_t rows, int64_t columns, int64_t size) {
  if (layout.group == 0)
    return {rows, std::min(columns, layout.row_stride) * size, layout.row_stride * size};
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
    const double share = static_cast<double>(product_.k) /
                         static_cast<double>(tiling_.split_k * tiled_.chunks() * tiling_.l1_k);
    const double fetch = fetch_cycles();
    const double compute = compute_cycles();
    const auto latency = static_cast<double>(chip_.l2.latency + chip_.hbm.latency);
    const double chunk =
        std::max({share * fetch, share * compute, scalar_cycles(),
                  (share * (fetch + compute) + latency) / static_cast<double>(tiled_.l1_slots())});
    const double multiply = chunk * static_cast<double>(tiled_.chunks());
    const double drain = drain_cycles();
    // With unit flags, only the steps next to the drain run beside it.
    const double hidden = tiled_.accumulators() > 1 ? multiply
                          : tiling_.unit_flag != 0  ? compute / static_cast<double>(tiled_.steps())
                                                    : 0;
    const double tile = std::max(multiply, multiply + drain - hidden);
    const double pipeline = tile * static_cast<double>(tiled_.most_own_tiles() - 1) + multiply;
    return static_cast<double>(chip_.launch_overhead(static_cast<int>(tiling_.cores))) + latency +
           fetch + kept_cycles() + std::max(pipeline, memory_cycles()) + drain + reduction_cycles();
  }

 private:
  int64_t extent(Side side) const {
    return side == Side::A ? std::min(tiling_.tile_m, product_.m)
                           : std::min(tiling_.tile_n, product_.n);
  }

  Rows fetched(Side side) const {
    const dsl::MatrixLayout& layout = tiled_.layout(side);
    if (side == Side::A && product_.window) {
      const Patch patch = tiled_.patch();
      return rows_of(layout, patch.rows * patch.columns, patch.channels, size_);
    }
    const int64_t depth = std::min(tiled_.l1_depth(side), product_.k);
    return tiled_.is_transposed(side) ? rows_of(layout, depth, extent(side), size_)
                                      : rows_of(layout, extent(side), depth, size_);
  }

  double fetch_cycles(Side side) const {
    const configs::PipeDescription& pipe = core_.pipes[index_of(Pipe::MTE2)];
    double rate = std::min(pipe.bytes_per_cycle,
                           chip_.l2.bytes_per_cycle / static_cast<double>(tiling_.cores));
    if (tiled_.is_staged(side)) {
      rate = std::min(rate, core_.bandwidth(Space::UB, Space::L1));
    } else if (tiled_.layout(side).group != dsl::fractal_depth(tiled_.work.dtype) &&
               core_.nd_to_nz.bytes_per_cycle > 0) {
      rate = std::min(rate, core_.nd_to_nz.bytes_per_cycle);
    }
    return transfer_cycles(pipe, rate, fetched(side));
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
    const auto most = static_cast<double>(unit.most_cycles);
    if (columns.stride > unit.widest_stride ||
        !std::has_single_bit(static_cast<uint64_t>(columns.stride))) {
      return most;
    }
    const double rows = std::min(1.0, dsl::kFractalRows / static_cast<double>(columns.outputs())) *
                        (1 + dsl::kFractalRows / static_cast<double>(columns.outputs()));
    return std::min(most, static_cast<double>(unit.stride_cycles * (columns.stride - 1)) +
                              rows * static_cast<double>(unit.row_cycles));
  }

  double compute_cycles() const {
    const auto m = static_cast<double>(round_up(extent(Side::A), dsl::kFractalRows));
    const auto n = static_cast<double>(round_up(extent(Side::B), dsl::kFractalRows));
    const auto k = static_cast<double>(tiling_.l1_k);
    const auto steps = static_cast<double>(tiled_.steps());
    const double bytes = k * static_cast<double>(size_);
    const double mad = m * n * k / core_.cube.macs_per_cycle(tiled_.work.dtype) +
                       steps * static_cast<double>(core_.cube.instruction_cycles);
    const double feed = m * bytes / core_.bandwidth(Space::L1, Space::L0A) +
                        m * bytes / kFractalBytes * img2col_cycles() +
                        n * bytes / core_.bandwidth(Space::L1, Space::L0B);
    const double latencies =
        steps * static_cast<double>(core_.path(Space::L1, Space::L0A).latency + core_.cube.latency);
    return std::max({mad, feed, (mad + feed + latencies) / static_cast<double>(tiled_.l0_slots())});
  }

  double scalar_cycles() const {
    constexpr int64_t kForChunk = 200;
    constexpr int64_t kForStep = 70;
    return static_cast<double>((kForChunk + kForStep * tiled_.steps()) * core_.scalar.alu);
  }

  double drain_cycles() const {
    const DType sums = dsl::accumulator_of(tiled_.work.dtype);
    const int64_t size = bytes_of(tiling_.split_k > 1 ? sums : tiled_.work.stored);
    const Rows rows = rows_of(product_.c, extent(Side::A), extent(Side::B), size);
    const bool has_fixpipe = tiled_.features.has_fixpipe;
    const configs::PipeDescription& pipe =
        core_.pipes[index_of(has_fixpipe ? Pipe::FIX : Pipe::MTE3)];
    const double read =
        static_cast<double>(tiled_.padded(Side::A) * tiled_.padded(Side::B) * bytes_of(sums)) /
        core_.bandwidth(Space::L0C, has_fixpipe ? Space::GM : Space::UB);
    return std::max(has_fixpipe ? read : 2 * read,
                    transfer_cycles(pipe, pipe.bytes_per_cycle, rows));
  }

  // Reading the operands from HBM once, and the streamed one again for each further band.
  double memory_cycles() const {
    const Side banded = tiling_.block_order == 0 ? Side::A : Side::B;
    double cycles = 0;
    for (const Side side : {Side::A, Side::B}) {
      const Shape& strides = tiled_.layout(side).batch_strides;
      int64_t passes = side == banded ? 1 : ceil_div(tiled_.tiles(banded), tiling_.l2_tile);
      for (size_t axis = 0; axis < strides.size(); ++axis) {
        if (strides[axis] != 0) passes *= product_.batch[axis];
      }
      const Rows rows = fetched(side);
      const int64_t run = rows.bytes == rows.pitch ? chip_.l2.line_bytes
                                                   : std::min(rows.bytes, chip_.l2.line_bytes);
      const int64_t chunks = tiled_.is_kept(side) ? 1 : ceil_div(product_.k, tiling_.l1_k);
      const double whole =
          side == Side::B ? static_cast<double>(product_.n) : static_cast<double>(product_.m);
      const double depth =
          tiled_.is_kept(side)
              ? 1
              : static_cast<double>(product_.k) /
                    static_cast<double>(chunks * std::min(tiling_.l1_k, product_.k));
      cycles += rows.total() * depth * static_cast<double>(chunks * passes) * whole /
                static_cast<double>(extent(side)) *
                (1 + static_cast<double>(chip_.hbm.read_overhead_bytes) / static_cast<double>(run));
    }
    return cycles / chip_.hbm.bytes_per_cycle;
  }

  // A second launch adds the parts up.
  double reduction_cycles() const {
    if (tiling_.split_k == 1) return 0;
    const configs::CoreKind& vector = chip_.vector_cores();
    const double one_core =
        static_cast<double>((tiling_.split_k + 1) * element_count(product_.batch) * product_.m *
                            product_.n * bytes_of(DType::Float32)) /
        vector.pipes[index_of(Pipe::MTE3)].bytes_per_cycle;
    const double cores =
        std::clamp(std::sqrt(one_core / static_cast<double>(chip_.launch.core_cycles + 1)), 1.0,
                   static_cast<double>(vector.count));
    return static_cast<double>(chip_.launch_overhead(static_cast<int>(cores)) +
                               4 * chip_.l2.latency) +
           one_core / cores;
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

}  // namespace aicsim::kernels::schedule::cube
