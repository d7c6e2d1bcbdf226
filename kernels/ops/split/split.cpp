#include <fmt/format.h>

#include <algorithm>

#include "kernels/ops/movement.h"

namespace aicsim::kernels::ops {
namespace {

constexpr int64_t kMostSplitParts = 4096;

Shape equal_sizes(int64_t extent, int64_t parts) {
  if (parts < 1 || parts > kMostSplitParts) {
    throw KeyError(
        "attrs.num_split",
        fmt::format("Split needs size_splits, or a num_split from 1 to {}", kMostSplitParts));
  }
  if (extent % parts != 0) {
    throw KeyError("attrs.num_split",
                   fmt::format("an axis of {} does not split into {} equal parts; give size_splits",
                               extent, parts));
  }
  return Shape(static_cast<size_t>(parts), extent / parts);
}

Shape split_sizes(const OpCall& call) {
  const int64_t extent = call.input("x").shape[axis_named_by(call, "split_dim", "x")];
  const int64_t parts = call.attr<int64_t>("num_split");
  Shape sizes = call.attr<Shape>("size_splits");
  if (sizes.empty()) return equal_sizes(extent, parts);
  if (parts != 0 && parts != std::ssize(sizes)) {
    throw KeyError("attrs.num_split",
                   fmt::format("num_split is {}, but size_splits has {}", parts, sizes.size()));
  }
  const auto rest = std::find(sizes.begin(), sizes.end(), -1);
  int64_t left = extent;
  for (auto size = sizes.begin(); size != sizes.end() && left >= 0; ++size) {
    if (size != rest) left = *size < 1 ? -1 : left - *size;
  }
  if (rest == sizes.end() ? left != 0 : left < 1) {
    throw KeyError(
        "attrs.size_splits",
        fmt::format("size_splits is {}, but the parts must add up to {}, and none may be "
                    "empty; one may be -1, for the rest",
                    to_string(sizes), extent));
  }
  if (rest != sizes.end()) *rest = left;
  return sizes;
}

std::vector<TensorDesc> split_parts(const OpCall& call) {
  const size_t axis = axis_named_by(call, "split_dim", "x");
  std::vector<TensorDesc> parts;
  for (const int64_t size : split_sizes(call))
    parts.emplace_back(call.input("x")).shape[axis] = size;
  return parts;
}

std::vector<WideTensor> split_reference(const OpCall& call, const WideTensors& inputs) {
  const size_t axis = axis_named_by(call, "split_dim", "x");
  const WideTensor& x = inputs.at("x");
  const Shape sizes = split_sizes(call);
  std::vector<WideTensor> parts(sizes.size());
  size_t index = 0;
  for_each_position(call.input("x").shape, [&](const Position& position) {
    size_t part = 0;
    for (int64_t step = position[axis]; step >= sizes[part]; ++part) step -= sizes[part];
    append_element(parts[part], x, index++);
  });
  return parts;
}

movement::Movement split_movement(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  const size_t axis = axis_named_by(call, "split_dim", "x");
  movement::Movement all{"Split", x.dtype};
  Shape offsets(x.shape.size());
  for (const TensorDesc& part : split_parts(call)) {
    const std::string name = fmt::format("y{}", all.moves.size());
    all.moves.push_back(movement::slice("x", name, x.shape, offsets, part.shape));
    offsets[axis] += part.shape[axis];
  }
  return all;
}

}  // namespace

Operator make_split() {
  return {
      .name = "Split",
      .aliases = {"SplitD", "SplitV", "SplitVD"},
      .description = "Cuts x into parts along one axis",
      .inputs = {{"x", movable_dtypes(), "Any shape with an axis"}},
      .outputs = {{.name = "y", .description = "The parts, in order", .variadic = true}},
      .attrs = {{"split_dim", AttrType::Int, std::nullopt,
                 "The axis; a negative one counts from the end"},
                {"num_split", AttrType::Int, int64_t{0},
                 "The number of parts, which are equal unless size_splits says otherwise"},
                {"size_splits", AttrType::Ints, Shape{},
                 "Each part's size; one may be -1, for the rest"}},
      .infer = split_parts,
      .reference = split_reference,
      .algorithms = {movement_algorithm(split_movement)},
  };
}

}  // namespace aicsim::kernels::ops
