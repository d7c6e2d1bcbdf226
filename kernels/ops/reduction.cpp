#include "kernels/ops/reduction.h"

#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

Shape folded_shape(const OpCall& call, bool keep_dims) {
  return reduced_shape(call.input("x").shape, axes_of_x(call), keep_dims);
}

WideTensor reduction_reference(const Reduction& reduction, const OpCall& call,
                               const WideTensor& values) {
  const TensorDesc& x = call.input("x");
  const Shape kept = folded_shape(call, true);
  const int64_t count = reduction.is_averaged ? x.elements() / element_count(kept) : 1;
  WideTensor y{fold_onto(kept, x.shape, values.reals, reduction.real),
               fold_onto(kept, x.shape, values.integers, reduction.integer)};
  for (double& value : y.reals) value /= static_cast<double>(count);
  for (int64_t& value : y.integers) {
    value = wrap_integer(x.dtype, static_cast<uint64_t>(value / count));
  }
  return y;
}

}  // namespace

Operator reduction_operator(const Reduction& reduction, const dsl::Where& where) {
  const auto compute = [=](const OpCall& call) {
    return Outputs{{"y", reduction.compute(input_of(call, "x", where), axes_of_x(call),
                                           call.attr<bool>("keep_dims"))}};
  };
  return {
      .name = reduction.name,
      .aliases = {reduction.name + "D"},
      .description = reduction.description,
      .inputs = {{"x", reduction.dtypes, "Any shape"}},
      .outputs = {{"y", "Of x's type"}},
      .attrs = {{"axes", AttrType::Ints, dsl::Axes{},
                 "Negative ones count from the end; none means all"},
                {"keep_dims", AttrType::Bool, false, "Whether the reduced axes stay, as 1"}},
      .formats = unblocked_formats(),
      .infer =
          [](const OpCall& call) {
            return std::vector<TensorDesc>{
                {call.input("x").dtype, folded_shape(call, call.attr<bool>("keep_dims"))}};
          },
      .reference = Separable{by_unreduced_axes,
                             [=](const OpCall& call, const WideTensors& inputs) {
                               return only(reduction_reference(reduction, call, inputs.at("x")));
                             }},
      // An instruction takes in two elements a lane.
      .least_vector_bytes =
          [](const OpCall& call) {
            const TensorDesc& x = call.input("x");
            return (x.bytes() - TensorDesc{x.dtype, folded_shape(call, true)}.bytes()) / 2;
          },
      .algorithms = {dsl_algorithm(reduction.name, compute)},
  };
}

}  // namespace aicsim::kernels::ops
