// GridSample: the vector unit works out each output's taps and weights, and a Gather fetches them.
#include "host/import/onnx/mappings.h"

namespace aicsim::host::importer {
namespace {

// Both are float32 [images, taps, outputs].
struct Taps {
  Value entries;
  Value weights;
};

Value clipped(const Value& x, double least, double most) {
  return emit("Clip", {x}, {{"min", least}, {"max", most}});
}

Taps taps_round(const Value& position, const std::string& mode) {
  if (mode == "nearest") return {emit("Round", {position}), filled(position.desc(), 1)};
  const bool is_linear = mode.ends_with("linear");
  if (!is_linear && !mode.ends_with("cubic")) refuse("there is no mode '{}'", mode);
  const Ints offsets = is_linear ? Ints{0, 1} : Ints{-1, 0, 1, 2};
  const Value entries =
      emit("Floor", {position}) + unsqueeze(index_constant(offsets, DType::Float32), {1});
  const Value distance = emit("Abs", {entries - position});
  if (is_linear) return {entries, like(distance, 1) - distance};
  constexpr double kA = -0.75;
  const Value near = (distance * (kA + 2) + -(kA + 3)) * emit("Square", {distance}) + 1.0;
  const Value far = (((distance + -5.0) * distance + 8.0) * distance + -4.0) * kA;
  return {entries, where(emit("LessEqual", {distance, like(distance, 1)}), near, far)};
}

Taps taps_along(const Node& node, const Value& coordinate, double size) {
  const bool aligns_corners = node.flag("align_corners");
  const std::string padding = node.text("padding_mode", "zeros");
  Value position = coordinate * ((aligns_corners ? size - 1 : size) / 2) + (size - 1) / 2;
  if (padding == "border") position = clipped(position, 0, size - 1);
  Taps taps = taps_round(position, node.text("mode", "linear"));
  if (padding == "reflection" && size > 1) {
    const double period = aligns_corners ? 2 * size - 2 : 2 * size;
    const Value phase =
        taps.entries - emit("Floor", {taps.entries / like(position, period)}) * period;
    taps.entries =
        emit("Minimum", {phase, like(phase, aligns_corners ? period : period - 1) - phase});
  } else if (padding != "zeros" && padding != "border" && padding != "reflection") {
    refuse("there is no padding_mode '{}'", padding);
  }
  const Value inside = clipped(taps.entries, 0, size - 1);
  if (padding != "zeros") return {inside, taps.weights};
  return {inside, where(emit("Equal", {inside, taps.entries}), taps.weights, like(inside, 0))};
}

Value grid_sample(const Node& node) {
  const Value& x = node.input(0);
  const Value& grid = node.input(1);
  if (x.dtype() == DType::Float64) refuse("float64 is not supported");
  if (x.rank() < 3 || grid.rank() != x.rank() || grid.extent(-1) != x.rank() - 2) {
    refuse("a grid of {} does not suit a feature map of {}", to_string(grid.shape()),
           to_string(x.shape()));
  }
  const int64_t images = x.extent(0);
  const Value points = reshape(cast(grid, DType::Float32), {images, 1, -1, grid.extent(-1)});
  const Values coordinates = unstack(points, 3);  // the last axis's first
  Value places;
  Value weights;
  for (int64_t axis = 2; axis < x.rank(); ++axis) {
    const auto size = static_cast<double>(x.extent(axis));
    const Taps taps = taps_along(node, coordinates[x.rank() - 1 - axis], size);
    const Value entries = cast(taps.entries, DType::Int32);
    const Shape all{images, -1, points.extent(2)};
    places =
        axis == 2 ? entries : reshape(unsqueeze(places * size, {2}) + unsqueeze(entries, {1}), all);
    weights = axis == 2 ? taps.weights
                        : reshape(unsqueeze(weights, {2}) * unsqueeze(taps.weights, {1}), all);
  }
  const Value fetched = gather(reshape(x, {images, x.extent(1), -1}), places, 2, 1);
  const Value y =
      reduce("ReduceSum", cast(fetched, DType::Float32) * unsqueeze(weights, {1}), {2}, false);
  return reshape(cast(y, x.dtype()),
                 joined(part_of(x.shape(), 0, 2), part_of(grid.shape(), 1, grid.rank() - 1)));
}

}  // namespace

void register_onnx_sampling() {
  register_rows({{"GridSample", "align_corners mode padding_mode", grid_sample}});
}

}  // namespace aicsim::host::importer
