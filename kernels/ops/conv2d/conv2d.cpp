#include "kernels/ops/conv2d/conv2d.h"

#include "kernels/ops/conv2d/depthwise.h"
#include "kernels/ops/cube_types.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {

Operator make_conv2d() {
  return {
      .name = "Conv2D",
      .aliases = {"Conv2DV2"},
      .description = "Correlates x with a filter and adds a bias, summed in float32 or int32",
      .inputs = {{"x", cube_dtypes(), "In NCHW, NHWC or NC1HWC0"},
                 {"filter", cube_dtypes(),
                  "[O, C / groups, kh, kw] in NCHW, [O, kh, kw, C / groups] in NHWC, HWCN or "
                  "FRACTAL_Z; in the order of data_format if it names no format"},
                 cube_bias_input("[O], of y's type or float32")},
      .outputs = {{"y", "In x's format and of its type, or int32 for int8"}},
      .attrs = {{"strides", AttrType::Ints, Shape{1, 1, 1, 1},
                 "In the order of data_format, or [h, w]"},
                {"pads", AttrType::Ints, Shape{0, 0, 0, 0},
                 "[top, bottom, left, right], or [h, w]"},
                {"dilations", AttrType::Ints, Shape{1, 1, 1, 1}, "As strides"},
                {"groups", AttrType::Int, int64_t{1},
                 "Sets of channels that are convolved on their own; C for a depthwise convolution"},
                {"data_format",
                 AttrType::String,
                 std::string("NHWC"),
                 "Of x, if it names no format",
                 {"NHWC", "NCHW"}},
                {"filter_shape", AttrType::Ints, Shape{},
                 "[O, C / groups, kh, kw], for a filter in FRACTAL_Z"}},
      .infer =
          [](const OpCall& call) {
            const ConvGeometry conv = conv_geometry(call);
            const DType dtype = check_cube_inputs(call, "x", "filter", conv.out_channels);
            return std::vector<TensorDesc>{{dtype, conv.output_shape(), conv.format}};
          },
      .reference = Separable{by_batch, conv2d::reference},
      .least_vector_bytes = [](const OpCall&) { return int64_t{0}; },
      .least_cube_macs =
          [](const OpCall& call) {
            const ConvGeometry conv = conv_geometry(call);
            return conv.batch * conv.out_channels * conv.rows.outputs() * conv.columns.outputs() *
                   conv.group_channels() * conv.rows.kernel * conv.columns.kernel;
          },
      .algorithms = {depthwise_algorithm(), conv2d::pointwise_algorithm(),
                     conv2d::img2col_algorithm()},
  };
}

}  // namespace aicsim::kernels::ops
