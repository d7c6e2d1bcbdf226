#include "kernels/schedule/window/window_plan.h"

#include <cmath>
#include <numeric>
#include <set>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/bursts.h"

namespace aicsim::kernels::window {
namespace {

using schedule::real;
using Sizes = std::set<int64_t>;

// Tile sizes in multiples of `unit` that cut `whole` into 1, 2, 3, 4, 6, 8, ... even parts.
Sizes even_parts(int64_t whole, int64_t unit = 1) {
  Sizes sizes{unit};
  for (int64_t power = 1; power <= whole; power *= 2) {
    for (const int64_t parts : {power, power + power / 2}) {
      sizes.insert(round_up(ceil_div(whole, parts), unit));
    }
  }
  return sizes;
}

// The whole window; and for one that may not fit, some of its rows, or part of one row.
std::vector<std::pair<int64_t, int64_t>> tap_choices(const SlidingWindow& window, int64_t room) {
  constexpr int64_t kRoomForEachTap = 1024;
  std::vector<std::pair<int64_t, int64_t>> choices{{window.rows.kernel, window.columns.kernel}};
  const auto may_not_fit = [&] {
    const auto [rows, columns] = choices.back();
    return AxisTile{1, rows}.span(window.rows) * AxisTile{1, columns}.span(window.columns) >
           room / kRoomForEachTap;
  };
  const auto smaller_divisor = [](int64_t whole, int64_t taps) {
    for (taps /= 2; whole % taps != 0;) --taps;
    return taps;
  };
  while (may_not_fit()) {
    const auto [rows, columns] = choices.back();
    choices.emplace_back(rows > 1 ? smaller_divisor(window.rows.kernel, rows) : 1,
                         rows > 1 ? columns : smaller_divisor(window.columns.kernel, columns));
  }
  return choices;
}

class WindowEstimator {
 public:
  WindowEstimator(const SlidingWindow& window, const configs::Chip& chip)
      : window_(window),
        chip_(chip),
        core_(chip.vector_cores()),
        size_(bytes_of(window.dtype)),
        working_size_(bytes_of(window.working_dtype())),
        copies_bytes_(core_.runs("copy_ubuf_to_gm_align_b8")) {}

  // Nullopt if the plan packs, and has nothing to pack.
  std::optional<RankedPlan> estimate(const WindowPlan& plan, bool may_skip) const {
    const Side in =
        side(plan, plan.rows.fetched(window_.rows), plan.columns.fetched(window_.columns),
             window_.rows.size, window_.columns.size, Pipe::MTE2);
    const Side out = side(plan, plan.rows.outputs, plan.columns.outputs, window_.rows.outputs(),
                          window_.columns.outputs(), Pipe::MTE3);
    if (may_skip && plan.packs && in.scratch_bytes + out.scratch_bytes == 0) return std::nullopt;

    const double pixel = real(plan.images * plan.channels * working_size_);
    const double width = real(plan.columns.span(window_.columns));
    const double map = pixel * real(plan.rows.span(window_.rows)) * width;
    const double result = pixel * real(plan.rows.outputs) * real(plan.columns.outputs);
    const double strip = pixel * real(plan.rows.outputs) * width;
    const double taps = real(plan.rows.taps * plan.columns.taps);
    const bool is_weighted = window_.combine == Combine::WeightedSum;
    const double weights = is_weighted ? taps * real(plan.channels) * 4 : 0;
    const double combining = is_weighted ? 2 * taps * strided_pass(plan, result) + 16 * latency()
                                         : real(plan.rows.taps - 1) * pass(strip) +
                                               real(plan.columns.taps) * strided_pass(plan, result);
    const double loads = real(window_.rows.kernel * window_.columns.kernel) / taps;
    const double vector =
        loads * (in.vector + 2 * pass(map) + combining) + pass(result) + out.vector;
    const double load = loads * (in.port + real(chip_.l2.latency + chip_.hbm.latency));
    const double store = out.port + real(chip_.l2.write_latency);

    const double tiles = real(count_tiles(window_, plan));
    const double each =
        plan.buffers == 1 ? std::max(load, store) + vector : std::max({load, vector, store});
    const double cores = load + (std::ceil(tiles / real(plan.cores)) - 1) * each;
    const double memory = tiles * loads * in.memory_bytes / chip_.hbm.bytes_per_cycle;
    const double live =
        map +
        std::max(is_weighted ? result : strip, window_.format == Format::NCHW ? in.bytes : 0) +
        result;
    return RankedPlan{plan,
                      real(chip_.launch_overhead(static_cast<int>(plan.cores))) +
                          std::cbrt(cores * cores * cores + memory * memory * memory) + vector +
                          store,
                      real(plan.buffers) * (in.bytes + out.bytes + weights) + weights +
                          std::max({live, in.scratch_bytes, out.scratch_bytes})};
  }

 private:
  // Bringing a tile in, or taking one out.
  struct Side {
    double bytes = 0;
    double memory_bytes = 0;
    double port = 0;
    double vector = 0;
    double scratch_bytes = 0;
  };

  double latency() const { return real(core_.vector_latency); }
  double pass(double bytes) const { return 1.5 * bytes / kRepeatBytes + latency(); }

  // A repeat takes eight blocks of a pixel, or one block of eight pixels.
  double strided_pass(const WindowPlan& plan, double bytes) const {
    const auto waste = [](int64_t blocks) {
      return real(round_up(blocks, kBlocksPerRepeat)) / real(blocks);
    };
    const int64_t blocks = plan.channels * working_size_ / kBlockBytes;
    const double conflicts = real(std::gcd(blocks * window_.columns.stride, int64_t{16})) / 2;
    return pass(bytes *
                std::min(waste(blocks), waste(plan.columns.outputs) * std::max(1.0, conflicts)));
  }

  Side side(const WindowPlan& plan, int64_t rows, int64_t columns, int64_t height, int64_t width,
            Pipe pipe) const {
    const bool is_planar = window_.format == Format::NCHW;
    const int64_t depth = window_.format == Format::NC1HWC0 ? window_.c0 : window_.channels;
    const int64_t channels = std::min(plan.channels, depth);
    // Pairs of a tile's extent and the tensor's, innermost first.
    std::vector<std::pair<int64_t, int64_t>> axes{{columns, width}, {rows, height}};
    axes.insert(is_planar ? axes.end() : axes.begin(), {channels, depth});
    double all = real(plan.images * size_);
    int64_t run = size_;  // in GM
    int64_t pitch = size_;
    int64_t burst = 0;  // before UB's padding cuts it
    for (size_t i = 0; i < axes.size(); ++i) {
      all *= real(axes[i].first);
      if (run != pitch) continue;
      run *= axes[i].first;
      pitch *= axes[i].second;
      if (burst == 0 && i == (is_planar ? 1 : 0) && (is_planar || channels != plan.channels))
        burst = run;
    }
    if (burst == 0) burst = run;

    Side cost{.bytes = real(plan.images * plan.channels * size_) * real(rows) * real(columns)};
    const auto bursts_of = [&](int64_t bytes) {
      return schedule::Bursts{all / real(bytes), bytes, std::gcd(bytes, pitch), all <= real(bytes)};
    };
    cost.memory_bytes = bursts_of(run).span(chip_.l2.line_bytes);
    if (is_planar)
      cost.vector =
          (size_ == 2 ? 1 : 3) * pass(cost.bytes) + 5 * latency() * real(plan.channels) / 16;
    const bool stores_blocks = pipe == Pipe::MTE3 && !copies_bytes_;
    if (burst % kBlockBytes != 0 && burst < run &&
        (plan.packs || (stores_blocks && burst < kBlockBytes))) {
      const double least =
          real(16 * kBlockBytes / std::gcd(burst, kBlockBytes) * round_up(burst, kBlockBytes));
      cost.scratch_bytes = 2 * std::ceil(cost.bytes / least) * least;
      cost.vector += 2 * pass(cost.scratch_bytes) + 16 * latency();
      burst = run;
    }
    const configs::PipeDescription& engine = core_.pipes[index_of(pipe)];
    cost.port = bursts_of(burst).port_cycles(engine);
    if (stores_blocks && burst % kBlockBytes != 0) {
      cost.vector +=
          burst < kBlockBytes ? all / real(size_) * real(chip_.l2.write_latency) : 14 * latency();
      cost.port += all / real(burst) * engine.unaligned_request.cycles;
    }
    return cost;
  }

  const SlidingWindow& window_;
  const configs::Chip& chip_;
  const configs::CoreKind& core_;
  int64_t size_;
  int64_t working_size_;
  bool copies_bytes_;
};

class WindowSearch {
 public:
  WindowSearch(const SlidingWindow& window, const configs::Chip& chip, const Tiling& fixed)
      : window_(window),
        fixed_(fixed),
        estimator_(window, chip),
        cores_(chip.vector_cores().count),
        room_(chip.vector_cores().bytes_of(Space::UB)) {}

  std::vector<RankedPlan> run() {
    WindowPlan plan{.buffers = *choices("buffers", {2}).begin()};
    for (const auto& [row_taps, column_taps] : tap_choices(window_, room_)) {
      for (const int64_t channels : channel_choices()) {
        for (const int64_t columns : sizes("tile_columns", window_.columns.outputs())) {
          for (const int64_t rows : sizes("tile_rows", window_.rows.outputs())) {
            plan.channels = channels;
            plan.rows = {rows, row_taps};
            plan.columns = {columns, column_taps};
            add_plans(plan);
          }
        }
      }
    }
    std::stable_sort(found_.begin(), found_.end(),
                     [](const RankedPlan& a, const RankedPlan& b) { return a.cycles < b.cycles; });
    return std::move(found_);
  }

 private:
  Sizes choices(const std::string& knob, Sizes otherwise) const {
    const auto given = fixed_.find(knob);
    return given != fixed_.end() ? Sizes{given->second} : std::move(otherwise);
  }

  Sizes sizes(const std::string& knob, int64_t whole, int64_t unit = 1) const {
    const auto given = fixed_.find(knob);
    if (given == fixed_.end()) return even_parts(whole, unit);
    return {round_up(std::min(given->second, whole), unit)};
  }

  Sizes channel_choices() const {
    if (window_.format == Format::NC1HWC0) return {window_.c0};
    const bool transposes =
        window_.format == Format::NCHW || window_.combine == Combine::WeightedSum;
    return sizes("tile_channels", window_.channels,
                 transposes ? 16 : kBlockBytes / bytes_of(window_.dtype));
  }

  // Several images share a tile only if each is whole.
  void add_plans(WindowPlan plan) {
    const bool is_whole =
        plan.rows.is_whole(window_.rows) && plan.columns.is_whole(window_.columns);
    for (const int64_t images :
         sizes("tile_images", is_whole || fixed_.contains("tile_images") ? window_.batch : 1)) {
      plan.images = images;
      const double bytes = real(images * plan.channels) * real(plan.rows.span(window_.rows)) *
                           real(plan.columns.span(window_.columns)) * real(bytes_of(window_.dtype));
      if (bytes > real(room_) && !found_.empty()) return;
      const int64_t tiles = count_tiles(window_, plan);
      // The fewest cores that need no more turns than all of them would.
      const auto enough = [&](int64_t cores) { return ceil_div(tiles, ceil_div(tiles, cores)); };
      for (const int64_t cores : choices("cores", {enough(cores_), enough(ceil_div(cores_, 2))})) {
        for (const int64_t pack : choices("pack", {0, 1})) {
          plan.cores = cores;
          plan.packs = pack != 0;
          if (const auto ranked = estimator_.estimate(plan, !fixed_.contains("pack")))
            found_.push_back(*ranked);
        }
      }
    }
  }

  const SlidingWindow& window_;
  const Tiling& fixed_;
  WindowEstimator estimator_;
  int64_t cores_;
  int64_t room_;
  std::vector<RankedPlan> found_;
};

}  // namespace

int64_t count_tiles(const SlidingWindow& window, const WindowPlan& plan) {
  return ceil_div(window.batch, plan.images) * ceil_div(window.channels, plan.channels) *
         window.weights.multiplier * ceil_div(window.rows.outputs(), plan.rows.outputs) *
         ceil_div(window.columns.outputs(), plan.columns.outputs);
}

std::vector<RankedPlan> rank_plans(const SlidingWindow& window, const configs::Chip& chip,
                                   const Tiling& fixed) {
  return WindowSearch(window, chip, fixed).run();
}

}  // namespace aicsim::kernels::window
