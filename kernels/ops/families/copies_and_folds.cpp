// Identity, BroadcastTo, ReduceProd and ArgMin.
#include <fmt/format.h>

#include <algorithm>

#include "kernels/ops/families/families.h"
#include "kernels/ops/movement.h"
#include "kernels/ops/reduction.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

Operator identity_operator() {
  return {
      .name = "Identity",
      .aliases = {"TensorMove"},
      .description = "Copies x",
      .inputs = {{"x", movable_dtypes(), "Any shape"}},
      .outputs = {{"y", "As x"}},
      .infer = [](const OpCall& call) { return std::vector{call.input("x")}; },
      .reference = [](const OpCall&, const WideTensors& inputs) { return only(inputs.at("x")); },
      .algorithms = {movement_algorithm([](const OpCall& call) {
        const TensorDesc& x = call.input("x");
        return movement::Movement{
            "Identity", x.dtype, {movement::permute("x", "y", {x.elements()}, {0})}};
      })},
  };
}

TensorDesc broadcast_result(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  const auto& shape = call.attr<Shape>("shape");
  const bool has_elements = std::ranges::all_of(shape, [](int64_t extent) { return extent > 0; });
  if (has_elements && broadcast_shapes(x.shape, shape) == shape) return {x.dtype, shape};
  throw KeyError("attrs.shape", fmt::format("x's shape {} does not broadcast to {}",
                                            to_string(x.shape), to_string(shape)));
}

Operator broadcast_operator() {
  return {
      .name = "BroadcastTo",
      .aliases = {"BroadcastToD"},
      .description = "Repeats x along new axes and those of extent 1, as in NumPy",
      .inputs = {{"x", storable_dtypes(), "Any shape"}},
      .outputs = {{"y", "Of x's type"}},
      .attrs = {{"shape", AttrType::Ints, std::nullopt, "Of y"}},
      .formats = unblocked_formats(),
      .infer = [](const OpCall& call) { return std::vector{broadcast_result(call)}; },
      .reference =
          [](const OpCall& call, const WideTensors& inputs) {
            return only(
                broadcast_to(inputs.at("x"), call.input("x").shape, call.attr<Shape>("shape")));
          },
      .algorithms = {dsl_algorithm(
          "BroadcastTo",
          [](const OpCall& call) {
            return Outputs{{"y", broadcast(input_of(call, "x"), call.attr<Shape>("shape"))}};
          })},
  };
}

// ArgMax of the elements in reverse order. Unlike negation, flipping the bits cannot overflow.
Operator arg_min_operator(Operator op) {
  op.name = "ArgMin";
  op.aliases = {"ArgMinD"};
  op.description = "The first index of the least element along an axis. NaN counts as least";
  op.reference = [arg_max = op.reference](const OpCall& call, WideTensors inputs) {
    for (double& value : inputs.at("x").reals) value = -value;
    for (int64_t& value : inputs.at("x").integers) value = -1 - value;
    return arg_max(call, inputs);
  };
  op.algorithms = {dsl_algorithm("ArgMin", [](const OpCall& call) {
    const dsl::Tensor x = input_of(call, "x");
    const dsl::Tensor index =
        arg_max(is_float(x.dtype()) ? vmuls(x, -1) : vnot(x), call.attr<int64_t>("dimension"),
                call.attr<bool>("keep_dims"));
    return Outputs{{"y", cast_to(index, call.attr<DType>("dtype"))}};
  })};
  return op;
}

}  // namespace

void add_copies_and_folds(std::vector<Operator>& all) {
  all.push_back(identity_operator());
  all.push_back(broadcast_operator());
  all.push_back(arg_min_operator(operator_called(all, "ArgMax")));
  all.push_back(reduction_operator({
      .name = "ReduceProd",
      .description = "The product of x over some of its axes",
      .compute = [](const dsl::Tensor& x, const dsl::Axes& axes,
                    bool keep_dims) { return reduce_prod(x, axes, keep_dims); },
      .real = [](double a, double b) { return a * b; },
      .integer = [](int64_t a, int64_t b) { return bits_in(a) * bits_in(b); },
  }));
}

}  // namespace aicsim::kernels::ops
