#include "kernels/ops/pooling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "isa/support/arithmetic.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"
#include "kernels/ops/window_attributes.h"

namespace aicsim::kernels::ops {
namespace {

using dsl::WindowAxis;
using window::Combine;
using window::SlidingWindow;

const std::string& padding_rule(const OpCall& call) {
  const auto& padding = call.attr<std::string>("padding");
  const auto& mode = call.attr<std::string>("padding_mode");
  if (call.defaulted_attrs.contains("padding")) return mode;
  if (call.defaulted_attrs.contains("padding_mode") || padding == mode) return padding;
  throw KeyError(
      "attrs.padding_mode",
      fmt::format("padding is {}, but padding_mode is {}; give one of them", padding, mode));
}

// Sets the padding, with whatever `ceil_mode` adds, and returns the positions that a mean counts.
window::CountedRange pad_pooled_axis(const OpCall& call, WindowAxis& axis, std::string_view what) {
  const std::string& rule = padding_rule(call);
  if (rule != "CALCULATED" && axis.before + axis.after > 0) {
    throw KeyError(
        "attrs.pads",
        fmt::format("padding is {}, so pads would be ignored; leave one of them out", rule));
  }
  if (rule == "SAME") {
    const int64_t all = std::max<int64_t>(
        (ceil_div(axis.size, axis.stride) - 1) * axis.stride + axis.kernel - axis.size, 0);
    axis.before = all / 2;
    axis.after = all - axis.before;
  }
  if (std::max(axis.before, axis.after) >= axis.kernel) {
    throw KeyError("attrs.pads", fmt::format("a window of {} {} could lie wholly in padding of {}",
                                             axis.kernel, what, std::max(axis.before, axis.after)));
  }
  const bool counts_padding = call.attrs.contains("exclusive") && !call.attr<bool>("exclusive");
  const window::CountedRange counted{counts_padding ? -axis.before : 0,
                                     axis.size + (counts_padding ? axis.after : 0)};
  const int64_t padded = axis.before + axis.size + axis.after;
  if (call.attr<bool>("ceil_mode") && rule != "SAME") {
    const int64_t last_start = (padded - axis.kernel + axis.stride - 1) / axis.stride * axis.stride;
    if (last_start >= 0 && last_start < axis.before + axis.size &&
        padded + axis.stride > axis.kernel) {
      axis.after += last_start + axis.kernel - padded;
    }
  }
  if (axis.kernel > axis.before + axis.size + axis.after) {
    throw KeyError("attrs.ksize",
                   fmt::format("the window spans {} {}, but x has only {} with padding",
                               axis.kernel, what, padded));
  }
  if (!counts_padding) {  // drop the taps that only ever see padding
    const int64_t leading = std::max<int64_t>(axis.before - (axis.outputs() - 1) * axis.stride, 0);
    const int64_t trailing = std::max<int64_t>(axis.kernel - axis.before - axis.size, 0);
    axis.before -= leading;
    axis.after -= trailing;
    axis.kernel -= leading + trailing;
  }
  return counted;
}

SlidingWindow pooling_of(const OpCall& call, const std::string& name, Combine combine) {
  const TensorDesc& x = call.input("x");
  SlidingWindow pool{
      .name = name, .combine = combine, .dtype = x.dtype, .format = feature_format(call)};
  const bool is_blocked = pool.format == Format::NC1HWC0;
  if (x.shape.size() != (is_blocked ? 5 : 4)) {
    throw KeyError("inputs.x.shape",
                   fmt::format("in {} x has {} axes, and not the shape {}", name_of(pool.format),
                               is_blocked ? 5 : 4, to_string(x.shape)));
  }
  const size_t rows = pool.format == Format::NHWC ? 1 : 2;
  pool.batch = x.shape[0];
  pool.c0 = is_blocked ? x.shape[4] : 0;
  pool.channels = x.shape[pool.format == Format::NHWC ? 3 : 1] * (is_blocked ? pool.c0 : 1);
  pool.rows = {x.shape[rows], x.shape[rows]};
  pool.columns = {x.shape[rows + 1], x.shape[rows + 1]};
  pool.counted_rows = {0, pool.rows.size};
  pool.counted_columns = {0, pool.columns.size};
  if (call.attr<bool>("global_pooling")) return pool;

  if (call.attr<Shape>("ksize").empty()) {
    throw KeyError("attrs.ksize", name + " needs ksize, unless global_pooling is true");
  }
  const Format order = axis_order(call, pool.format);
  const auto kernel = spatial_attribute(call, "ksize", order);
  const auto strides = spatial_attribute(call, "strides", order);
  const Shape pads = pads_attribute(call);
  pool.rows = {pool.rows.size, kernel[0], strides[0], 1, pads[0], pads[1]};
  pool.columns = {pool.columns.size, kernel[1], strides[1], 1, pads[2], pads[3]};
  pool.counted_rows = pad_pooled_axis(call, pool.rows, "rows");
  pool.counted_columns = pad_pooled_axis(call, pool.columns, "columns");
  return pool;
}

TensorDesc pooled_tensor(const OpCall& call, const SlidingWindow& pool) {
  TensorDesc y = call.input("x");
  const size_t rows = pool.format == Format::NHWC ? 1 : 2;
  y.shape[rows] = pool.rows.outputs();
  y.shape[rows + 1] = pool.columns.outputs();
  return y;
}

// Every layout is [planes, rows, columns, lanes], with 1 for what it lacks.
Shape planes_of(const SlidingWindow& pool) {
  const int64_t lanes = pool.format == Format::NHWC ? pool.channels : std::max<int64_t>(pool.c0, 1);
  return {pool.batch * pool.channels / lanes, pool.rows.size, pool.columns.size, lanes};
}

// `x` starts at the first element of one channel of one image.
double pool_naively(const SlidingWindow& pool, const double* x, int64_t lanes, int64_t row,
                    int64_t column) {
  const int64_t top = row * pool.rows.stride - pool.rows.before;
  const int64_t left = column * pool.columns.stride - pool.columns.before;
  double largest = -std::numeric_limits<double>::infinity();
  double total = 0;
  double count = 0;
  for (int64_t h = top; h < top + pool.rows.kernel; ++h) {
    for (int64_t w = left; w < left + pool.columns.kernel; ++w) {
      if (h >= pool.counted_rows.first && h < pool.counted_rows.end &&
          w >= pool.counted_columns.first && w < pool.counted_columns.end)
        ++count;
      if (h < 0 || h >= pool.rows.size || w < 0 || w >= pool.columns.size) continue;
      const double value = x[(h * pool.columns.size + w) * lanes];
      if (value > largest || std::isnan(value)) largest = value;
      total += value;
    }
  }
  return pool.combine == Combine::Max ? largest : total / count;
}

WideTensor pooling_reference(const SlidingWindow& pool, const std::vector<double>& x) {
  const Shape shape = planes_of(pool);
  const int64_t lanes = shape[3];
  WideTensor y;
  for (int64_t plane = 0; plane < shape[0]; ++plane) {
    const double* first = x.data() + plane * shape[1] * shape[2] * lanes;
    for (int64_t row = 0; row < pool.rows.outputs(); ++row) {
      for (int64_t column = 0; column < pool.columns.outputs(); ++column) {
        for (int64_t lane = 0; lane < lanes; ++lane) {
          y.reals.push_back(pool_naively(pool, first + lane, lanes, row, column));
        }
      }
    }
  }
  return y;
}

bool is_one_window(const SlidingWindow& pool) {
  const auto covers = [](const WindowAxis& axis) {
    return axis.kernel == axis.size && axis.before + axis.after == 0;
  };
  return covers(pool.rows) && covers(pool.columns);
}

Outputs reduce_planes(const SlidingWindow& pool) {
  const dsl::Tensor x = dsl::placeholder(planes_of(pool), pool.dtype, "x");
  return {{"y", pool.combine == Combine::Max ? reduce_max(x, {1, 2}) : reduce_mean(x, {1, 2})}};
}

std::vector<AttrSpec> pooling_attrs(Combine combine) {
  const std::vector<std::string> rules{"CALCULATED", "SAME", "VALID"};
  std::vector<AttrSpec> attrs{
      {"ksize", AttrType::Ints, Shape{},
       "The window: [h, w], or four entries in data_format's order"},
      {"strides", AttrType::Ints, Shape{1, 1}, "Likewise"},
      {"padding", AttrType::String, rules[0],
       "CALCULATED takes pads, SAME gives ceil(size / stride) outputs, and VALID has none", rules},
      {"padding_mode", AttrType::String, rules[0], "Another name for padding", rules},
      {"pads", AttrType::Ints, Shape{0, 0, 0, 0},
       "[top, bottom, left, right] or [h, w]; each less than the window"},
      {"data_format",
       AttrType::String,
       std::string("NHWC"),
       "The layout of an x that names no format",
       {"NHWC", "NCHW"}},
      {"global_pooling", AttrType::Bool, false,
       "One window over the whole map, whatever ksize, strides and the padding are"},
      {"ceil_mode", AttrType::Bool, false,
       "Adds a last window that hangs over the edge, unless it would start in the padding"}};
  if (combine == Combine::Mean) {
    attrs.push_back(
        {"exclusive", AttrType::Bool, true, "Whether a mean leaves the padding out of its count"});
  }
  return attrs;
}

}  // namespace

Operator pooling_operator(const std::string& name, Combine combine) {
  const auto read = [=](const OpCall& call) { return pooling_of(call, name, combine); };
  Algorithm reduction =
      dsl_algorithm(name, [=](const OpCall& call) { return reduce_planes(read(call)); });
  reduction.name = "reduce";
  reduction.description = "A reduction, for one window that is the whole map";
  reduction.objection = [=](const OpCall& call,
                            const configs::Chip&) -> std::optional<std::string> {
    if (is_one_window(read(call))) return std::nullopt;
    return "the window is not the whole map";
  };
  const Algorithm sliding{
      .name = "sliding_window",
      .description =
          "Tiles with their channels innermost, combined down each window and then across it",
      .knobs = window::tiling_knobs,
      .compile = [=](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                     const IrObserver& observer) {
        return window::build(read(call), chip, tiling, observer);
      }};
  return {
      .name = name,
      .inputs = {{"x",
                  {DType::Float16, DType::BFloat16, DType::Float32},
                  "A feature map in NHWC, NCHW or NC1HWC0"}},
      .outputs = {{"y", "Of x's type and layout"}},
      .attrs = pooling_attrs(combine),
      .formats = {Format::ND, Format::NCHW, Format::NHWC, Format::NC1HWC0},
      .infer = [=](const OpCall& call) { return std::vector{pooled_tensor(call, read(call))}; },
      .reference = Separable{by_batch,
                             [=](const OpCall& call, const WideTensors& inputs) {
                               return only(pooling_reference(read(call), inputs.at("x").reals));
                             }},
      .least_vector_bytes =
          [=](const OpCall& call) {
            const SlidingWindow pool = read(call);
            return pool.rows.kernel * pool.columns.kernel > 1 ? pooled_tensor(call, pool).bytes()
                                                              : 0;
          },
      .algorithms = {reduction, sliding},
  };
}

}  // namespace aicsim::kernels::ops
