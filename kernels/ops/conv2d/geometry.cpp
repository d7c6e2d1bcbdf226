#include "kernels/ops/conv2d/geometry.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/ops/window_attributes.h"

namespace aicsim::kernels::ops {
namespace {

void read_window(const OpCall& call, Format order, ConvGeometry& conv) {
  const auto strides = spatial_attribute(call, "strides", order);
  const auto dilations = spatial_attribute(call, "dilations", order);
  const Shape pads = pads_attribute(call);
  for (size_t i = 0; i < 2; ++i) {
    dsl::WindowAxis& axis = i == 0 ? conv.rows : conv.columns;
    axis = {axis.size, axis.kernel, strides[i], dilations[i], pads[2 * i], pads[2 * i + 1]};
    if (axis.reach() <= axis.size + axis.before + axis.after) continue;
    throw KeyError(
        "inputs.filter.shape",
        fmt::format("the filter, read as {}, spans {} {}, but x has only {} with padding",
                    name_of(conv.filter_format), axis.reach(), i == 0 ? "rows" : "columns",
                    axis.size + axis.before + axis.after));
  }
}

void read_features(const TensorDesc& x, ConvGeometry& conv) {
  const Shape& shape = x.shape;
  const bool is_blocked = conv.format == Format::NC1HWC0;
  if (shape.size() != (is_blocked ? 5 : 4)) {
    throw KeyError("inputs.x.shape",
                   fmt::format("in {} x has {} axes, and not the shape {}", name_of(conv.format),
                               is_blocked ? 5 : 4, to_string(shape)));
  }
  const size_t rows = conv.format == Format::NHWC ? 1 : 2;
  conv.batch = shape[0];
  conv.channels = shape[conv.format == Format::NHWC ? 3 : 1];
  conv.rows.size = shape[rows];
  conv.columns.size = shape[rows + 1];
  if (!is_blocked) return;
  conv.c0 = shape[4];
  conv.out_c0 = std::min(conv.c0, dsl::kFractalRows);
  const int64_t depth = dsl::fractal_depth(x.dtype);
  if (conv.c0 != depth && conv.c0 != std::max(depth, dsl::kFractalRows)) {
    throw KeyError("inputs.x.shape",
                   fmt::format("C0 is {}, but for {} it must be {}{}", conv.c0, name_of(x.dtype),
                               depth, depth < dsl::kFractalRows ? " or 16" : ""));
  }
}

// As [O, C / groups, kh, kw].
Shape logical_filter_shape(const OpCall& call, Format format) {
  const Shape& stored = call.input("filter").shape;
  if (stored.size() != 4) {
    throw KeyError("inputs.filter.shape",
                   fmt::format("the filter has 4 axes, and not the shape {}", to_string(stored)));
  }
  switch (format) {
    case Format::NCHW:
      return stored;
    case Format::NHWC:
      return {stored[0], stored[3], stored[1], stored[2]};
    case Format::HWCN:
      return {stored[3], stored[2], stored[0], stored[1]};
    case Format::FractalZ:
      if (bounded_attribute(call, "filter_shape", 1).size() != 4) {
        throw KeyError("attrs.filter_shape",
                       "a filter in FRACTAL_Z needs filter_shape: [O, C / groups, kh, kw]");
      }
      return call.attr<Shape>("filter_shape");
    default:
      throw KeyError("inputs.filter.format",
                     fmt::format("the filter cannot be {}; it takes NCHW, NHWC, HWCN, FRACTAL_Z",
                                 name_of(format)));
  }
}

void read_filter(const OpCall& call, ConvGeometry& conv) {
  const Shape filter = logical_filter_shape(call, conv.filter_format);
  conv.groups = call.attr<int64_t>("groups");
  conv.out_channels = filter[0];
  conv.rows.kernel = filter[2];
  conv.columns.kernel = filter[3];
  if (conv.groups < 1 || conv.out_channels % conv.groups != 0) {
    throw KeyError("attrs.groups",
                   fmt::format("groups is {}, but it must divide the filter's {} output channels",
                               conv.groups, conv.out_channels));
  }
  const int64_t wanted = filter[1] * conv.groups;
  if (conv.channels != (conv.c0 != 0 ? ceil_div(wanted, conv.c0) : wanted)) {
    throw KeyError(
        "inputs.filter.shape",
        fmt::format(
            "the filter, {} read as {}, takes {} x {} channels, but x, {} read as {}, has {}",
            to_string(call.input("filter").shape), name_of(conv.filter_format), conv.groups,
            filter[1], to_string(call.input("x").shape), name_of(conv.format),
            conv.channels * std::max<int64_t>(conv.c0, 1)));
  }
  conv.channels = wanted;
  const TensorDesc& stored = call.input("filter");
  if (conv.filter_format == Format::FractalZ &&
      stored.shape != conv.fractal_filter_shape(stored.dtype)) {
    throw KeyError(
        "inputs.filter.shape",
        fmt::format("in FRACTAL_Z a filter of {} is {}, and not {}", to_string(filter),
                    to_string(conv.fractal_filter_shape(stored.dtype)), to_string(stored.shape)));
  }
}

}  // namespace

Shape ConvGeometry::output_shape() const {
  if (format == Format::NCHW) return {batch, out_channels, rows.outputs(), columns.outputs()};
  if (format == Format::NHWC) return {batch, rows.outputs(), columns.outputs(), out_channels};
  return {batch, ceil_div(out_channels, out_c0), rows.outputs(), columns.outputs(), out_c0};
}

Shape ConvGeometry::fractal_filter_shape(DType dtype) const {
  const int64_t depth = dsl::fractal_depth(dtype);
  return {groups * ceil_div(group_channels(), depth) * rows.kernel * columns.kernel,
          ceil_div(group_out_channels(), dsl::kFractalRows), dsl::kFractalRows, depth};
}

ConvGeometry conv_geometry(const OpCall& call) {
  ConvGeometry conv{.format = feature_format(call)};
  const Format order = axis_order(call, conv.format);
  const Format named = call.input("filter").format.value_or(Format::ND);
  conv.filter_format = named == Format::ND ? order : named;
  read_features(call.input("x"), conv);
  read_filter(call, conv);
  read_window(call, order, conv);
  return conv;
}

}  // namespace aicsim::kernels::ops
