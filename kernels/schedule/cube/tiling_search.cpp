#include "kernels/schedule/cube/tiling_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/cube/cube_schedule.h"
#include "kernels/schedule/cube/repack.h"
#include "kernels/tiling_model.h"

namespace aicsim::kernels::schedule::cube {
namespace {

// So that counts fit their operands, and programs stay short.
constexpr int64_t kLargestTile = 1024;
constexpr int64_t kLargestChunk = 4064;
constexpr int64_t kMostRowsInL1 = 16384;
constexpr int64_t kMostSteps = 64;
constexpr int64_t kMostOwnSteps = 18;  // unless the job asks for more
constexpr int64_t kMostBuffers = 4;

struct CubeKnob {
  const char* name;
  int64_t CubeTiling::*field;
  int64_t min;
  int64_t max;  // 0 for the number of cores
  const char* description;
};

constexpr std::array<CubeKnob, 12> kCubeKnobs{{
    {"cores", &CubeTiling::cores, 1, 0, "Cube cores to launch"},
    {"buffers", &CubeTiling::buffers, 1, kMostBuffers,
     "Chunks that L1 holds; with more than 1, L0A and L0B are double-buffered too"},
    {"tile_m", &CubeTiling::tile_m, 1, kLargestTile, "The most rows of the result that L0C holds"},
    {"tile_n", &CubeTiling::tile_n, 16, kLargestTile, "The most columns that L0C holds"},
    {"l1_k", &CubeTiling::l1_k, 8, kLargestChunk, "The most of K in a chunk, which L1 holds"},
    {"l0_k", &CubeTiling::l0_k, 8, kLargestTile, "The most of K in one mad"},
    {"l2_tile", &CubeTiling::l2_tile, 1, std::numeric_limits<int32_t>::max(),
     "Tiles across a band, whose operand stays in L2 while the other streams past"},
    {"block_order", &CubeTiling::block_order, 0, 1, "0 for bands of rows, 1 for bands of columns"},
    {"split_k", &CubeTiling::split_k, 1, 256, "Parts of K that are summed on their own"},
    {"keep", &CubeTiling::keep, 0, 2,
     "The operand that each core loads only once: 1 for A, 2 for B"},
    {"unit_flag", &CubeTiling::unit_flag, 0, 1,
     "1 lets FixPipe empty L0C while the cube is still filling it"},
    {"repack", &CubeTiling::repack, 0, 3,
     "Operands that an earlier launch rewrites as fractals: 1 for A, 2 for B, 3 for both"},
}};

using Choices = std::set<int64_t, std::greater<>>;

// The largest choice that is at most `limit`, or else the smallest.
int64_t at_most(const Choices& legal, int64_t limit) {
  const auto found = legal.lower_bound(limit);
  return found != legal.end() ? *found : *legal.rbegin();
}

Choices multiples_of(int64_t granule, int64_t whole, int64_t limit) {
  Choices sizes{granule};
  for (int64_t size = granule; size - granule < whole && size <= limit; size += granule) {
    sizes.insert(size);
  }
  return sizes;
}

// Powers of two, and the sizes that cut `whole` most evenly.
Choices promising(const Choices& legal, int64_t whole) {
  Choices sizes;
  for (const int64_t size : legal) {
    const int64_t pieces = ceil_div(whole, size);
    const auto smaller = legal.upper_bound(size);
    const bool saves_a_piece = smaller == legal.end() || ceil_div(whole, *smaller) > pieces;
    const bool is_round = size % 32 == 0 || size < 128;
    if (std::has_single_bit(static_cast<uint64_t>(size)) ||
        (saves_a_piece && (is_round || pieces <= 24))) {
      sizes.insert(size);
    }
  }
  return sizes;
}

class TilingSearch {
 public:
  TilingSearch(const Workload& work, const CubeFeatures& features, const Tiling& fixed)
      : product_(work.product), fixed_(fixed), tiled_{work, features}, trial_(tiled_.tiling) {
    chunk_sizes_ = legal_chunks();
  }

  CubeTiling run() {
    const Choices columns = choices(
        "tile_n", multiples_of(tiled_.granule(Side::B), product_.n, kLargestTile), product_.n);
    for (const int64_t tile_m : choices("tile_m", legal_rows(), product_.m)) {
      for (const int64_t tile_n : columns) {
        trial_ = {.tile_m = tile_m, .tile_n = tile_n};
        if (!best_ || may_be_better()) try_splits();
      }
    }
    if (!best_) refuse();
    return *best_;
  }

  // A wider choice than run() has time for.
  KnobChoices worth_trying() const {
    const int64_t granule = tiled_.depth_granule();
    const Choices rows = promising(legal_rows(), product_.m);
    const Choices columns =
        promising(multiples_of(tiled_.granule(Side::B), product_.n, kLargestTile), product_.n);
    KnobChoices choices{
        {"cores", core_ladder(given_cores_)},
        {"buffers", {1, 2, 3, kMostBuffers}},
        {"tile_m", {rows.begin(), rows.end()}},
        {"tile_n", {columns.begin(), columns.end()}},
        {"l2_tile", {1, 4, 16, 64}},
        {"block_order", {0, 1}},
        {"split_k", ladder(1, std::min(given_cores_, ceil_div(product_.k, 2 * granule)))},
        {"keep", {0, 1, 2}},
        {"unit_flag", {0, tiled_.features.has_fixpipe ? 1 : 0}}};
    for (const int64_t granules : ladder(2, std::max<int64_t>(ceil_div(product_.k, granule), 2))) {
      const int64_t chunk = at_most(chunk_sizes_, granules * granule);
      choices["l1_k"].insert(chunk);
      choices["l0_k"].insert(std::min(granules * granule, kLargestTile));
    }
    return choices;
  }

 private:
  std::optional<int64_t> given(const std::string& knob) const {
    const auto found = fixed_.find(knob);
    return found != fixed_.end() ? std::optional(found->second) : std::nullopt;
  }

  Choices choices(const std::string& knob, const Choices& legal, int64_t whole) const {
    const auto limit = given(knob);
    return limit ? Choices{at_most(legal, *limit)} : promising(legal, whole);
  }

  Choices legal_rows() const {
    if (!product_.window) return multiples_of(tiled_.granule(Side::A), product_.m, kLargestTile);
    // Where a 3-D load cannot step from one output to the next, a tile has just one.
    const int64_t widest = tiled_.features.widest_stride;
    const dsl::WindowAxis& columns = product_.window->columns;
    if (columns.stride > widest) return {1};
    const int64_t width = columns.outputs();
    // So too where a patch is cut out of the map's rows, as it may then have a spare position.
    const bool has_one_row =
        product_.window->rows.stride > widest || columns.kernel > tiled_.features.widest_filter;
    const int64_t whole = has_one_row ? width : product_.m;
    Choices sizes = width <= kLargestTile ? multiples_of(width, whole, kLargestTile) : Choices{};
    for (int64_t size = dsl::kFractalRows; size < width && size <= kLargestTile;
         size += dsl::kFractalRows) {
      sizes.insert(size);
    }
    return sizes;
  }

  // A convolution's chunk is whole filters for some channels, or an even share of one's rows. Of a
  // filter too wide for that, it is an even share of one row.
  Choices legal_chunks() const {
    const int64_t granule = tiled_.depth_granule();
    if (!product_.window) return multiples_of(granule, product_.k, kLargestChunk);
    const int64_t rows = product_.window->rows.kernel;
    const int64_t columns = product_.window->columns.kernel;
    const int64_t widest = tiled_.features.widest_filter;
    if (columns > widest) {
      Choices parts;
      for (int64_t taps = 1; taps <= std::min(widest, kLargestChunk / granule); ++taps) {
        if (columns % taps == 0) parts.insert(taps * granule);
      }
      return parts;
    }
    const int64_t row = columns * granule;
    const int64_t groups = std::max<int64_t>(product_.a.group / granule, 1);
    Choices sizes = multiples_of(groups * rows * row, product_.k, kLargestChunk);
    std::erase_if(sizes, [&](int64_t size) { return size > kLargestChunk || rows > widest; });
    for (int64_t share = 1; share <= std::min(rows, widest); ++share) {
      if (rows % share == 0 && (share == 1 || share * row <= kLargestChunk))
        sizes.insert(share * row);
    }
    return sizes;
  }

  // Whether the tile fits L0C, and its mads and loads into L0 alone leave room for a gain.
  bool may_be_better() const {
    const configs::CoreKind& core = tiled_.features.core;
    const auto m = static_cast<double>(tiled_.padded(Side::A));
    const auto n = static_cast<double>(tiled_.padded(Side::B));
    const auto size = static_cast<double>(bytes_of(tiled_.work.dtype));
    const double for_each_k = std::max(m * n / core.cube.macs_per_cycle(tiled_.work.dtype),
                                       m * size / core.bandwidth(Space::L1, Space::L0A) +
                                           n * size / core.bandwidth(Space::L1, Space::L0B));
    const double own_tiles =
        static_cast<double>(tiled_.tiles()) / static_cast<double>(given_cores_);
    return m * n * bytes_of(DType::Float32) <= static_cast<double>(core.bytes_of(Space::L0C)) &&
           own_tiles * for_each_k * static_cast<double>(product_.k) < least_cycles_;
  }

  // K is worth splitting only if cores would be idle.
  void try_splits() {
    const int64_t cores = given_cores_;
    const int64_t tiles = tiled_.tiles();
    Choices splits{given_split_.value_or(1)};
    if (!given_split_ && tiles < cores) {
      for (const int64_t split : {int64_t{2}, cores / tiles / 2, cores / tiles}) {
        if (split > 1 && split * tiles <= cores) splits.insert(split);
      }
    }
    for (const int64_t split : splits) try_chunks(split);
  }

  void try_chunks(int64_t split) {
    const int64_t part = ceil_div(product_.k, split);
    Choices sizes;
    if (given_chunk_) {
      sizes.insert(at_most(chunk_sizes_, *given_chunk_));
    } else {
      for (int64_t size = tiled_.depth_granule(); size < 2 * part; size *= 2) {
        sizes.insert(at_most(chunk_sizes_, std::min(size, part)));
      }
      sizes.insert(at_most(chunk_sizes_, round_up(part, tiled_.depth_granule())));
    }
    // A smaller chunk than the few largest that fit has nothing to gain.
    int fitting = 0;
    for (auto size = sizes.begin(); size != sizes.end() && fitting < 3; ++size) {
      trial_.l1_k = *size;
      const int64_t chunks = ceil_div(product_.k, *size);
      trial_.split_k = ceil_div(chunks, ceil_div(chunks, split));
      if (try_buffers()) ++fitting;
    }
  }

  bool try_buffers() {
    const int64_t tiles = tiled_.tiles();
    trial_.cores = is_cores_given_ ? std::min(given_cores_, tiles)
                                   : ceil_div(tiles, ceil_div(tiles, given_cores_));
    trial_.unit_flag = tiled_.can_use_unit_flags() ? given_unit_flag_ : 0;
    bool fits = false;
    for (const int64_t buffers : {2, 3, 1}) {
      if ((given_buffers_ && buffers != 2) || (buffers == 1 && fits)) break;
      trial_.buffers = given_buffers_.value_or(buffers);
      for (const int64_t step : step_sizes()) {
        trial_.l0_k = step;
        for (const int64_t keep : {0, 1, 2}) fits = try_keeping(keep) || fits;
      }
    }
    return fits;
  }

  // The fewest steps that fit, made even, and one step more.
  Choices step_sizes() const {
    const int64_t granule = tiled_.depth_granule();
    int64_t most = given_step_.value_or(kLargestTile);
    if (!given_step_) {
      const int64_t slots = std::min<int64_t>(trial_.buffers, 2) * bytes_of(tiled_.work.dtype);
      const configs::CoreKind& core = tiled_.features.core;
      most = std::min({most, core.bytes_of(Space::L0A) / (slots * tiled_.padded(Side::A)),
                       core.bytes_of(Space::L0B) / (slots * tiled_.padded(Side::B))});
    }
    most = std::clamp(most / granule * granule, granule, trial_.l1_k);
    if (given_step_) return {most};
    const int64_t steps = ceil_div(trial_.l1_k, most);
    return {round_up(ceil_div(trial_.l1_k, steps), granule),
            round_up(ceil_div(trial_.l1_k, steps + 1), granule)};
  }

  bool try_keeping(int64_t keep) {
    if (keep != given_keep_.value_or(keep)) return false;
    trial_.keep = keep;
    choose_bands();
    if (keep != 0 && !tiled_.can_keep(keep == 1 ? Side::A : Side::B)) return false;
    const bool is_smallest = trial_.l1_k == *chunk_sizes_.rbegin();
    if (tiled_.steps() > (given_chunk_ || is_smallest ? kMostSteps : kMostOwnSteps)) return false;
    if (const auto shortfall = tiled_.shortfall()) {
      nearest_miss_ = {trial_, *shortfall};
      return false;
    }
    if (rows_in_l1() > kMostRowsInL1) return false;
    const double cycles = estimate_cycles(tiled_);
    if (cycles < least_cycles_) {
      least_cycles_ = cycles;
      best_ = trial_;
    }
    return true;
  }

  // The most that an operand may have, which only a very large L1 has room for.
  int64_t rows_in_l1() const {
    const Patch patch = product_.window ? tiled_.patch() : Patch{};
    return std::max(patch.rows * patch.columns, trial_.keep != 0 ? product_.k : 0);
  }

  // The smaller operand stays in L2, in bands of up to half of it.
  void choose_bands() {
    const bool keeps_rows = trial_.keep != 0 ? trial_.keep == 1 : product_.m <= product_.n;
    trial_.block_order = given_order_.value_or(keeps_rows ? 0 : 1);
    const Side side = trial_.block_order == 0 ? Side::A : Side::B;
    const int64_t tiles = tiled_.tiles(side);
    const int64_t bytes = tiled_.padded(side) * product_.k * bytes_of(tiled_.work.dtype);
    // A narrower band than the cores fill squarely would only load the other operand more often.
    int64_t room = tiled_.features.chip.l2.bytes / 2 / bytes;
    while (room * room < trial_.cores) ++room;
    trial_.l2_tile = std::min(tiles, given_band_.value_or(ceil_div(tiles, ceil_div(tiles, room))));
  }

  [[noreturn]] void refuse() const {
    if (!nearest_miss_) {
      if (given_keep_.value_or(0) != 0) {
        throw KeyError("tiling.keep",
                       "keep needs an operand that goes straight to L1 and is the same in all of a "
                       "core's tiles, and no split_k");
      }
      throw KeyError(
          given_step_ ? "tiling.l0_k" : "tiling.l1_k",
          fmt::format("a chunk may have at most {} steps; raise l0_k or lower l1_k", kMostSteps));
    }
    const auto& [tiling, shortfall] = *nearest_miss_;
    std::string key = "chip";
    for (const std::string knob : {"buffers", "tile_m", "tile_n", "l0_k", "l1_k", "keep"}) {
      const bool matters = knob == "l0_k"
                               ? shortfall.space == Space::L0A || shortfall.space == Space::L0B
                           : knob == "l1_k" || knob == "keep"
                               ? shortfall.space == Space::L1 || shortfall.space == Space::UB
                               : true;
      if (matters && given(knob)) key = "tiling." + knob;
    }
    throw KeyError(
        key, fmt::format("with tile_m {}, tile_n {}, l1_k {}, l0_k {} and buffers {}, the kernel "
                         "overflows {}: it needs {} bytes, and {} are available",
                         tiling.tile_m, tiling.tile_n, tiling.l1_k, tiling.l0_k, tiling.buffers,
                         name_of(shortfall.space), shortfall.needed,
                         tiled_.features.core.bytes_of(shortfall.space)));
  }

  const dsl::Product& product_;
  const Tiling& fixed_;
  TiledProduct tiled_;
  CubeTiling& trial_;
  Choices chunk_sizes_;

  bool is_cores_given_ = given("cores").has_value();
  int64_t given_cores_ = given("cores").value_or(tiled_.features.core.count);
  int64_t given_unit_flag_ = given("unit_flag").value_or(1);
  std::optional<int64_t> given_buffers_ = given("buffers");
  std::optional<int64_t> given_chunk_ = given("l1_k");
  std::optional<int64_t> given_step_ = given("l0_k");
  std::optional<int64_t> given_band_ = given("l2_tile");
  std::optional<int64_t> given_order_ = given("block_order");
  std::optional<int64_t> given_split_ = given("split_k");
  std::optional<int64_t> given_keep_ = given("keep");

  std::optional<CubeTiling> best_;
  double least_cycles_ = std::numeric_limits<double>::infinity();
  std::optional<std::pair<CubeTiling, Shortfall>> nearest_miss_;  // the last, and so the smallest
};

// With its estimate.
std::pair<double, CubeTiling> likely_fastest(const Workload& work, const CubeFeatures& features,
                                             const Tiling& fixed) {
  const RepackChoices sides = repack_choices(work, features);
  std::set<Sides> options{sides.needed, sides.needed | sides.useful};
  if (fixed.contains("repack")) options = {sides.needed | (fixed.at("repack") & sides.possible)};
  std::multimap<double, CubeTiling> ranked;
  for (const Sides option : options) {
    Workload repacked = work;
    int64_t elements = 0;
    for (const Side side : {Side::A, Side::B}) {
      if ((option & side_bit(side)) != 0) elements += repack(repacked, side, features).elements;
    }
    CubeTiling tiling = TilingSearch(repacked, features, fixed).run();
    tiling.repack = option;
    ranked.emplace(estimate_cycles({repacked, features, tiling}) +
                       estimate_repacking(elements * bytes_of(work.dtype), features.chip),
                   tiling);
  }
  return *ranked.begin();
}

class ProductModel final : public TilingModel {
 public:
  ProductModel(Workload work, Tiling fixed) : work_(std::move(work)), fixed_(std::move(fixed)) {}

  KnobChoices choices(const configs::Chip& chip) const override {
    const CubeFeatures features(chip, work_.dtype);
    KnobChoices choices = TilingSearch(work_, features, {}).worth_trying();
    const RepackChoices sides = repack_choices(work_, features);
    for (const Sides option : {0, 1, 2, 3}) {
      choices["repack"].insert(sides.needed | (option & sides.useful));
    }
    return choices;
  }

  Forecast forecast(const Tiling& tiling, const configs::Chip& chip) const override {
    Tiling all = tiling;
    all.insert(fixed_.begin(), fixed_.end());
    const auto [cycles, chosen] = likely_fastest(work_, CubeFeatures(chip, work_.dtype), all);
    Forecast forecast{.tiling = to_knobs(chosen), .cycles = cycles};
    const dsl::Product& product = work_.product;
    forecast.kernel = fmt::format("{} {} {} {} {}:", product.m, product.n, product.k,
                                  product.c.group, product.window.has_value());
    for (const auto& [knob, value] : forecast.tiling) forecast.kernel += fmt::format(" {}", value);
    return forecast;
  }

 private:
  Workload work_;
  Tiling fixed_;  // by the job, or by an algorithm that does not offer the knob
};

}  // namespace

std::vector<Knob> tiling_knobs(const configs::Chip& chip) {
  const int64_t cores = chip.has_cube() ? chip.cube_cores().count : 1;
  std::vector<Knob> knobs;
  knobs.reserve(kCubeKnobs.size());
  for (const CubeKnob& knob : kCubeKnobs) {
    knobs.push_back({knob.name, knob.description, knob.min, knob.max != 0 ? knob.max : cores});
  }
  return knobs;
}

Tiling to_knobs(const CubeTiling& tiling) {
  Tiling knobs;
  for (const CubeKnob& knob : kCubeKnobs) knobs[knob.name] = tiling.*knob.field;
  return knobs;
}

CubeTiling choose_tiling(const Workload& work, const CubeFeatures& features, const Tiling& fixed) {
  return likely_fastest(work, features, fixed).second;
}

std::shared_ptr<const TilingModel> product_model(const Workload& work, const Tiling& fixed) {
  return std::make_shared<ProductModel>(work, fixed);
}

}  // namespace aicsim::kernels::schedule::cube
