#include <fmt/format.h>

#include "kernels/ops/movement.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

struct SliceWindow {
  Shape offsets;
  Shape sizes;
  Shape steps;
};

SliceWindow slice_window(const OpCall& call) {
  const Shape& shape = call.input("x").shape;
  const auto for_each_axis = [&](const std::string& name) {
    const auto& values = call.attr<Shape>(name);
    if (name == "strides" && values.empty()) return Shape(shape.size(), 1);
    if (values.size() == shape.size()) return values;
    throw KeyError("attrs." + name,
                   fmt::format("{} is {}, but it needs a number for each axis of x {}", name,
                               to_string(values), to_string(shape)));
  };
  SliceWindow window{for_each_axis("offsets"), for_each_axis("size"), for_each_axis("strides")};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t& offset = window.offsets[axis];
    int64_t& size = window.sizes[axis];
    if (offset < -shape[axis] || offset >= shape[axis]) {
      throw KeyError("attrs.offsets", fmt::format("the offset {} is outside axis {} of x {}",
                                                  offset, axis, to_string(shape)));
    }
    if (offset < 0) offset += shape[axis];
    if (window.steps[axis] < 1) throw KeyError("attrs.strides", "a stride must be at least 1");
    const int64_t most = (shape[axis] - offset - 1) / window.steps[axis] + 1;
    if (size == -1) size = most;
    if (size < 1 || size > most) {
      throw KeyError("attrs.size",
                     fmt::format("the size of axis {} is {}, but from offset {} of x {} it must be "
                                 "from 1 to {}, or -1 for the rest",
                                 axis, size, offset, to_string(shape), most));
    }
    if (size == 1) window.steps[axis] = 1;
  }
  return window;
}

std::vector<WideTensor> slice_reference(const OpCall& call, const WideTensors& inputs) {
  const Shape& shape = call.input("x").shape;
  const WideTensor& x = inputs.at("x");
  const SliceWindow window = slice_window(call);
  WideTensor y;
  Position in_x(shape.size());
  for_each_position(window.sizes, [&](const Position& in_y) {
    for (size_t i = 0; i < shape.size(); ++i)
      in_x[i] = window.offsets[i] + in_y[i] * window.steps[i];
    append_element(y, x, flat_index(shape, in_x));
  });
  return only(std::move(y));
}

movement::Movement slice_movement(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  const SliceWindow window = slice_window(call);
  movement::Move move = movement::slice("x", "y", x.shape, window.offsets, window.sizes);
  for (size_t i = 0; i < move.axes.size(); ++i) move.axes[i].from_stride *= window.steps[i];
  return {"Slice", x.dtype, {move}};
}

}  // namespace

Operator make_slice() {
  return {
      .name = "Slice",
      .aliases = {"SliceD"},
      .description = "Copies a box out of x",
      .inputs = {{"x", movable_dtypes(), "Any shape"}},
      .outputs = {{"y", "Of the shape `size`"}},
      .attrs = {{"offsets", AttrType::Ints, std::nullopt,
                 "Where it starts on each axis; negative ones count from the end"},
                {"size", AttrType::Ints, std::nullopt,
                 "The elements that it takes on each axis; -1 for the rest"},
                {"strides", AttrType::Ints, Shape{}, "The step on each axis; none means 1"}},
      .infer =
          [](const OpCall& call) {
            const TensorDesc& x = call.input("x");
            return std::vector<TensorDesc>{{x.dtype, slice_window(call).sizes, x.format}};
          },
      .reference = slice_reference,
      .algorithms = {movement_algorithm(slice_movement)},
  };
}

}  // namespace aicsim::kernels::ops
