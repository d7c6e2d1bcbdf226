#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/ir/kernel.h"
#include "kernels/schedule/window/window.h"

namespace aicsim::kernels::window {

// How one axis of the map is tiled.
struct AxisTile {
  int64_t outputs = 1;
  int64_t taps = 1;  // of the window that one load serves; they divide its size

  // The positions that a load spans, padding included.
  int64_t span(const dsl::WindowAxis& axis) const {
    return (outputs - 1) * axis.stride + (taps - 1) * axis.dilation + 1;
  }
  bool is_whole(const dsl::WindowAxis& axis) const {
    return outputs == axis.outputs() && taps == axis.kernel;
  }
  // The most of them that it fetches. A whole axis is fetched to its end, to be contiguous.
  int64_t fetched(const dsl::WindowAxis& axis) const {
    return is_whole(axis) ? axis.size : std::min(axis.size, span(axis));
  }
};

struct WindowPlan {
  int64_t cores = 1;
  int64_t buffers = 2;
  int64_t images = 1;
  int64_t channels = 16;  // whole blocks
  AxisTile rows;
  AxisTile columns;
  bool packs = false;  // short rows cross to and from GM end to end
};

int64_t count_tiles(const SlidingWindow& window, const WindowPlan& plan);

struct RankedPlan {
  WindowPlan plan;
  double cycles = 0;        // rough, and only for ranking
  double buffer_bytes = 0;  // likewise
};

// The plans that agree with the knobs in `fixed`, likely fastest first. They may not fit UB.
std::vector<RankedPlan> rank_plans(const SlidingWindow& window, const configs::Chip& chip,
                                   const Tiling& fixed);

// Its arguments are x, y, and then any filter and bias.
ir::Kernel write_kernel(const SlidingWindow& window, const WindowPlan& plan);

}  // namespace aicsim::kernels::window
