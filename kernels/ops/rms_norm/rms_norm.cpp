#include <cmath>

#include "kernels/ops/normalisation.h"
#include "kernels/ops/prototype.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

dsl::Axes rms_axes(const OpCall& call) {
  return axes_from(call, std::ssize(call.input("x").shape) - trailing_axes_of(call, "gamma"));
}

std::vector<TensorDesc> rms_norm_infer(const OpCall& call) {
  require_epsilon(call);
  return {call.input("x"),
          {DType::Float32, reduced_shape(call.input("x").shape, rms_axes(call), true)}};
}

std::vector<WideTensor> rms_norm_reference(const OpCall& call, const WideTensors& inputs) {
  const std::vector<double>& x = inputs.at("x").reals;
  const std::vector<double>& gamma = inputs.at("gamma").reals;
  std::vector<WideTensor> outputs(2);
  for (size_t first = 0; first < x.size(); first += gamma.size()) {
    double squares = 0;
    for (size_t i = 0; i < gamma.size(); ++i) squares += x[first + i] * x[first + i];
    const double rms =
        std::sqrt(squares / static_cast<double>(gamma.size()) + call.attr<double>("epsilon"));
    for (size_t i = 0; i < gamma.size(); ++i)
      outputs[0].reals.push_back(x[first + i] / rms * gamma[i]);
    outputs[1].reals.push_back(1 / rms);
  }
  return outputs;
}

AxisLabels by_rms_row(const OpCall& call, const std::string& tensor, const Shape& shape) {
  if (tensor == "gamma") return AxisLabels(shape.size(), kUncut);
  return by_other_axes(call, rms_axes(call), shape);
}

Outputs rms_norm_compute(const OpCall& call) {
  const dsl::Tensor x = cast_to(input_of(call, "x"), DType::Float32);
  const dsl::Tensor mean_square = reduce_mean(vmul(x, x), rms_axes(call), true);
  const dsl::Tensor rstd = vrsqrt(vadds(mean_square, call.attr<double>("epsilon")));
  const dsl::Tensor y = vmul(vmul(x, rstd), trailing_parameter(call, "gamma"));
  return {{"y", cast_to(y, call.input("x").dtype)}, {"rstd", rstd}};
}

}  // namespace

Operator make_rms_norm() {
  return {
      .name = "RmsNorm",
      .description = "y = x / sqrt(mean(x * x) + epsilon) * gamma, over the axes that gamma spans",
      .inputs = {{"x", float_dtypes(), "Computed in float32"},
                 {"gamma", float_dtypes(),
                  "Of x's type or float32, and the shape of x's last axes"}},
      .outputs = {{"y", "As x"},
                  {"rstd", "What x is multiplied by: float32, with 1 for each of gamma's axes"}},
      .attrs = {{"epsilon", AttrType::Float, 1e-6, "Added to the mean square"}},
      .formats = unblocked_formats(),
      .infer = rms_norm_infer,
      .reference = Separable{by_rms_row, rms_norm_reference},
      // The squares, and the results.
      .least_vector_bytes = [](const OpCall& call) { return 2 * call.input("x").bytes(); },
      .algorithms = {dsl_algorithm("RmsNorm", rms_norm_compute)},
  };
}

}  // namespace aicsim::kernels::ops
