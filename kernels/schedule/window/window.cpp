#include "kernels/schedule/window/window.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "kernels/passes/passes.h"
#include "kernels/schedule/window/window_plan.h"

namespace aicsim::kernels::window {
namespace {

// Pooling does not tell images from channels, so it takes whichever view gives the best tiles.
SlidingWindow regrouped(SlidingWindow window) {
  constexpr int64_t kPlanesInATranspose = 16;
  if (window.combine == Combine::WeightedSum) return window;
  if (window.format == Format::NC1HWC0) {
    window.batch *= window.channels / window.c0;
    window.channels = window.c0;
    window.format = Format::NHWC;
  } else if (window.format == Format::NCHW) {
    const int64_t planes = window.batch * window.channels;
    window.channels = planes % kPlanesInATranspose == 0 ? kPlanesInATranspose : planes;
    window.batch = planes / window.channels;
  }
  return window;
}

Tiling knobs_of(const WindowPlan& plan) {
  return {{"cores", plan.cores},
          {"buffers", plan.buffers},
          {"tile_images", plan.images},
          {"tile_channels", plan.channels},
          {"tile_rows", plan.rows.outputs},
          {"tile_columns", plan.columns.outputs},
          {"pack", plan.packs ? 1 : 0}};
}

WindowPlan best_window_plan(const SlidingWindow& window, const configs::Chip& chip,
                            const Tiling& fixed) {
  const std::vector<RankedPlan> ranked = rank_plans(window, chip, fixed);
  const auto smallest = std::min_element(ranked.begin(), ranked.end(), [](auto& a, auto& b) {
    return a.buffer_bytes < b.buffer_bytes;
  });
  double limit = 1.2 * static_cast<double>(chip.vector_cores().bytes_of(Space::UB));
  std::string cause;
  for (auto candidate = ranked.begin(); candidate != ranked.end(); ++candidate) {
    if (candidate->buffer_bytes >= limit && candidate != smallest) continue;
    try {
      passes::check_fits(write_kernel(window, candidate->plan), chip);
      return candidate->plan;
    } catch (const passes::BufferOverflow& overflow) {
      if (candidate == smallest) cause = overflow.what();
      limit = std::min(limit, 0.97 * candidate->buffer_bytes);
    }
  }
  std::string key = "chip";
  for (const char* knob :
       {"pack", "buffers", "tile_images", "tile_channels", "tile_columns", "tile_rows"}) {
    if (fixed.contains(knob)) key = fmt::format("tiling.{}", knob);
  }
  const WindowPlan& plan = smallest->plan;
  throw KeyError(
      key, fmt::format("with tiles of {} images, {} channels and {} x {} outputs, {}", plan.images,
                       plan.channels, plan.rows.outputs, plan.columns.outputs, cause));
}

}  // namespace

std::vector<Knob> tiling_knobs(const configs::Chip& chip) {
  constexpr int64_t kMost = std::numeric_limits<int32_t>::max();
  return {
      {"cores", "Cores to launch", 1, chip.vector_cores().count},
      {"buffers", "Copies of each tile that is loaded or stored; 1 is single buffering", 1, 4},
      {"tile_images",
       "The most images in a tile; pooling also counts each group of 16 channels in NCHW, or of "
       "C0, as one",
       1, kMost},
      {"tile_channels", "The most channels in a tile, rounded up to whole blocks", 1, kMost},
      {"tile_rows", "The most rows of the output in a tile", 1, kMost},
      {"tile_columns", "The most columns of the output in a tile", 1, kMost},
      {"pack", "1 moves short rows end to end, and spaces them out in the unified buffer", 0, 1},
  };
}

Compiled build(const SlidingWindow& window, const configs::Chip& chip, const Tiling& tiling,
               const IrObserver& observer) {
  const SlidingWindow work = regrouped(window);
  const WindowPlan plan = best_window_plan(work, chip, tiling);
  std::vector<std::string> arguments{work.x, work.y, work.weights.filter, work.weights.bias};
  std::erase(arguments, "");
  return {.launches = {{passes::lower(write_kernel(work, plan), chip, observer),
                        static_cast<uint32_t>(plan.cores), arguments}},
          .tiling = knobs_of(plan)};
}

}  // namespace aicsim::kernels::window
