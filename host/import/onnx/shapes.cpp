// Constants, shapes, and operators that rearrange a tensor in a way that is known in advance.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/import/construction.h"
#include "host/import/onnx/mappings.h"

namespace aicsim::host::importer {
namespace {

Value literal(const Node& node) {
  if (node.has("value_int"))
    return integer_constant({DType::Int64, {}}, {node.integer("value_int")});
  if (node.has("value_ints")) return index_constant(node.integers("value_ints"), DType::Int64);
  if (node.has("value_float")) return filled({DType::Float32, {}}, node.real("value_float"));
  if (node.has("value_floats")) {
    const Reals reals = node.reals("value_floats");
    return constant({DType::Float32, {std::ssize(reals)}}, reals);
  }
  return constant(node.tensor(node.has("sparse_value") ? "sparse_value" : "value"));
}

Value constant_of_shape(const Node& node) {
  const Shape shape = node.input(0).integers();
  if (!node.has("value")) return filled({DType::Float32, shape}, 0);
  const Constant element = node.tensor("value");
  if (element.desc.elements() != 1) refuse("its value must have one element");
  std::vector<std::byte> bytes = *element.bytes;
  repeat_last_element(bytes, {element.desc.dtype, shape});
  return constant({{element.desc.dtype, shape}, graphs::make_data(std::move(bytes))});
}

Value shape_of(const Node& node) {
  const Value& x = node.input(0);
  const Run run = python_run(x.rank(), node.integer("start", 0), node.integer("end", x.rank()), 1);
  return index_constant(part_of(x.shape(), run.first, run.first + run.count), DType::Int64);
}

Value eye_like(const Node& node) {
  const Value& x = node.input(0);
  if (x.rank() != 2) refuse("it takes a matrix, not {}", to_string(x.shape()));
  Ints elements = sequence(0, x.elements());
  const int64_t k = node.integer("k", 0);
  for (int64_t& i : elements) i = i % x.extent(1) - i / x.extent(1) == k ? 1 : 0;
  return integer_constant({node.dtype("dtype", x.dtype()), x.shape()}, elements);
}

// a0 - a1 cos(t) + a2 cos(2t)
Value cosine_window(const Node& node, double a0, double a1, double a2) {
  const int64_t size = node.input(0).integer();
  const auto period = static_cast<double>(node.flag("periodic", true) ? size : size - 1);
  Reals window;
  for (const int64_t i : sequence(0, size)) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    window.push_back(a0 - a1 * std::cos(angle) + a2 * std::cos(2 * angle));
  }
  return constant({node.dtype("output_datatype", DType::Float32), {size}}, window);
}

Value reshaped(const Node& node) {
  const Value& x = node.input(0);
  Shape shape = node.has("shape") ? node.integers("shape") : node.input(1).integers();
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0 && !node.flag("allowzero")) shape[axis] = x.extent(axis);
  }
  return reshape(x, shape);
}

Value flattened(const Node& node) {
  const Value& x = node.input(0);
  const int64_t given = node.integer("axis", 1);
  const int64_t axis = given == x.rank() ? given : x.axis(given);
  return reshape(x, {span_of(x, 0, axis), span_of(x, axis)});
}

Value squeezed(const Node& node) {
  const Value& x = node.input(0);
  const Ints axes = listed(node, "axes", 1).value_or(Ints());
  if (!axes.empty()) return squeeze(x, axes);
  Shape shape = x.shape();
  std::erase(shape, 1);
  return reshape(x, shape);
}

Ints required_list(const Node& node, const std::string& attr, size_t input) {
  return node.has(attr) ? node.integers(attr) : node.input(input).integers();
}

Value transposed(const Node& node) {
  Ints reversed = sequence(0, node.input(0).rank());
  std::ranges::reverse(reversed);
  return transpose(node.input(0), node.integers("perm", reversed));
}

Value expanded(const Node& node) {
  const Shape asked = node.input(1).integers();
  return broadcast_to(node.input(0),
                      kernels::broadcast_shapes(node.input(0).shape(), asked).value_or(asked));
}

Values split_up(const Node& node) {
  const Value& x = node.input(0);
  const int64_t axis = node.integer("axis", 0);
  Ints sizes = listed(node, "split", 1).value_or(Ints());
  const int64_t parts = std::ssize(node.outputs);
  if (sizes.empty() && parts > 0) {
    const int64_t size = (x.extent(axis) + parts - 1) / parts;
    for (int64_t i = 0; i < parts; ++i)
      sizes.push_back(std::clamp<int64_t>(x.extent(axis) - i * size, 0, size));
  }
  return split(x, axis, sizes);
}

Value sliced(const Node& node) {
  const Value& x = node.input(0);
  const Ints starts = required_list(node, "starts", 1);
  const Ints ends = required_list(node, "ends", 2);
  const Ints axes =
      normal_axes(listed(node, "axes", 3).value_or(sequence(0, std::ssize(starts))), x.rank());
  const Ints steps = listed(node, "steps", 4).value_or(Ints(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    refuse("starts, ends, axes and steps must be equally long");
  }
  std::vector<Run> runs = whole_runs(x);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t extent = x.extent(axes[i]);
    // Unlike Python, ONNX moves a start before the first element onto it, whatever the direction.
    runs[axes[i]] = python_run(extent, std::max(starts[i], -extent), ends[i], steps[i]);
  }
  return slice(x, runs);
}

Value padded(const Node& node) {
  const Value& x = node.input(0);
  const Ints pads = required_list(node, node.has("paddings") ? "paddings" : "pads", 1);
  const Ints axes = normal_axes(listed(node, "axes", 3).value_or(sequence(0, x.rank())), x.rank());
  if (pads.size() != 2 * axes.size())
    refuse("{} axes cannot have the pads {}", axes.size(), to_string(pads));
  Ints before(x.shape().size());
  Ints after(x.shape().size());
  for (size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = pads[i];
    after[axes[i]] = pads[i + axes.size()];
  }
  const std::string mode = node.text("mode", "constant");
  if (mode != "constant") return pad_from_itself(x, before, after, mode);
  if (node.has("value")) return pad(x, before, after, node.real("value"));
  return pad_with(x, before, after, node.optional_input(2));
}

Value centre_crop_pad(const Node& node) {
  const Value& x = node.input(0);
  const Shape sizes = node.input(1).integers();
  const Ints axes = normal_axes(node.integers("axes", sequence(0, x.rank())), x.rank());
  if (sizes.size() != axes.size())
    refuse("{} axes cannot have the sizes {}", axes.size(), to_string(sizes));
  Ints before(x.shape().size());
  Ints after(x.shape().size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t gain = std::max<int64_t>(sizes[i], -1) - x.extent(axes[i]);
    before[axes[i]] = gain / 2;
    after[axes[i]] = gain - gain / 2;
  }
  return pad(x, before, after);
}

Value regrouped_blocks(const Node& node) {
  const Value& x = node.input(0);
  const int64_t b = node.integer("blocksize");
  if (x.rank() != 4 || b < 1 || b > INT16_MAX)
    refuse("{} has no blocks of {}", to_string(x.shape()), b);
  const auto [n, c, h, w] = std::tuple(x.extent(0), x.extent(1), x.extent(2), x.extent(3));
  const bool is_depth_first = node.text("mode", "DCR") == "DCR";
  if (node.type == "SpaceToDepth") {
    const Ints order = is_depth_first ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
    return reshape(transpose(reshape(x, {n, c, h / b, b, w / b, b}), order), {n, -1, h / b, w / b});
  }
  const Value apart = is_depth_first
                          ? transpose(reshape(x, {n, b, b, -1, h, w}), {0, 3, 4, 1, 5, 2})
                          : transpose(reshape(x, {n, -1, b, b, h, w}), {0, 1, 4, 2, 5, 3});
  return reshape(apart, {n, -1, h * b, w * b});
}

}  // namespace

void register_onnx_shapes() {
  constexpr std::string_view kWindowAttrs = "periodic output_datatype";
  register_rows({
      {"Constant", "value sparse_value value_int value_ints value_float value_floats", literal},
      {"ConstantOfShape", "value", constant_of_shape},
      {"Shape", "start end", shape_of},
      {"Size", "",
       [](const Node& n) {
         return integer_constant({DType::Int64, {}}, {n.input(0).elements()});
       }},
      {"Range", "", [](const Node& n) { return range(n.input(0), n.input(1), n.input(2)); }},
      {"EyeLike", "dtype k", eye_like},
      {"HannWindow", kWindowAttrs, [](const Node& n) { return cosine_window(n, 0.5, 0.5, 0); }},
      {"HammingWindow", kWindowAttrs,
       [](const Node& n) { return cosine_window(n, 25.0 / 46, 21.0 / 46, 0); }},
      {"BlackmanWindow", kWindowAttrs,
       [](const Node& n) { return cosine_window(n, 0.42, 0.5, 0.08); }},
      {"Identity", "", [](const Node& n) { return n.input(0); }},
      {"Reshape", "shape allowzero", reshaped},
      {"Flatten", "axis", flattened},
      {"Squeeze", "axes", squeezed},
      {"Unsqueeze", "axes",
       [](const Node& n) { return unsqueeze(n.input(0), required_list(n, "axes", 1)); }},
      {"Transpose", "perm", transposed},
      {"Expand", "", expanded},
      {"Tile", "", [](const Node& n) { return tile(n.input(0), n.input(1).integers()); }},
      {"Concat", "axis", [](const Node& n) { return concat(n.operands, n.integer("axis", 1)); }},
      {"Split", "axis split num_outputs", split_up},
      {"Slice", "starts ends axes", sliced},
      {"Pad", "mode pads paddings value", padded},
      {"CenterCropPad", "axes", centre_crop_pad},
      {"DepthToSpace", "blocksize mode", regrouped_blocks},
      {"SpaceToDepth", "blocksize mode", regrouped_blocks},
  });
}

}  // namespace aicsim::host::importer
