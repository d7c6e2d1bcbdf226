#include "kernels/dsl/cube.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/dsl/dsl.h"
#include "kernels/dsl/nodes.h"
#include "kernels/dsl/product.h"

namespace aicsim::kernels::dsl {
namespace {

struct StoredMatrix {
  Shape batch;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t group = 0;
};

void require_cube_operands(const Tensor& a, const Tensor& b, const Where& where) {
  require_same_type(a, b, where);
  if (is_float(a.dtype()) || a.dtype() == DType::Int8) return;
  refuse(where, fmt::format("the cube multiplies floats and int8, not {}", name_of(a.dtype())));
}

StoredMatrix read_matrix(const Tensor& x, Format format, const Where& where) {
  const Shape& shape = x.shape();
  const auto from_end = [&](size_t i) { return shape[shape.size() - i]; };
  if (format == Format::ND && shape.size() >= 2) {
    return {{shape.begin(), shape.end() - 2}, from_end(2), from_end(1)};
  }
  if (format == Format::FractalNZ && shape.size() >= 4 && from_end(2) == kFractalRows &&
      from_end(1) % fractal_depth(x.dtype()) == 0) {
    return {{shape.begin(), shape.end() - 4},
            from_end(3) * kFractalRows,
            from_end(4) * from_end(1),
            from_end(1)};
  }
  refuse(where, fmt::format("{} is not a matrix of {} in {}", to_string(shape), name_of(x.dtype()),
                            name_of(format)));
}

// Of dense matrices, within a batch that theirs broadcasts to.
MatrixLayout layout_within(const StoredMatrix& matrix, const Shape& batch) {
  MatrixLayout layout{matrix.group != 0 ? matrix.group : matrix.columns, matrix.group,
                      matrix.rows * matrix.group, Shape(batch.size())};
  int64_t stride = matrix.rows * matrix.columns;
  for (size_t i = 1; i <= matrix.batch.size(); ++i) {
    const int64_t extent = matrix.batch[matrix.batch.size() - i];
    if (extent > 1) layout.batch_strides[batch.size() - i] = stride;
    stride *= extent;
  }
  return layout;
}

// What an operand's depth may have been padded to a multiple of.
int64_t depth_padding(const StoredMatrix& matrix, bool depth_is_columns) {
  if (matrix.group == 0) return 1;
  return depth_is_columns ? matrix.group : kFractalRows;
}

Tensor product_node(Product product, Shape shape, std::vector<Tensor> inputs,
                    const std::optional<Tensor>& bias, std::optional<DType> dst_dtype,
                    const Where& where) {
  const DType operands = inputs[0].dtype();
  const DType sums = accumulator_of(operands);
  if (bias) {
    if (is_float(bias->dtype()) != is_float(sums)) {
      refuse(where, fmt::format("a product of {} cannot have a bias of {}", name_of(operands),
                                name_of(bias->dtype())));
    }
    // The bias table widens float16 itself.
    inputs.push_back(bias->dtype() == DType::Float16 ? *bias : cast_to(*bias, sums, where));
  }
  Node node{Node::Kind::Product, std::move(shape), sums, where, std::move(inputs)};
  node.product = std::make_shared<const Product>(std::move(product));
  return cast_to(Tensor(std::move(node)), dst_dtype.value_or(is_float(sums) ? operands : sums),
                 where);
}

void require_bias_of(const std::optional<Tensor>& bias, int64_t columns, const Where& where) {
  if (!bias || element_count(bias->shape()) == columns) return;
  refuse(where, fmt::format("the bias is {}, but it must have {} elements",
                            to_string(bias->shape()), columns));
}

WindowAxis window_axis(const ConvOptions& options, size_t axis, int64_t size, const Where& where) {
  const WindowAxis window{size,
                          options.kernel[axis],
                          options.strides[axis],
                          options.dilations[axis],
                          options.pads[2 * axis],
                          options.pads[2 * axis + 1]};
  if (std::min({window.kernel, window.stride, window.dilation}) < 1 ||
      std::min(window.before, window.after) < 0) {
    refuse(where, "the kernel, strides and dilations must be positive, and no pad negative");
  }
  if (window.reach() > size + window.before + window.after) {
    refuse(where, fmt::format("the filter spans {} pixels, more than the padded map's {}",
                              window.reach(), size + window.before + window.after));
  }
  return window;
}

// Its rows are pixels, its columns one group's channels, and its batch [images, groups].
MatrixLayout feature_layout(int64_t pixels, int64_t channels, int64_t groups, int64_t c0) {
  const int64_t image = pixels * channels * groups;
  if (c0 == 0) return {channels * groups, 0, 0, {image, channels}};
  return {c0, c0, pixels * c0, {image, pixels * channels}};
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, const MatmulOptions& options, const Where& where) {
  require_cube_operands(a, b, where);
  const StoredMatrix left = read_matrix(a, options.format_a, where);
  const StoredMatrix right = read_matrix(b, options.format_b, where);
  const int64_t left_k = options.trans_a ? left.rows : left.columns;
  const int64_t right_k = options.trans_b ? right.columns : right.rows;
  const int64_t k = std::min(left_k, right_k);
  const auto batch = broadcast_shapes(left.batch, right.batch);
  if (!batch || left_k != round_up(k, depth_padding(left, !options.trans_a)) ||
      right_k != round_up(k, depth_padding(right, options.trans_b))) {
    refuse(where, fmt::format("{}{} and {}{} cannot be multiplied", to_string(a.shape()),
                              options.trans_a ? " transposed" : "", to_string(b.shape()),
                              options.trans_b ? " transposed" : ""));
  }
  StoredMatrix result{*batch, options.trans_a ? left.columns : left.rows,
                      options.trans_b ? right.rows : right.columns};
  Shape shape = *batch;
  if (options.format_out == Format::ND) {
    shape.insert(shape.end(), {result.rows, result.columns});
  } else if (options.format_out == Format::FractalNZ && result.rows % kFractalRows == 0 &&
             result.columns % kFractalRows == 0) {
    result.group = kFractalRows;
    shape.insert(shape.end(), {result.columns / kFractalRows, result.rows / kFractalRows,
                               kFractalRows, kFractalRows});
  } else {
    refuse(where, fmt::format("a result of {} x {} cannot be in {}", result.rows, result.columns,
                              name_of(options.format_out)));
  }
  require_bias_of(options.bias, result.columns, where);
  return product_node({.batch = *batch,
                       .m = result.rows,
                       .n = result.columns,
                       .k = k,
                       .a = layout_within(left, *batch),
                       .b = layout_within(right, *batch),
                       .c = layout_within(result, *batch),
                       .bias_strides = Shape(batch->size()),
                       .trans_a = options.trans_a,
                       .trans_b = options.trans_b,
                       .row_axes = result.group != 0 ? 2 : 1},
                      shape, {a, b}, options.bias, options.dst_dtype, where);
}

Tensor conv(const Tensor& x, const Tensor& filter, const ConvOptions& options, const Where& where) {
  require_cube_operands(x, filter, where);
  const int64_t depth = fractal_depth(x.dtype());
  const int64_t groups = options.groups;
  const Shape& shape = x.shape();
  const bool is_blocked = options.format == Format::NC1HWC0;
  if (groups < 1 ||
      (is_blocked
           ? shape.size() != 5 || shape[4] % depth != 0 || shape[1] % groups != 0
           : options.format != Format::NHWC || shape.size() != 4 || shape[3] % groups != 0)) {
    refuse(where,
           fmt::format("{} is not a feature map of {} in {} with {} groups", to_string(shape),
                       name_of(x.dtype()), name_of(options.format), groups));
  }
  const int64_t c0 = is_blocked ? shape[4] : 0;
  const int64_t stored_channels = (is_blocked ? shape[1] * c0 : shape[3]) / groups;
  Window window{window_axis(options, 0, shape[is_blocked ? 2 : 1], where),
                window_axis(options, 1, shape[is_blocked ? 3 : 2], where)};

  const Shape& weights = filter.shape();
  const int64_t taps = window.rows.kernel * window.columns.kernel;
  const int64_t k = weights.empty() ? 0 : weights[0] / groups * depth;
  if (weights.size() != 4 || weights[0] % (groups * taps) != 0 || weights[2] != kFractalRows ||
      weights[3] != depth ||
      round_up(k / taps, std::max(c0, depth)) != round_up(stored_channels, depth)) {
    refuse(where,
           fmt::format("{} is not a filter in FRACTAL_Z for {} groups of {} channels, {} x {}",
                       to_string(weights), groups, stored_channels, window.rows.kernel,
                       window.columns.kernel));
  }
  window.channels = std::min(stored_channels, k / taps);

  const int64_t padded_n = weights[1] * kFractalRows;
  const int64_t out_channels = options.out_channels.value_or(padded_n * groups);
  const int64_t n = out_channels / groups;
  const int64_t out_c0 = options.format_out == Format::NC1HWC0 ? options.out_c0 : 0;
  const bool can_split =
      x.dtype() == DType::Float32 && options.dst_dtype.value_or(DType::Float32) == DType::Float32;
  if (out_channels % groups != 0 || n < 1 || round_up(n, kFractalRows) != padded_n ||
      (options.format_out != Format::NHWC &&
       ((out_c0 != kFractalRows && (out_c0 != depth || !can_split)) || n % out_c0 != 0))) {
    refuse(where, fmt::format("the filter {} cannot give {} channels in {}", to_string(weights),
                              out_channels, name_of(options.format_out)));
  }
  require_bias_of(options.bias, out_channels, where);
  const int64_t rows = window.rows.outputs();
  const int64_t columns = window.columns.outputs();
  return product_node(
      {.batch = {shape[0], groups},
       .m = rows * columns,
       .n = n,
       .k = k,
       .a = feature_layout(window.rows.size * window.columns.size, stored_channels, groups, c0),
       .b = {depth, depth, padded_n * depth, {0, padded_n * k}},
       .c = feature_layout(rows * columns, n, groups, out_c0),
       .bias_strides = {0, n},
       .trans_b = true,
       .row_axes = 2,
       .window = window},
      out_c0 != 0 ? Shape{shape[0], out_channels / out_c0, rows, columns, out_c0}
                  : Shape{shape[0], rows, columns, out_channels},
      {x, filter}, options.bias, options.dst_dtype, where);
}

}  // namespace aicsim::kernels::dsl
