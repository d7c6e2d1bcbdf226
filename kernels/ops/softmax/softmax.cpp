#include "kernels/ops/softmax/softmax.h"

#include <cmath>

#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

WideTensor softmax_reference(const SoftmaxForm& form, const OpCall& call, std::vector<double> x) {
  const Shape& shape = call.input("x").shape;
  const Shape kept = reduced_shape(shape, axes_of_x(call), true);
  apply_broadcast(x, shape, fold_onto(kept, shape, x, larger_real), kept, std::minus<>());
  std::vector<double> powers = x;
  for (double& value : powers) value = std::exp(value);
  apply_broadcast(x, shape, fold_onto(kept, shape, powers, std::plus<>()), kept, form.real);
  return {std::move(x)};
}

Outputs softmax_compute(const SoftmaxForm& form, const OpCall& call) {
  const dsl::Axes axes = axes_of_x(call);
  const dsl::Tensor x = cast_to(input_of(call, "x"), DType::Float32);
  const dsl::Tensor shifted = vsub(x, reduce_max(x, axes, true));
  const dsl::Tensor total = sum(vexp(shifted), axes, true);
  return {{"y", cast_to(form.compute(shifted, total), call.input("x").dtype)}};
}

}  // namespace

Operator softmax_operator(const SoftmaxForm& form) {
  return {
      .name = form.name,
      .aliases = {form.name + "V2"},
      .description = form.description,
      .inputs = {{"x", float_dtypes(), "Computed in float32"}},
      .outputs = {{"y", "As x"}},
      .attrs = {{"axes", AttrType::Ints, dsl::Axes{-1},
                 "Taken together. Negative ones count from the end; none means all"}},
      .formats = unblocked_formats(),
      .infer =
          [](const OpCall& call) {
            axes_of_x(call);
            return std::vector{call.input("x")};
          },
      .reference = Separable{by_unreduced_axes,
                             [=](const OpCall& call, const WideTensors& inputs) {
                               return only(softmax_reference(form, call, inputs.at("x").reals));
                             }},
      // The exponentials, and the results.
      .least_vector_bytes = [](const OpCall& call) { return 2 * call.input("x").bytes(); },
      .algorithms = {dsl_algorithm(
          form.name, [=](const OpCall& call) { return softmax_compute(form, call); })},
  };
}

Operator make_softmax() {
  return softmax_operator({
      .name = "Softmax",
      .description = "y = exp(x) / sum(exp(x)), along some axes",
      // A multiplication takes a quarter of a division's time.
      .compute = [](const dsl::Tensor& shifted,
                    const dsl::Tensor& total) { return vmul(vexp(shifted), vrec(total)); },
      .real = [](double shifted, double total) { return std::exp(shifted) / total; },
  });
}

}  // namespace aicsim::kernels::ops
