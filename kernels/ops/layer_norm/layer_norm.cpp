#include <algorithm>
#include <cmath>

#include "kernels/ops/normalisation.h"
#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

// The attribute, or if it was left out the first axis that gamma spans.
int64_t begin_axis(const OpCall& call, const std::string& attr) {
  if (!call.defaulted_attrs.contains(attr)) return axis_of_x(call, attr, call.attr<int64_t>(attr));
  return std::ssize(call.input("x").shape) - trailing_axes_of(call, "gamma");
}

dsl::Axes layer_axes(const OpCall& call) {
  return axes_from(call, begin_axis(call, "begin_norm_axis"));
}

std::vector<TensorDesc> layer_norm_infer(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  trailing_axes_of(call, "gamma");
  const Shape spanned(x.shape.begin() + begin_axis(call, "begin_params_axis"), x.shape.end());
  if (element_count(spanned) != call.input("gamma").elements()) {
    throw KeyError("attrs.begin_params_axis", "from this axis on x has the shape " +
                                                  to_string(spanned) + ", but gamma has " +
                                                  to_string(call.input("gamma").shape));
  }
  require_type_of(call, "beta", "gamma");
  require_shape_of(call, "beta", "gamma");
  require_epsilon(call);
  const TensorDesc statistic{call.input("gamma").dtype,
                             reduced_shape(x.shape, layer_axes(call), true)};
  return {x, statistic, statistic};
}

std::vector<WideTensor> layer_norm_reference(const OpCall& call, const WideTensors& inputs) {
  const std::vector<double>& x = inputs.at("x").reals;
  const std::vector<double>& gamma = inputs.at("gamma").reals;
  const std::vector<double>& beta = inputs.at("beta").reals;
  const auto layers = element_count(reduced_shape(call.input("x").shape, layer_axes(call), true));
  const size_t size = x.size() / static_cast<size_t>(layers);
  std::vector<WideTensor> outputs(3);
  for (size_t first = 0; first < x.size(); first += size) {
    const auto [mean, variance] = mean_and_variance({&x[first], size});
    const double deviation = std::sqrt(variance + call.attr<double>("epsilon"));
    for (size_t i = first; i < first + size; ++i) {
      outputs[0].reals.push_back((x[i] - mean) / deviation * gamma[i % gamma.size()] +
                                 beta[i % beta.size()]);
    }
    outputs[1].reals.push_back(mean);
    outputs[2].reals.push_back(variance);
  }
  return outputs;
}

AxisLabels by_layer(const OpCall& call, const std::string& tensor, const Shape& shape) {
  if (tensor == "gamma" || tensor == "beta") return AxisLabels(shape.size(), kUncut);
  const int64_t first =
      std::min(begin_axis(call, "begin_norm_axis"), begin_axis(call, "begin_params_axis"));
  return by_other_axes(call, axes_from(call, first), shape);
}

Outputs layer_norm_compute(const OpCall& call) {
  const auto [mean, pivot, centred, residue, variance] =
      moments_of(input_of(call, "x"), layer_axes(call));
  const dsl::Tensor rstd = vrsqrt(vadds(variance, call.attr<double>("epsilon")));
  const dsl::Tensor normal = vmul(residue ? vsub(centred, *residue) : centred, rstd);
  const dsl::Tensor scaled = vmul(normal, trailing_parameter(call, "gamma"));
  const dsl::Tensor y = vadd(scaled, trailing_parameter(call, "beta"));
  return {{"y", cast_to(y, call.input("x").dtype)},
          {"mean", cast_to(mean, call.input("gamma").dtype)},
          {"variance", cast_to(variance, call.input("gamma").dtype)}};
}

}  // namespace

Operator make_layer_norm() {
  return {
      .name = "LayerNorm",
      .description = "y = (x - mean) / sqrt(variance + epsilon) * gamma + beta, over x's last axes",
      .inputs = {{"x", float_dtypes(), "Computed in float32"},
                 {"gamma", float_dtypes(),
                  "Of x's type or float32, and the shape of x's last axes"},
                 {"beta", float_dtypes(), "As gamma"}},
      .outputs = {{"y", "As x"},
                  {"mean", "Of gamma's type, with 1 for each normalised axis"},
                  {"variance", "Biased; as mean"}},
      .attrs = {{"begin_norm_axis", AttrType::Int, int64_t{-1},
                 "The first axis to normalise over. Left out, the first that gamma spans"},
                {"begin_params_axis", AttrType::Int, int64_t{-1},
                 "The first axis that gamma spans. Left out, gamma's shape tells"},
                {"epsilon", AttrType::Float, 1e-7, "Added to the variance"}},
      .formats = unblocked_formats(),
      .infer = layer_norm_infer,
      .reference = Separable{by_layer, layer_norm_reference},
      // The squares, and a multiply-add for y.
      .least_vector_bytes = [](const OpCall& call) { return 2 * call.input("x").bytes(); },
      .algorithms = {dsl_algorithm("LayerNorm", layer_norm_compute)},
  };
}

}  // namespace aicsim::kernels::ops
