#include "kernels/ops/conv2d/depthwise.h"

#include <fmt/format.h>

#include "isa/support/arithmetic.h"
#include "kernels/ops/conv2d/geometry.h"
#include "kernels/schedule/movement/movement.h"
#include "kernels/schedule/window/window.h"

namespace aicsim::kernels::ops {
namespace {

// The sliding window, and the launches round it for layouts that it cannot take as they are.
class DepthwiseCompiler {
 public:
  DepthwiseCompiler(const OpCall& call, const configs::Chip& chip, const IrObserver& observer)
      : chip_(chip),
        observer_(observer),
        conv_(conv_geometry(call)),
        window_{.name = "Conv2D",
                .combine = window::Combine::WeightedSum,
                .dtype = call.input("x").dtype,
                .format = conv_.format,
                .c0 = conv_.c0,
                .batch = conv_.batch,
                .channels = conv_.channels,
                .rows = conv_.rows,
                .columns = conv_.columns,
                .weights = {.filter = "filter", .multiplier = conv_.group_out_channels()}} {
    if (!call.inputs.contains("bias")) return;
    window_.weights.bias = "bias";
    window_.weights.bias_dtype = call.input("bias").dtype;
  }

  Compiled compile(const Tiling& tiling) {
    arrange_filter();
    // Only NCHW lets each of a channel's outputs be stored on its own.
    const bool goes_by_planes = window_.weights.multiplier > 1 && conv_.format != Format::NCHW;
    const Shape x{conv_.batch, conv_.channels, conv_.rows.size, conv_.columns.size};
    const Shape y{conv_.batch, conv_.out_channels, conv_.rows.outputs(), conv_.columns.outputs()};
    if (goes_by_planes) {
      window_.format = Format::NCHW;
      window_.x = workspace("x_planes", element_count(x));
      window_.y = workspace("y_planes", element_count(y));
      move("Conv2D_x",
           movement::change_layout("x", window_.x, x, {conv_.format, conv_.c0}, {Format::NCHW}));
    }
    const Compiled sliding = window::build(window_, chip_, tiling, observer_);
    append(sliding);
    compiled_.tiling = sliding.tiling;
    if (goes_by_planes) {
      move("Conv2D_y", movement::change_layout(window_.y, "y", y, {Format::NCHW},
                                               {conv_.format, conv_.out_c0}));
    }
    return compiled_;
  }

 private:
  void arrange_filter() {
    if (conv_.filter_format == Format::NCHW || conv_.filter_format == Format::NHWC) return;
    const int64_t copies = window_.weights.multiplier;
    const int64_t taps = conv_.rows.kernel * conv_.columns.kernel;
    const bool pads_channels = conv_.c0 != 0 && conv_.channels % conv_.c0 != 0;
    if (conv_.filter_format == Format::HWCN && copies == 1 && !pads_channels) {
      window_.weights.taps_first = true;
      return;
    }
    std::vector<movement::Axis> axes{{conv_.out_channels, 1, taps}, {taps, conv_.out_channels, 1}};
    if (conv_.filter_format == Format::FractalZ) {
      const int64_t depth = dsl::fractal_depth(window_.dtype);
      const int64_t tap = round_up(copies, dsl::kFractalRows) * depth;
      axes = {{conv_.channels, taps * tap, copies * taps}, {copies, depth, taps}, {taps, tap, 1}};
    }
    window_.weights.filter = workspace("filter_taps", conv_.out_channels * taps);
    move("Conv2D_filter", {{"filter", window_.weights.filter, axes}});
  }

  std::string workspace(const std::string& name, int64_t elements) {
    compiled_.workspaces.push_back({name, elements * bytes_of(window_.dtype)});
    return name;
  }

  void move(const std::string& name, const std::vector<movement::Move>& moves) {
    append(movement::build({name, window_.dtype, moves}, chip_, {}, observer_));
  }

  void append(const Compiled& part) {
    compiled_.launches.insert(compiled_.launches.end(), part.launches.begin(), part.launches.end());
  }

  const configs::Chip& chip_;
  const IrObserver& observer_;
  ConvGeometry conv_;
  window::SlidingWindow window_;
  Compiled compiled_;
};

std::optional<std::string> objection_to_depthwise(const OpCall& call,
                                                  const configs::Chip& /*chip*/) {
  const ConvGeometry conv = conv_geometry(call);
  if (conv.stores_padding()) return "in NC1HWC0 and FRACTAL_Z, one group is a block of channels";
  const int64_t channels = conv.group_channels();
  if (channels != 1) return fmt::format("each group has {} input channels, and not 1", channels);
  const DType dtype = call.input("x").dtype;
  if (!is_float(dtype)) return fmt::format("it takes floats, and not {}", name_of(dtype));
  return std::nullopt;
}

}  // namespace

Algorithm depthwise_algorithm() {
  return {.name = "depthwise",
          .description = "On the vector unit, in float32, where each group has one input channel",
          .objection = objection_to_depthwise,
          .knobs = window::tiling_knobs,
          .compile =
              [](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                 const IrObserver& observer) {
                return DepthwiseCompiler(call, chip, observer).compile(tiling);
              },
          // Many outputs from one channel are a matrix product.
          .is_preferred =
              [](const OpCall& call, const configs::Chip&) {
                return conv_geometry(call).group_out_channels() < dsl::kFractalRows / 2;
              }};
}

}  // namespace aicsim::kernels::ops
