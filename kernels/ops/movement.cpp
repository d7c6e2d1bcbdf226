#include "kernels/ops/movement.h"

#include <fmt/format.h>

namespace aicsim::kernels::ops {

std::vector<DType> movable_dtypes() {
  using enum DType;
  return {Float16, BFloat16, Float32, Float64, Int8,   UInt8, Int16,
          UInt16,  Int32,    UInt32,  Int64,   UInt64, Bool};
}

Algorithm movement_algorithm(const std::function<movement::Movement(const OpCall&)>& describe,
                             const dsl::Where& where) {
  return {.name = "tiled_move",
          .description = "Moves tiles through UB, and rearranges them there to keep bursts long",
          .knobs = movement::tiling_knobs,
          .compile = [=](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                         const IrObserver& observer) {
            return movement::build(describe(call), chip, tiling, observer, where);
          }};
}

size_t axis_named_by(const OpCall& call, const std::string& attribute, const std::string& input) {
  const Shape& shape = call.input(input).shape;
  const int64_t axis = call.attr<int64_t>(attribute);
  if (axis < -std::ssize(shape) || axis >= std::ssize(shape)) {
    throw KeyError("attrs." + attribute,
                   fmt::format("{}'s shape {} has no axis {}", input, to_string(shape), axis));
  }
  return static_cast<size_t>(axis < 0 ? axis + std::ssize(shape) : axis);
}

void for_each_position(const Shape& shape, const std::function<void(const Position&)>& visit) {
  Position position(shape.size());
  for (int64_t left = element_count(shape); left > 0; --left) {
    visit(position);
    for (size_t axis = shape.size(); axis-- > 0 && ++position[axis] == shape[axis];) {
      position[axis] = 0;
    }
  }
}

size_t flat_index(const Shape& shape, const Position& position) {
  int64_t index = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) index = index * shape[axis] + position[axis];
  return static_cast<size_t>(index);
}

void append_element(WideTensor& to, const WideTensor& from, size_t index) {
  if (from.reals.empty()) {
    to.integers.push_back(from.integers.at(index));
  } else {
    to.reals.push_back(from.reals.at(index));
  }
}

}  // namespace aicsim::kernels::ops
