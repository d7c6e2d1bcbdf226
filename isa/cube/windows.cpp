#include "isa/cube/windows.h"

#include <algorithm>

#include "isa/support/arithmetic.h"

namespace aicsim::isa {
namespace {

// Where the filter's corner is for 16 successive outputs.
class Corners {
 public:
  Corners(const FeatureMap& map, int64_t first_row, int64_t end_row)
      : height_(map.y.size), width_(map.x.size) {
    constexpr int64_t kNowhere = INT32_MIN;  // from which no filter reaches the map
    const int64_t width = map.x.outputs();
    int64_t down = first_row / width;
    int64_t across = first_row % width;
    for (int64_t i = 0; i < kFractalRows; ++i) {
      y_[i] = first_row + i < end_row ? map.y.start_of(down) : kNowhere;
      x_[i] = map.x.start_of(across);
      pixel_[i] = y_[i] * width_ + x_[i];
      if (++across == width) {
        across = 0;
        ++down;
      }
    }
  }

  // Copies the pixel at (dy, dx) from each corner to a row of a fractal.
  [[gnu::always_inline]] void gather(const std::byte* plane, int64_t pixel_bytes, uint32_t dy,
                                     uint32_t dx, const BlockBytes& padding, std::byte* to) const {
    constexpr uint32_t kOutside = UINT32_MAX;
    Numbers pixels;
    for (int64_t i = 0; i < kFractalRows; ++i) {
      const uint32_t outside =
          (y_[i] + dy < height_ ? 0 : kOutside) | (x_[i] + dx < width_ ? 0 : kOutside);
      pixels[i] = (pixel_[i] + dy * width_ + dx) | outside;
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kFractalRows; ++i) {
      const std::byte* from =
          pixels[i] != kOutside ? plane + pixels[i] * pixel_bytes : padding.data();
      std::memcpy(to + i * kBlockBytes, from, pixel_bytes);
    }
  }

 private:
  // Negative ones wrap, which puts them outside the map as well.
  using Numbers = std::array<uint32_t, kFractalRows>;

  uint32_t height_;
  uint32_t width_;
  Numbers y_;
  Numbers x_;
  Numbers pixel_;
};

// Walks along a row of the matrix.
class Columns {
 public:
  Columns(const FeatureMap& map, int64_t block)
      : map_(map), group_(std::min(block / map.taps(), map.groups)) {
    int64_t tap = block - group_ * map.taps();
    if (group_ == map.groups && map.tail != 0) tap *= kBlockBytes / map.tail;
    if (tap >= map.taps()) ++group_;
    down_ = tap / map.x.filter;
    across_ = tap % map.x.filter;
  }

  // Makes the next fractal.
  void gather(const Corners& corners, const std::byte* from, const BlockBytes& padding,
              std::byte* to) {
    if (group_ < map_.groups) {
      gather_tap(corners, from, kBlockBytes, padding, to);
      return;
    }
    pad(padding, to);
    for (int64_t at = 0; map_.tail != 0 && at < kBlockBytes && group_ == map_.groups;
         at += map_.tail) {
      gather_tap(corners, from, map_.tail, padding, to + at);
    }
  }

  static void pad(const BlockBytes& padding, std::byte* to) {
    for (int64_t i = 0; i < kFractalRows; ++i)
      std::memcpy(to + i * kBlockBytes, padding.data(), kBlockBytes);
  }

 private:
  [[gnu::always_inline]] void gather_tap(const Corners& corners, const std::byte* from,
                                         int64_t pixel_bytes, const BlockBytes& padding,
                                         std::byte* to) {
    corners.gather(from + group_ * map_.y.size * map_.x.size * kBlockBytes, pixel_bytes,
                   down_ * map_.y.dilation, across_ * map_.x.dilation, padding, to);
    if (++across_ < map_.x.filter) return;
    across_ = 0;
    if (++down_ < map_.y.filter) return;
    down_ = 0;
    ++group_;
  }

  const FeatureMap& map_;
  int64_t group_;
  int64_t down_;  // in the filter
  int64_t across_;
};

int64_t end_row_of(const FeatureMap& map, const Window& window) {
  return std::min(window.first_row + window.rows, map.rows());
}

// How many of the map's pixels come before (y, x), which may lie outside it.
int64_t pixels_before(const FeatureMap& map, int64_t y, int64_t x) {
  if (y < 0) return 0;
  if (y >= map.y.size) return map.y.size * map.x.size;
  return y * map.x.size + std::clamp<int64_t>(x, 0, map.x.size);
}

}  // namespace

WindowSource source_of(const FeatureMap& map, const Window& window) {
  const int64_t last = end_row_of(map, window) - 1;
  const int64_t width = map.x.outputs();
  const int64_t first_pixel = pixels_before(map, map.y.start_of(window.first_row / width),
                                            map.x.start_of(window.first_row % width));
  const int64_t end_pixel = pixels_before(map, map.y.start_of(last / width) + map.y.reach() - 1,
                                          map.x.start_of(last % width) + map.x.reach());
  if (last < window.first_row || end_pixel <= first_pixel ||
      window.first_block * kBlockBytes >= map.row_bytes()) {
    return {};
  }
  const int64_t first_group = std::min(window.first_block / map.taps(), map.groups);
  const int64_t end_group = ceil_div(window.first_block + window.blocks, map.taps());
  return {.first_group = first_group,
          .groups = std::min(end_group, map.groups) - first_group,
          .has_tail = map.tail != 0 && end_group > map.groups,
          .first_pixel = first_pixel,
          .pixels = end_pixel - first_pixel};
}

int64_t output_rows_spanned(const FeatureMap& map, const Window& window) {
  const int64_t end = end_row_of(map, window);
  const int64_t width = map.x.outputs();
  int64_t spanned = 0;
  for (int64_t row = window.first_row; row < end; row += kFractalRows) {
    const int64_t steps = (row % width + std::min(kFractalRows, end - row) - 1) / width;
    if (steps > 0) spanned += steps + 1;
  }
  return spanned;
}

void load_window(const FeatureMap& map, const Window& window, const WindowLayout& layout,
                 const BlockBytes& padding, const std::byte* from, std::byte* to) {
  const Columns first_column(map, window.first_block);
  const int64_t end_row = end_row_of(map, window);
  // Transposed, a fractal of b32 falls into two squares, each half of another fractal.
  const int64_t squares = layout.transposed ? map.element / 2 : 1;
  const int64_t square_bytes = kFractalBytes / squares;
  std::array<std::byte, kFractalBytes> staged;
  for (int64_t down = 0; down * squares < layout.down; ++down) {
    const Corners corners(map, window.first_row + down * kFractalRows, end_row);
    Columns columns = first_column;
    for (int64_t block = 0; block < layout.across * squares; ++block) {
      if (!layout.transposed) {
        columns.gather(corners, from, padding,
                       to + down * layout.down_stride + block * layout.across_stride);
        continue;
      }
      if (block < window.blocks) {
        columns.gather(corners, from, padding, staged.data());
      } else {
        Columns::pad(padding, staged.data());
      }
      std::byte* column =
          to + block / squares * layout.across_stride + block % squares * square_bytes;
      for (int64_t i = 0; i < squares && down * squares + i < layout.down; ++i) {
        transpose_square(map.element, &staged[i * square_bytes],
                         column + (down * squares + i) * layout.down_stride);
      }
    }
  }
}

}  // namespace aicsim::isa
