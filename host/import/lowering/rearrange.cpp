// The part of the algebra that only moves elements.
#include <algorithm>

#include "host/import/lowering/algebra.h"
#include "isa/support/limits.h"

namespace aicsim::host::importer {
namespace {

Value with_extent(const Value& x, const Value& model, int64_t axis, int64_t extent) {
  Shape shape = model.shape();
  shape[axis] = extent;
  return reshape(x, shape);
}

void require_one_for_each_axis(const Value& x, const Ints& numbers, std::string_view what) {
  if (std::ssize(numbers) == x.rank()) return;
  refuse("the {} are {}, but the shape {} needs one for each axis", what, to_string(numbers),
         to_string(x.shape()));
}

void require_pad_widths(const Value& x, const Ints& before, const Ints& after) {
  require_one_for_each_axis(x, before, "pads");
  require_one_for_each_axis(x, after, "pads");
  for (const int64_t width : joined(before, after)) {
    if (width < -INT32_MAX || width > INT32_MAX) refuse("an axis cannot be padded by {}", width);
  }
}

// The element of an axis of `size` that stands at `position`, which may be outside it.
int64_t mirrored(int64_t position, int64_t size, const std::string& mode) {
  const auto wrapped = [&](int64_t period) { return (position % period + period) % period; };
  if (mode == "edge" || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  if (mode == "wrap") return wrapped(size);
  const int64_t period = mode == "reflect" ? 2 * size - 2 : 2 * size;
  const int64_t phase = wrapped(period);
  return phase < size ? phase : period - phase - (mode == "reflect" ? 0 : 1);
}

}  // namespace

Value around_axis(const Value& x, int64_t axis) {
  axis = x.axis(axis);
  return reshape(x, {span_of(x, 0, axis), x.extent(axis), span_of(x, axis + 1)});
}

Value along_axis(const Value& vector, int64_t axis, int64_t rank) {
  if (vector.elements() == 1) return reshape(vector, {});
  Shape shape(static_cast<size_t>(rank - normal_axes({axis}, rank)[0]), 1);
  shape[0] = vector.elements();
  return reshape(vector, shape);
}

Value squeeze(const Value& x, const Ints& axes) {
  Shape shape = x.shape();
  for (const int64_t axis : normal_axes(axes, x.rank())) {
    if (shape[axis] != 1) refuse("axis {} of {} is not 1", axis, to_string(x.shape()));
    shape[axis] = -1;
  }
  std::erase(shape, -1);
  return reshape(x, shape);
}

Value unsqueeze(const Value& x, const Ints& axes) {
  Ints places = normal_axes(axes, x.rank() + std::ssize(axes));
  std::ranges::sort(places);
  Shape shape = x.shape();
  for (const int64_t axis : places) shape.insert(shape.begin() + axis, 1);
  return reshape(x, shape);
}

Value transpose(const Value& x, const Ints& order) {
  require_one_for_each_axis(x, order, "permuted axes");
  const Ints normal = normal_axes(order, x.rank());
  Shape shape;
  Ints moved;
  for (const int64_t axis : normal) {
    shape.push_back(x.extent(axis));
    if (shape.back() != 1) moved.push_back(axis);
  }
  if (std::ranges::is_sorted(moved)) return reshape(x, shape);
  return emit("Transpose", {x}, {{"perm", normal}});
}

Value move_axis(const Value& x, int64_t from, int64_t to) {
  Ints order = sequence(0, x.rank());
  std::erase(order, x.axis(from));
  order.insert(order.begin() + x.axis(to), x.axis(from));
  return transpose(x, order);
}

Value broadcast_to(const Value& x, const Shape& shape) {
  if (kernels::broadcast_shapes(x.shape(), shape) != shape) {
    refuse("{} does not broadcast to {}", to_string(x.shape()), to_string(shape));
  }
  if (std::ranges::count(shape, 0) > 0) return filled({x.dtype(), shape}, 0);
  const Value y = emit("BroadcastTo", {x}, {{"shape", shape}});
  return y.elements() == x.elements() ? reshape(x, shape) : y;
}

Value tile(const Value& x, const Ints& repeats) {
  require_one_for_each_axis(x, repeats, "repeats");
  Value y = x;
  for (int64_t axis = x.rank(); axis-- > 0;) {
    if (repeats[axis] < 0) refuse("an axis cannot be repeated {} times", repeats[axis]);
    const Value rows = reshape(y, {span_of(y, 0, axis), 1, span_of(y, axis)});
    const Value copies = broadcast_to(rows, {rows.extent(0), repeats[axis], rows.extent(2)});
    y = with_extent(copies, y, axis, times(repeats[axis], y.extent(axis)));
  }
  return y;
}

Value concat(const Values& parts, int64_t axis) {
  if (parts.empty()) refuse("there is nothing to join");
  Values kept = parts;
  std::erase_if(kept, [](const Value& part) { return part.elements() == 0; });
  if (kept.size() == 1) return kept.front();
  if (!kept.empty()) return emit("Concat", kept, {{"concat_dim", axis}});
  Shape shape = parts.front().shape();
  for (size_t i = 1; i < parts.size(); ++i) shape[parts[0].axis(axis)] += parts[i].extent(axis);
  return filled({parts.front().dtype(), shape}, 0);
}

Value stack(const Values& parts, int64_t axis) {
  Values layers;
  for (const Value& part : parts) layers.push_back(unsqueeze(part, {axis}));
  return concat(layers, axis);
}

Values split(const Value& x, int64_t axis, const Ints& sizes) {
  int64_t left = x.extent(axis);
  for (const int64_t size : sizes) left = size < 0 || size > left ? -1 : left - size;
  if (left != 0) refuse("parts of {} do not make an axis of {}", to_string(sizes), x.extent(axis));
  if (sizes.size() > 1 && x.elements() > 0 && std::ranges::count(sizes, 0) == 0) {
    return add_node("Split", {x}, {{"split_dim", axis}, {"size_splits", sizes}});
  }
  Values parts;
  int64_t first = 0;
  for (const int64_t size : sizes) {
    parts.push_back(slice(x, axis, {first, size}));
    first += size;
  }
  return parts;
}

Values unstack(const Value& x, int64_t axis) {
  limits::kGraphEnds.check(x.extent(axis));
  Values parts = split(x, axis, Ints(static_cast<size_t>(x.extent(axis)), 1));
  for (Value& part : parts) part = squeeze(part, {axis});
  return parts;
}

Run python_run(int64_t extent, int64_t start, int64_t stop, int64_t step) {
  if (step == 0) refuse("the step of a slice cannot be 0");
  step = std::clamp(step, -extent - 1, extent + 1);
  const auto within = [&](int64_t position) {
    const int64_t least = step > 0 ? 0 : -1;
    return std::clamp(position < 0 ? position + extent : position, least, extent + least);
  };
  const int64_t distance = (within(stop) - within(start)) * (step > 0 ? 1 : -1);
  return {within(start), distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0, step};
}

std::vector<Run> whole_runs(const Value& x) {
  std::vector<Run> runs;
  for (const int64_t extent : x.shape()) runs.push_back({0, extent});
  return runs;
}

Value slice(const Value& x, const std::vector<Run>& runs) {
  Ints offsets;
  Shape sizes;
  Ints steps;
  for (const Run& run : runs) {
    if (run.count < 0) refuse("a slice cannot have {} elements", run.count);
    offsets.push_back(run.step > 0 ? run.first
                                   : bounded(run.first) + times(run.count - 1, run.step));
    sizes.push_back(run.count);
    steps.push_back(std::abs(run.step));
  }
  if (std::ranges::count(sizes, 0) > 0) return filled({x.dtype(), sizes}, 0);
  Value y = emit("Slice", {x}, {{"offsets", offsets}, {"size", sizes}, {"strides", steps}});
  if (sizes == x.shape()) y = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (runs[axis].step > 0) continue;
    Ints backward = sequence(0, sizes[axis]);
    std::ranges::reverse(backward);
    y = take(y, axis, backward);
  }
  return y;
}

Value slice(const Value& x, int64_t axis, Run run) {
  std::vector<Run> runs = whole_runs(x);
  runs[x.axis(axis)] = run;
  return slice(x, runs);
}

Value gather(const Value& x, const Value& indices, int64_t axis, int64_t batch_dims) {
  Value y = emit("Gather", {x, indices}, {{"axis", axis}, {"batch_dims", batch_dims}});
  if (indices.elements() != 1 || !indices.is_constant() || y.elements() == 0) return y;
  return reshape(slice(x, axis, {indices.integer(), 1}), y.shape());
}

Value take(const Value& x, int64_t axis, const Ints& entries) {
  if (entries == sequence(0, x.extent(axis))) return x;
  return gather(x, index_constant(entries), axis);
}

Value take_along(const Value& x, const Value& indices, int64_t axis) {
  require_one_for_each_axis(x, indices.shape(), "extents of the indices");
  std::vector<Run> runs = whole_runs(indices);
  runs[x.axis(axis)] = {0, x.extent(axis)};
  const Value picked =
      gather(move_axis(slice(x, runs), axis, -1), move_axis(indices, axis, -1), -1, x.rank() - 1);
  return move_axis(picked, -1, axis);
}

Value one_hot(const Value& indices, int64_t depth, int64_t axis) {
  if (depth < 0 || depth > INT32_MAX) refuse("the depth cannot be {}", depth);
  const Value classes = index_constant(sequence(0, depth), indices.dtype());
  const Shape line =
      joined({depth}, Shape(indices.rank() - unsqueeze(indices, {axis}).axis(axis), 1));
  return emit("Equal", {unsqueeze(indices, {axis}), reshape(classes, line)});
}

Value pad(const Value& x, const Ints& before, const Ints& after, double value) {
  require_pad_widths(x, before, after);
  std::vector<Run> kept;
  Ints paddings;
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t first = std::max<int64_t>(-before[axis], 0);
    kept.push_back({first, x.extent(axis) - first + std::min<int64_t>(after[axis], 0)});
    paddings.push_back(std::max<int64_t>(before[axis], 0));
    paddings.push_back(std::max<int64_t>(after[axis], 0));
    shape.push_back(before[axis] + x.extent(axis) + after[axis]);
  }
  Value cropped = x.rank() == 0 ? x : slice(x, kept);
  if (cropped.shape() == shape) return cropped;
  if (cropped.elements() == 0) return filled({x.dtype(), shape}, value);
  return emit("Pad", {cropped}, {{"paddings", paddings}, {"constant_value", value}});
}

Value pad_with(const Value& x, const Ints& before, const Ints& after, const Value& value) {
  if (!value || value.elements() == 0) return pad(x, before, after);
  if (value.is_constant()) return pad(x, before, after, value.real());
  const Value is_inside = pad(filled({DType::Bool, x.shape()}, 1), before, after);
  return where(is_inside, pad(x, before, after), reshape(value, {}));
}

Value pad_from_itself(const Value& x, const Ints& before, const Ints& after,
                      const std::string& mode) {
  if (mode != "edge" && mode != "wrap" && mode != "reflect" && mode != "symmetric") {
    refuse("there is no padding mode '{}'", mode);
  }
  require_pad_widths(x, before, after);
  if (x.elements() == 0) refuse("an empty tensor has no edge to pad from");
  Value y = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    Ints entries = sequence(-before[axis], x.extent(axis) + after[axis]);
    for (int64_t& entry : entries) entry = mirrored(entry, x.extent(axis), mode);
    y = take(y, axis, entries);
  }
  return y;
}

}  // namespace aicsim::host::importer
