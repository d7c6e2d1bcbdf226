#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/ops/movement.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

std::vector<int64_t> transposed_order(const OpCall& call) {
  const Shape& shape = call.input("x").shape;
  std::vector<int64_t> all(shape.size());
  std::iota(all.rbegin(), all.rend(), 0);
  const auto& given = call.attr<std::vector<int64_t>>("perm");
  if (given.empty()) return all;
  std::vector<int64_t> order = given;
  for (int64_t& axis : order) axis += axis < 0 ? std::ssize(shape) : 0;
  if (!std::is_permutation(order.begin(), order.end(), all.begin(), all.end())) {
    throw KeyError("attrs.perm",
                   fmt::format("perm is {}, but it must name each of the {} axes of x {} once",
                               to_string(given), shape.size(), to_string(shape)));
  }
  return order;
}

TensorDesc transposed(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  TensorDesc y{x.dtype};
  for (const int64_t axis : transposed_order(call))
    y.shape.push_back(x.shape[static_cast<size_t>(axis)]);
  return y;
}

std::vector<WideTensor> transpose_reference(const OpCall& call, const WideTensors& inputs) {
  const Shape& shape = call.input("x").shape;
  const WideTensor& x = inputs.at("x");
  const std::vector<int64_t> order = transposed_order(call);
  WideTensor y;
  Position in_x(shape.size());
  for_each_position(transposed(call).shape, [&](const Position& in_y) {
    for (size_t i = 0; i < order.size(); ++i) in_x[static_cast<size_t>(order[i])] = in_y[i];
    append_element(y, x, flat_index(shape, in_x));
  });
  return only(std::move(y));
}

AxisLabels by_axis_of_x(const OpCall& call, const std::string& tensor, const Shape& shape) {
  if (tensor == "x") return by_other_axes(call, {}, shape);
  const std::vector<int64_t> order = transposed_order(call);
  return {order.begin(), order.end()};
}

movement::Movement transpose_movement(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  return {"Transpose", x.dtype, {movement::permute("x", "y", x.shape, transposed_order(call))}};
}

}  // namespace

Operator make_transpose() {
  return {
      .name = "Transpose",
      .aliases = {"TransposeD"},
      .description = "Permutes the axes of x",
      .inputs = {{"x", movable_dtypes(), "Any shape"}},
      .outputs = {{"y", "Its axis i is axis perm[i] of x"}},
      .attrs = {{"perm", AttrType::Ints, std::vector<int64_t>{},
                 "Negative axes count from the end; none reverses the axes"}},
      .infer = [](const OpCall& call) { return std::vector{transposed(call)}; },
      .reference = Separable{by_axis_of_x, transpose_reference},
      .algorithms = {movement_algorithm(transpose_movement)},
  };
}

}  // namespace aicsim::kernels::ops
