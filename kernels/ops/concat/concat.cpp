#include <fmt/format.h>

#include "kernels/ops/movement.h"
#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

TensorDesc concatenated(const OpCall& call) {
  const std::vector<std::string> names = call.members("x");
  const int64_t count = call.attr<int64_t>("N");
  if (count != 0 && count != std::ssize(names)) {
    throw KeyError("attrs.N", fmt::format("N is {}, but there are {} inputs", count, names.size()));
  }
  const size_t axis = axis_named_by(call, "concat_dim", "x0");
  const TensorDesc& first = call.input("x0");
  TensorDesc y = first;
  y.shape[axis] = 0;
  for (const std::string& name : names) {
    const TensorDesc& x = call.input(name);
    require_type_of(call, name, "x0");
    Shape shape = x.shape;
    if (axis < shape.size()) shape[axis] = first.shape[axis];
    if (shape != first.shape) {
      throw KeyError("inputs." + name + ".shape",
                     fmt::format("{}'s shape {} and x0's {} may differ only in axis {}", name,
                                 to_string(x.shape), to_string(first.shape), axis));
    }
    y.shape[axis] += x.shape[axis];
  }
  return y;
}

std::vector<WideTensor> concat_reference(const OpCall& call, const WideTensors& inputs) {
  const Shape& shape = call.input("x0").shape;
  const auto axis = static_cast<ptrdiff_t>(axis_named_by(call, "concat_dim", "x0"));
  const int64_t rows = element_count({shape.begin(), shape.begin() + axis});
  const std::vector<std::string> names = call.members("x");
  WideTensor y;
  for (int64_t row = 0; row < rows; ++row) {
    for (const std::string& name : names) {
      const WideTensor& x = inputs.at(name);
      const int64_t width = call.input(name).elements() / rows;
      for (int64_t i = 0; i < width; ++i)
        append_element(y, x, static_cast<size_t>(row * width + i));
    }
  }
  return only(std::move(y));
}

movement::Movement concat_movement(const OpCall& call) {
  const TensorDesc y = concatenated(call);
  const size_t axis = axis_named_by(call, "concat_dim", "x0");
  movement::Movement all{"Concat", y.dtype};
  Shape offsets(y.shape.size());
  for (const std::string& name : call.members("x")) {
    const Shape& shape = call.input(name).shape;
    all.moves.push_back(movement::insert(name, "y", shape, offsets, y.shape));
    offsets[axis] += shape[axis];
  }
  return all;
}

}  // namespace

Operator make_concat() {
  return {
      .name = "Concat",
      .aliases = {"ConcatD", "ConcatV2", "ConcatV2D"},
      .description = "Joins tensors along one axis",
      .inputs = {{.name = "x",
                  .dtypes = movable_dtypes(),
                  .description = "Of one type, and of one shape but for the joined axis",
                  .variadic = true}},
      .outputs = {{"y", "Of their type"}},
      .attrs = {{"concat_dim", AttrType::Int, std::nullopt,
                 "The axis; a negative one counts from the end"},
                {"N", AttrType::Int, int64_t{0},
                 "If not 0, the number of inputs, which is checked"}},
      .infer = [](const OpCall& call) { return std::vector{concatenated(call)}; },
      .reference = concat_reference,
      .algorithms = {movement_algorithm(concat_movement)},
  };
}

}  // namespace aicsim::kernels::ops
