#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/ir/builder.h"
#include "kernels/schedule/window/window_plan.h"

namespace aicsim::kernels::window {

// Images, rows, columns and channels.
using Box = std::array<ir::Extent, 4>;

// A feature map in GM, with strides for a Box.
struct FeatureMap {
  ir::View view;
  int64_t columns = 1;
};

// Moves boxes of pixels between GM, in any layout, and UB, where channels are innermost.
class PixelMover {
 public:
  PixelMover(ir::Builder& builder, const SlidingWindow& window, const WindowPlan& plan)
      : builder_(builder), window_(window), plan_(plan) {}

  // A new buffer, dense but for the channels, which it pads to the plan's.
  ir::View pixels(std::string_view hint, DType dtype, const Box& box);
  ir::View load(const FeatureMap& from, const Box& box);
  // `from` is as `results` made it, in any type.
  void store(const FeatureMap& to, const Box& box, const ir::View& from);
  // A new buffer for a box that will be stored.
  ir::View results(std::string_view hint, DType dtype, const FeatureMap& to, const Box& box);

  // As [values, channels] in float32. `from` has strides for those two, one of which is 1: the
  // first, if NC1HWC0 pads the channels.
  ir::View load_weights(const ir::View& from, DType dtype, int64_t values,
                        const ir::Extent& channels);

 private:
  // In NCHW, a box as lines that each lie together in GM: whole planes, or rows.
  struct Lines {
    int64_t count = 1;  // in a plane
    int64_t pitch = 1;  // in pixels, once channels are innermost
    ir::Extent length;
  };

  static Lines lines_of(const FeatureMap& map, const Box& box);
  ir::View planar_pixels(std::string_view hint, DType dtype, const FeatureMap& map, const Box& box);
  void move_planes(ir::Op op, const FeatureMap& map, const Box& box, const ir::View& pixels);
  void transfer(ir::Op op, const std::vector<ir::Extent>& extents, const ir::View& global,
                const ir::View& local);

  ir::Builder& builder_;
  const SlidingWindow& window_;
  const WindowPlan& plan_;
};

}  // namespace aicsim::kernels::window
