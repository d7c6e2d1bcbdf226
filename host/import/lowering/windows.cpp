#include "host/import/lowering/windows.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/import/allowance.h"
#include "isa/support/arithmetic.h"

namespace aicsim::host::importer {
namespace {

void require_spatial_axes(const Value& x, const Windows& windows) {
  if (!windows.empty() && x.rank() == std::ssize(windows) + 2) return;
  refuse("a window of {} axes does not suit a feature map of {}", windows.size(),
         to_string(x.shape()));
}

// `ceil_mode` adds a last window that hangs over the edge, unless it would start in the padding.
int64_t window_count(const Window& window, int64_t size, bool ceil_mode) {
  const int64_t room = window.before + size + window.after - window.reach();
  if (room < 0 && (!ceil_mode || room + window.stride <= 0)) {
    refuse("the window spans {}, but the axis has only {} with padding", window.reach(),
           room + window.reach());
  }
  const int64_t steps = (room + (ceil_mode ? window.stride - 1 : 0)) / window.stride;
  return ceil_mode && steps * window.stride >= window.before + size ? steps : steps + 1;
}

Value pad_axis(const Value& x, int64_t axis, int64_t before, int64_t after, double value) {
  Ints starts(x.shape().size());
  Ints ends(x.shape().size());
  starts[axis] = before;
  ends[axis] = after;
  return pad(x, starts, ends, value);
}

Attrs plane_attrs(const Window& rows, const Window& columns, const std::string& format) {
  return {{"strides", Ints{rows.stride, columns.stride}},
          {"pads", Ints{rows.before, rows.after, columns.before, columns.after}},
          {"data_format", format}};
}

Value convolve_planes(const Values& inputs, const Windows& windows, int64_t groups,
                      const std::string& format) {
  Attrs attrs = plane_attrs(windows[0], windows[1], format);
  attrs["dilations"] = Ints{windows[0].dilation, windows[1].dilation};
  attrs["groups"] = groups;
  return emit("Conv2D", inputs, attrs);
}

// An axis, once padded with `value`, becomes two: the windows, and the taps of each.
Value unfolded(const Value& x, int64_t axis, const Window& window, bool ceil_mode = false,
               double value = 0) {
  const int64_t count = window_count(window, x.extent(axis), ceil_mode);
  Ints taps = sequence(0, times(count, window.kernel));
  for (int64_t& i : taps)
    i = i / window.kernel * window.stride + i % window.kernel * window.dilation;
  const int64_t after = std::max<int64_t>(taps.back() + 1 - window.before - x.extent(axis), 0);
  const Shape shape = joined(joined(part_of(x.shape(), 0, axis), {count, window.kernel}),
                             part_of(x.shape(), axis + 1));
  return reshape(take(pad_axis(x, axis, window.before, after, value), axis, taps), shape);
}

// Conv2D and the pooling operators do not take this type, which the AI CPU computes with.
bool is_for_the_cpu(const Value& x) { return x.dtype() == DType::Float64; }

// Of one spatial axis, as a matrix product for each group.
Value convolve_as_product(const Value& x, const Value& filter, const Value& bias,
                          const Window& window, int64_t groups) {
  const Value taps = move_axis(unfolded(x, 2, window), 3, 2);
  const Value sums = matmul(reshape(filter, {groups, -1, span_of(filter, 1)}),
                            reshape(taps, {x.extent(0), groups, -1, taps.extent(3)}));
  const Value y = reshape(sums, {x.extent(0), filter.extent(0), -1});
  return bias ? y + along_axis(bias, 1, 3) : y;
}

// The first spatial axis goes into the batch, and its taps into the channels.
Value convolve_volume(const Value& x, const Value& filter, const Value& bias,
                      const Windows& windows, int64_t groups) {
  const Window& depth = windows.front();
  const Value apart = unfolded(x, 2, depth);
  const int64_t layers = apart.extent(2);
  const Shape planes =
      joined({times(x.extent(0), layers), times(x.extent(1), depth.kernel)}, part_of(x.shape(), 3));
  const Value y =
      convolve(reshape(move_axis(apart, 2, 1), planes),
               reshape(filter, joined({filter.extent(0), -1}, part_of(filter.shape(), 3))), bias,
               {windows.begin() + 1, windows.end()}, groups);
  return move_axis(reshape(y, joined({x.extent(0), layers}, part_of(y.shape(), 1))), 1, 2);
}

// Puts stride - 1 zeros after each element of the spatial axes.
Value spread_out(const Value& x, const Windows& windows) {
  Shape apart{span_of(x, 0, 2)};
  Ints after{0};
  Shape spread = x.shape();
  for (size_t i = 0; i < windows.size(); ++i) {
    apart = joined(apart, {spread[i + 2], 1});
    after = joined(after, {0, windows[i].stride - 1});
    spread[i + 2] = times(spread[i + 2], windows[i].stride);
  }
  return reshape(pad(reshape(x, apart), Ints(after.size()), after), spread);
}

bool suits_the_operator(const Window& window) {
  return window.dilation == 1 && std::max(window.before, window.after) < window.kernel;
}

Value pool_planes(const Value& x, const Window& rows, const Window& columns, const Pooling& pooling,
                  const std::string& format = "NCHW") {
  Attrs attrs = plane_attrs(rows, columns, format);
  attrs["ksize"] = Ints{rows.kernel, columns.kernel};
  attrs["ceil_mode"] = pooling.ceil_mode;
  if (!pooling.is_max) attrs["exclusive"] = !pooling.counts_padding;
  return emit(pooling.is_max ? "MaxPool" : "AvgPool", {x}, attrs);
}

double idle_value(const Pooling& pooling) {
  return pooling.is_max ? -std::numeric_limits<double>::infinity() : 0;
}

// Means over whole windows, corrected for the padding that they should not have counted.
Value without_uncounted(const Value& y, int64_t size, const Window& window,
                        const Pooling& pooling) {
  const int64_t count = y.extent(2);
  const int64_t first = pooling.counts_padding ? -window.before : 0;
  const int64_t end = size + (pooling.counts_padding ? window.after : 0);
  Allowance::require_entries(static_cast<double>(count));
  Reals corrections;
  for (int64_t i = 0; i < count; ++i) {
    const auto taps_before = [&](int64_t position) {
      const int64_t distance = std::max<int64_t>(position + window.before - i * window.stride, 0);
      return std::min(ceil_div(distance, window.dilation), window.kernel);
    };
    corrections.push_back(static_cast<double>(window.kernel) /
                          static_cast<double>(taps_before(end) - taps_before(first)));
  }
  return y * constant({y.dtype(), {count, 1}}, corrections);
}

Value pool_by_reduction(const Value& x, const Window& window, const Pooling& pooling) {
  const Value taps = unfolded(x, 2, window, pooling.ceil_mode, idle_value(pooling));
  if (pooling.is_max) return reduce("ReduceMax", taps, {3}, false);
  return without_uncounted(reduce("ReduceMean", taps, {3}, false), x.extent(2), window, pooling);
}

// Down the rows of [1, planes, rows, columns]. Rows a dilation apart are neighbours once that many
// lie side by side.
Value pool_dilated(const Value& x, const Window& window, const Pooling& pooling) {
  const int64_t size = x.extent(2);
  const int64_t count = window_count(window, size, pooling.ceil_mode);
  const int64_t common = std::gcd(window.stride, window.dilation);
  const int64_t abreast = window.dilation / common;
  const int64_t rows =
      round_up(((count - 1) * window.stride + window.reach() - 1) / common + 1, abreast);
  const Value padded = pad_axis(x, 2, window.before,
                                std::max<int64_t>(times(rows, common) - window.before - size, 0),
                                idle_value(pooling));
  const Value folded =
      reshape(slice(padded, 2, {0, rows, common}), {1, x.extent(1), rows / abreast, -1});
  const Value pooled = pool_planes(folded, {.kernel = window.kernel}, {}, {pooling.is_max});
  const Value y = slice(reshape(pooled, {1, x.extent(1), -1, x.extent(3)}), 2,
                        {0, count, window.stride / common});
  return pooling.is_max ? y : without_uncounted(y, size, window, pooling);
}

Value pool_axis(const Value& x, int64_t axis, const Window& window, const Pooling& pooling) {
  const Value rows = unsqueeze(around_axis(x, axis), {0});
  Value y;
  if (is_for_the_cpu(x)) {
    y = pool_by_reduction(rows, window, pooling);
  } else {
    y = suits_the_operator(window) ? pool_planes(rows, window, {}, pooling)
                                   : pool_dilated(rows, window, pooling);
  }
  Shape shape = x.shape();
  shape[axis] = y.extent(2);
  return reshape(y, shape);
}

}  // namespace

void Window::pad_to_same(int64_t size, bool is_odd_one_last) {
  const int64_t all = std::max<int64_t>((ceil_div(size, stride) - 1) * stride + reach() - size, 0);
  before = is_odd_one_last ? all / 2 : all - all / 2;
  after = all - before;
}

Windows make_windows(const Ints& kernel, const Ints& strides, const Ints& dilations,
                     const Ints& pads) {
  const auto check = [&](std::string_view name, const Ints& list, size_t each, int64_t least) {
    constexpr int64_t kMost = int64_t{1} << 24;
    const auto fits = [&](int64_t n) { return n >= least && n <= kMost; };
    if (list.size() == each * kernel.size() && std::ranges::all_of(list, fits)) return;
    refuse("the {} are {}, but there must be {}, each from {} to {}", name, to_string(list),
           each * kernel.size(), least, kMost);
  };
  check("window's extents", kernel, 1, 1);
  check("strides", strides, 1, 1);
  check("dilations", dilations, 1, 1);
  check("pads", pads, 2, 0);
  Windows windows;
  for (size_t i = 0; i < kernel.size(); ++i) {
    windows.push_back({kernel[i], strides[i], dilations[i], pads[i], pads[i + kernel.size()]});
  }
  return windows;
}

Value convolve(const Value& x, const Value& filter, const Value& bias, const Windows& windows,
               int64_t groups) {
  require_spatial_axes(x, windows);
  if (windows.size() > (is_for_the_cpu(x) ? 1 : 2))
    return convolve_volume(x, filter, bias, windows, groups);
  if (is_for_the_cpu(x)) return convolve_as_product(x, filter, bias, windows[0], groups);
  if (windows.size() == 2) return convolve_planes({x, filter, bias}, windows, groups, "NCHW");
  const Windows plane{{}, windows[0]};
  return squeeze(convolve(unsqueeze(x, {2}), unsqueeze(filter, {2}), bias, plane, groups), {2});
}

Value convolve_channels_last(const Value& x, const Value& filter, const Windows& windows,
                             int64_t groups) {
  if (windows.size() == 2 && !is_for_the_cpu(x))
    return convolve_planes({x, filter}, windows, groups, "NHWC");
  return move_axis(convolve(move_axis(x, -1, 1), move_axis(filter, -1, 1), {}, windows, groups), 1,
                   -1);
}

Value convolve_transposed(const Value& x, const Value& filter, const Value& bias,
                          const Windows& windows, int64_t groups) {
  require_spatial_axes(x, windows);
  if (groups < 1) refuse("there cannot be {} groups", groups);
  const int64_t taps = span_of(filter, 2);
  const Value grouped = reshape(filter, {groups, -1, filter.extent(1), taps});
  const Value flipped = slice(transpose(grouped, {0, 2, 1, 3}), 3, {taps - 1, taps, -1});
  Windows forward;
  Ints crop_before{0, 0};
  Ints crop_after{0, 0};
  for (const Window& window : windows) {
    const int64_t before = window.reach() - 1 - window.before;
    const int64_t after = window.reach() - window.stride - window.after;
    crop_before.push_back(std::min<int64_t>(before, 0));
    crop_after.push_back(std::min<int64_t>(after, 0));
    forward.push_back({window.kernel, 1, window.dilation, before - crop_before.back(),
                       after - crop_after.back()});
  }
  const Shape shape = joined({times(groups, filter.extent(1)), -1}, part_of(filter.shape(), 2));
  return convolve(pad(spread_out(x, windows), crop_before, crop_after), reshape(flipped, shape),
                  bias, forward, groups);
}

// A maximum or a mean over a box is one over each of its axes in turn.
Value pool(const Value& x, const Windows& windows, const Pooling& pooling) {
  require_spatial_axes(x, windows);
  if (bytes_of(x.dtype()) == 1) {
    return cast(pool(cast(x, DType::Float16), windows, pooling), x.dtype());
  }
  size_t left = windows.size();
  Value y = x;
  if (left >= 2 && !is_for_the_cpu(x) &&
      std::all_of(windows.end() - 2, windows.end(), suits_the_operator)) {
    left -= 2;
    const Value planes = reshape(x, {x.extent(0), -1, x.extent(-2), x.extent(-1)});
    y = pool_planes(planes, windows[left], windows[left + 1], pooling);
    y = reshape(y, joined(part_of(x.shape(), 0, x.rank() - 2), part_of(y.shape(), 2)));
  }
  for (size_t i = 0; i < left; ++i)
    y = pool_axis(y, static_cast<int64_t>(i) + 2, windows[i], pooling);
  return y;
}

Value pool_channels_last(const Value& x, const Windows& windows, const Pooling& pooling) {
  if (windows.size() == 2 && is_float(x.dtype()) && !is_for_the_cpu(x) &&
      std::ranges::all_of(windows, suits_the_operator)) {
    return pool_planes(x, windows[0], windows[1], pooling, "NHWC");
  }
  return move_axis(pool(move_axis(x, -1, 1), windows, pooling), 1, -1);
}

Value max_pool_indices(const Value& x, const Windows& windows, bool ceil_mode,
                       bool is_column_major) {
  // Each window's taps, as places in a plane and as they are to be reported. A tap in the padding
  // repeats its neighbour inside, which cannot change the first maximum.
  Ints places{0};
  Ints reported{0};
  Shape shape = part_of(x.shape(), 0, 2);
  int64_t taps = 1;
  for (int64_t axis = 2; axis < x.rank(); ++axis) {
    const Window& window = windows[axis - 2];
    const int64_t size = x.extent(axis);
    const int64_t count = window_count(window, size, ceil_mode);
    const int64_t step = is_column_major ? span_of(x, 2, axis) : span_of(x, axis + 1);
    const int64_t entries = times(times(std::ssize(places), count), window.kernel);
    Allowance::require_entries(static_cast<double>(entries));
    Ints wider_places;
    Ints wider_reported;
    for (int64_t i = 0; i < entries; ++i) {
      const int64_t output = i / window.kernel / taps;
      const int64_t earlier = output / count * taps + i / window.kernel % taps;
      int64_t at =
          output % count * window.stride + i % window.kernel * window.dilation - window.before;
      if (at < 0) at += round_up(-at, window.dilation);
      if (at >= size) at -= round_up(at - size + 1, window.dilation);
      wider_places.push_back(times(places[earlier], size) + at);
      wider_reported.push_back(reported[earlier] + times(at, step));
    }
    places = std::move(wider_places);
    reported = std::move(wider_reported);
    taps *= window.kernel;
    shape.push_back(count);
  }
  const int64_t planes = span_of(x, 0, 2);
  const Value boxes = reshape(take(reshape(x, {planes, -1}), 1, places), {planes, -1, taps});
  const Value best = emit("ArgMax", {boxes}, {{"dimension", int64_t{2}}}) +
                     index_constant(sequence(0, boxes.extent(1))) * static_cast<double>(taps);
  const Value starts = unsqueeze(index_constant(sequence(0, planes), DType::Int64), {1}) *
                       static_cast<double>(span_of(x, 2));
  return reshape(gather(index_constant(reported, DType::Int64), best, 0) + starts, shape);
}

Value local_response(const Value& x, int64_t axis, int64_t before, int64_t after, double alpha,
                     double beta, double bias) {
  const Window window =
      make_windows({bounded(before) + 1 + bounded(after)}, {1}, {1}, {before, after})[0];
  // Scaling first keeps the squares within float16's range.
  const double gain = alpha * static_cast<double>(window.kernel);
  const Value squares = emit("Square", {x * std::sqrt(std::abs(gain))});
  const Value mean =
      pool_axis(squares, x.axis(axis), window, {.is_max = false, .counts_padding = true});
  const Value logarithm = emit("Log", {mean}, {{"scale", gain < 0 ? -1.0 : 1.0}, {"shift", bias}});
  return x * emit("Exp", {logarithm}, {{"scale", -beta}});
}

}  // namespace aicsim::host::importer
