// The DSL's `conv`, between the launches that bring its operands into the cube's layouts and its
// result out of them.
#include <array>
#include <map>
#include <utility>

#include "isa/support/arithmetic.h"
#include "kernels/dsl/cube.h"
#include "kernels/dsl/dsl.h"
#include "kernels/launches.h"
#include "kernels/ops/conv2d/conv2d.h"
#include "kernels/ops/cube_types.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/cube/cube_schedule.h"
#include "kernels/schedule/cube/repack.h"
#include "kernels/schedule/movement/movement.h"

namespace aicsim::kernels::ops::conv2d {
namespace {

using movement::Axis;
using movement::Move;
using schedule::cube::into_blocks;

std::vector<Move> reversed(std::vector<Move> moves) {
  for (Move& move : moves) {
    std::swap(move.from, move.to);
    std::swap(move.from_offset, move.to_offset);
    for (Axis& axis : move.axes) axis = {axis.extent, axis.to_stride, axis.from_stride};
  }
  return moves;
}

// Feature maps whose groups are each padded to whole blocks.
struct GroupedMaps {
  int64_t images;
  int64_t groups;
  int64_t channels;  // of a group
  int64_t rows;
  int64_t columns;
  int64_t c0;

  Shape logical() const { return {images, groups * channels, rows, columns}; }
  Shape blocked() const { return {images, groups * ceil_div(channels, c0), rows, columns, c0}; }

  std::vector<Move> from(const std::string& plain, Format format, const std::string& to) const {
    const int64_t pixels = rows * columns;
    const int64_t group = round_up(channels, c0) * pixels;
    const int64_t stride = format == Format::NCHW ? pixels : 1;
    const Move box{plain,
                   to,
                   {{images, groups * channels * pixels, groups * group},
                    {groups, channels * stride, group},
                    {pixels, format == Format::NCHW ? 1 : groups * channels, c0}}};
    return into_blocks(box, channels, stride, c0, pixels * c0);
  }
};

class Img2col {
 public:
  Img2col(const OpCall& call, const configs::Chip& chip, const IrObserver& observer)
      : call_(call),
        chip_(chip),
        observer_(observer),
        conv_(conv_geometry(call)),
        dtype_(call.input("x").dtype),
        k0_(dsl::fractal_depth(dtype_)),
        options_{.kernel = {conv_.rows.kernel, conv_.columns.kernel},
                 .strides = {conv_.rows.stride, conv_.columns.stride},
                 .dilations = {conv_.rows.dilation, conv_.columns.dilation},
                 .pads = {conv_.rows.before, conv_.rows.after, conv_.columns.before,
                          conv_.columns.after},
                 .groups = conv_.groups} {}

  // Nothing if a layout has to change.
  Outputs expression() {
    if (conv_.filter_format != Format::FractalZ || !stores_y()) return {};
    const dsl::Tensor y = convolution();
    return compiled_.workspaces.empty() ? Outputs{{"y", y}} : Outputs{};
  }

  Compiled compile(const Tiling& tiling) {
    const dsl::Tensor y = convolution();
    for (auto& [dtype, moves] : preparation_) add_movement("Conv2D_in", dtype, std::move(moves));

    const std::string result = stores_y() ? "y" : workspace("y_blocked", y.shape(), y.dtype());
    Compiled product =
        schedule::build(schedule::auto_schedule({{result, y}}), "Conv2D", chip_, tiling, observer_);
    compiled_.tiling = product.tiling;
    compiled_.model = product.model;
    append_launches(compiled_, std::move(product));
    if (!stores_y()) store(result, y.dtype());
    return std::move(compiled_);
  }

 private:
  bool stores_y() const {
    return conv_.format == Format::NHWC || lies_in_blocks(conv_.group_out_channels(), conv_.out_c0);
  }

  dsl::Tensor convolution() {
    const int64_t out = conv_.group_out_channels();
    const bool is_nhwc = conv_.format == Format::NHWC;
    options_.format_out = is_nhwc ? Format::NHWC : Format::NC1HWC0;
    if (stores_y() && !is_nhwc) options_.out_c0 = conv_.out_c0;
    const int64_t padded_out = is_nhwc ? out : round_up(out, options_.out_c0);
    options_.out_channels = conv_.groups * padded_out;

    const dsl::Tensor x = features();
    const dsl::Tensor weights = filter();
    if (call_.inputs.contains("bias")) options_.bias = bias(padded_out);
    return conv(x, weights, options_);
  }

  // Whether the job's own NC1HWC0 has every group start a block.
  bool lies_in_blocks(int64_t channels, int64_t c0) const {
    return conv_.format == Format::NC1HWC0 && (conv_.groups == 1 || channels % c0 == 0);
  }

  std::string workspace(const std::string& name, const Shape& shape, DType dtype) {
    compiled_.workspaces.push_back({name, TensorDesc{dtype, shape}.bytes()});
    return name;
  }

  void add_movement(const std::string& name, DType dtype, std::vector<Move> moves) {
    const std::string unique = name + "_" + std::to_string(compiled_.launches.size());
    append_launches(compiled_,
                    movement::build({unique, dtype, std::move(moves)}, chip_, {}, observer_));
  }

  // Moves of one type share a launch.
  dsl::Tensor prepared(const Shape& shape, DType dtype, const std::vector<Move>& moves) {
    std::vector<Move>& all = preparation_[dtype];
    all.insert(all.end(), moves.begin(), moves.end());
    return dsl::placeholder(shape, dtype, workspace(moves.front().to, shape, dtype));
  }

  dsl::Tensor features() {
    // The cube can read NHWC as it is, but only slowly unless a pixel is whole blocks.
    if (conv_.format == Format::NHWC && conv_.group_channels() % k0_ == 0 &&
        schedule::cube::CubeFeatures(chip_, dtype_).converts_nd) {
      options_.format = Format::NHWC;
    }
    if (options_.format == Format::NHWC || lies_in_blocks(conv_.group_channels(), conv_.c0)) {
      return input_of(call_, "x");
    }
    const GroupedMaps maps{conv_.batch,     conv_.groups,       conv_.group_channels(),
                           conv_.rows.size, conv_.columns.size, k0_};
    if (conv_.format != Format::NC1HWC0) {
      return prepared(maps.blocked(), dtype_, maps.from("x", conv_.format, "x_blocked"));
    }
    const std::string plain = workspace("x_plain", maps.logical(), dtype_);
    add_movement("Conv2D_in", dtype_,
                 movement::change_layout("x", plain, maps.logical(), {Format::NC1HWC0, conv_.c0},
                                         {Format::NHWC}));
    return prepared(maps.blocked(), dtype_, maps.from(plain, Format::NHWC, "x_blocked"));
  }

  dsl::Tensor filter() {
    if (conv_.filter_format == Format::FractalZ) return input_of(call_, "filter");
    const int64_t in = conv_.group_channels();
    const int64_t out = conv_.group_out_channels();
    const int64_t taps = conv_.rows.kernel * conv_.columns.kernel;
    // Of the output channels, the channels and the taps.
    std::array<int64_t, 3> strides{in * taps, taps, 1};
    if (conv_.filter_format == Format::NHWC) strides = {in * taps, 1, in};
    if (conv_.filter_format == Format::HWCN) {
      strides = {1, conv_.out_channels, in * conv_.out_channels};
    }
    const Shape shape = conv_.fractal_filter_shape(dtype_);
    const int64_t padded_out = round_up(out, dsl::kFractalRows);
    const Move box{"filter",
                   "filter_blocked",
                   {{conv_.groups, out * strides[0], element_count(shape) / conv_.groups},
                    {taps, strides[2], padded_out * k0_},
                    {out, strides[0], k0_, 0, padded_out - out}}};
    return prepared(shape, dtype_, into_blocks(box, in, strides[1], k0_, taps * padded_out * k0_));
  }

  dsl::Tensor bias(int64_t padded_out) {
    const int64_t out = conv_.group_out_channels();
    if (padded_out == out) return input_of(call_, "bias");
    return prepared(
        {conv_.groups * padded_out}, call_.input("bias").dtype,
        {movement::pad("bias", "bias_padded", {conv_.groups, out}, {0, 0}, {0, padded_out - out})});
  }

  void store(const std::string& blocked, DType dtype) {
    const GroupedMaps maps{conv_.batch,
                           conv_.groups,
                           conv_.group_out_channels(),
                           conv_.rows.outputs(),
                           conv_.columns.outputs(),
                           options_.out_c0};
    if (conv_.format == Format::NCHW) {
      return add_movement("Conv2D_out", dtype, reversed(maps.from("y", Format::NCHW, blocked)));
    }
    const std::string plain = workspace("y_plain", maps.logical(), dtype);
    add_movement("Conv2D_out", dtype, reversed(maps.from(plain, Format::NHWC, blocked)));
    add_movement("Conv2D_out", dtype,
                 movement::change_layout(plain, "y", maps.logical(), {Format::NHWC},
                                         {Format::NC1HWC0, conv_.out_c0}));
  }

  const OpCall& call_;
  const configs::Chip& chip_;
  const IrObserver& observer_;
  ConvGeometry conv_;
  DType dtype_;
  int64_t k0_;
  dsl::ConvOptions options_;
  std::map<DType, std::vector<Move>> preparation_;
  Compiled compiled_;
};

}  // namespace

Algorithm img2col_algorithm() {
  return {.name = "img2col",
          .description = "3-D loads unfold x for the cube; other launches change the layouts",
          .knobs = schedule::cube::tiling_knobs,
          .compile =
              [](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                 const IrObserver& observer) {
                require_cube_dtype(call, "x", chip);
                return Img2col(call, chip, observer).compile(tiling);
              },
          .expression =
              [](const OpCall& call, const configs::Chip& chip) {
                require_cube_dtype(call, "x", chip);
                return Img2col(call, chip, {}).expression();
              }};
}

}  // namespace aicsim::kernels::ops::conv2d
