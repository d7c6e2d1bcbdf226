// A 1 x 1 filter is a matrix that multiplies the pixels as they lie, so no layout has to change.
#include "kernels/dsl/cube.h"
#include "kernels/dsl/dsl.h"
#include "kernels/ops/conv2d/conv2d.h"
#include "kernels/ops/cube_types.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/cube/cube_schedule.h"
#include "kernels/schedule/cube/tiling_search.h"

namespace aicsim::kernels::ops::conv2d {
namespace {

std::optional<std::string> pointwise_objection(const OpCall& call, const configs::Chip&) {
  const ConvGeometry conv = conv_geometry(call);
  for (const dsl::WindowAxis& axis : {conv.rows, conv.columns}) {
    if (axis.kernel == 1 && axis.stride == 1 && axis.before + axis.after == 0) continue;
    return "it needs a 1 x 1 filter, strides of 1 and no padding";
  }
  if (conv.format == Format::NC1HWC0 || conv.filter_format == Format::FractalZ) {
    return "it takes neither NC1HWC0 nor FRACTAL_Z";
  }
  if (conv.groups > 1 && (conv.format == Format::NHWC || conv.filter_format == Format::HWCN)) {
    return "it takes groups in neither NHWC nor HWCN";
  }
  return std::nullopt;
}

dsl::Tensor pointwise_product(const OpCall& call) {
  const ConvGeometry conv = conv_geometry(call);
  const DType dtype = call.input("x").dtype;
  const auto view = [&](const std::string& name, const Shape& shape) {
    return dsl::placeholder(shape, call.input(name).dtype, name);
  };
  const int64_t pixels = conv.rows.size * conv.columns.size;
  const int64_t in = conv.group_channels();
  const int64_t out = conv.group_out_channels();
  const bool is_hwcn = conv.filter_format == Format::HWCN;
  const dsl::Tensor filter = view("filter", is_hwcn ? Shape{in, out} : Shape{conv.groups, out, in});
  const bool has_bias = call.inputs.contains("bias");
  if (conv.format == Format::NHWC) {
    return matmul(view("x", {conv.batch * pixels, in}), filter,
                  {.trans_b = !is_hwcn,
                   .bias = has_bias ? std::optional(view("bias", {out})) : std::nullopt});
  }
  // Here the channels are the rows, and only the vector unit can add a bias to each of those.
  const DType sums = dsl::accumulator_of(dtype);
  dsl::Tensor y = matmul(filter, view("x", {conv.batch, conv.groups, in, pixels}),
                         {.trans_a = is_hwcn, .dst_dtype = sums});
  if (has_bias) y = vadd(y, cast_to(view("bias", {conv.groups, out, 1}), sums));
  return is_float(dtype) ? cast_to(y, dtype) : y;
}

// In NCHW an image's pixels are a row of y, which is slow to store unless it is whole blocks. That
// may still cost less than the launches in which img2col changes the layouts of x and y.
bool beats_img2col(const OpCall& call, const configs::Chip& chip) {
  const ConvGeometry conv = conv_geometry(call);
  const int64_t pixels = conv.rows.size * conv.columns.size;
  if (conv.format == Format::NHWC || pixels % dsl::kFractalRows == 0) return true;
  double as_product = 0;
  try {
    require_cube_dtype(call, "x", chip);
    as_product = schedule::cube::preview_cycles({{"y", pointwise_product(call)}}, chip);
  } catch (const InputError&) {
    return false;
  }
  const TensorDesc& x = call.input("x");
  const int64_t results = conv.batch * conv.groups * conv.group_out_channels() * pixels;
  const configs::CoreKind& core = chip.cube_cores();
  const double product = static_cast<double>(chip.launch_overhead(core.count)) +
                         static_cast<double>(results * conv.group_channels()) /
                             (core.cube.macs_per_cycle(x.dtype) * core.count);
  return as_product < product + schedule::cube::estimate_repacking(x.bytes(), chip) +
                          schedule::cube::estimate_repacking(results * bytes_of(x.dtype), chip);
}

}  // namespace

Algorithm pointwise_algorithm() {
  return {.name = "matmul_1x1",
          .description = "A 1 x 1 filter as a matrix product, with no change of layout",
          .objection = pointwise_objection,
          .knobs = schedule::cube::tiling_knobs,
          .compile =
              [](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                 const IrObserver& observer) {
                require_cube_dtype(call, "x", chip);
                return schedule::build(schedule::auto_schedule({{"y", pointwise_product(call)}}),
                                       "Conv2D", chip, tiling, observer);
              },
          .is_preferred = beats_img2col};
}

}  // namespace aicsim::kernels::ops::conv2d
