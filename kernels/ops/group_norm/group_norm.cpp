#include <fmt/format.h>

#include <cmath>

#include "kernels/ops/group_norm/algorithms.h"
#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

std::vector<TensorDesc> group_norm_infer(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  if (x.shape.size() < 2) {
    throw KeyError("inputs.x.shape",
                   fmt::format("x is {}, but needs a batch and channels", to_string(x.shape)));
  }
  const int64_t groups = call.attr<int64_t>("num_groups");
  if (groups < 1 || x.shape[1] % groups != 0) {
    throw KeyError("attrs.num_groups",
                   fmt::format("x's {} channels do not make {} equal groups", x.shape[1], groups));
  }
  const TensorDesc& gamma = call.input("gamma");
  if (gamma.dtype != DType::Float32) require_type_of(call, "gamma", "x");
  if (gamma.shape != Shape{x.shape[1]}) {
    throw KeyError("inputs.gamma.shape", fmt::format("gamma is {}, but x has {} channels",
                                                     to_string(gamma.shape), x.shape[1]));
  }
  require_type_of(call, "beta", "gamma");
  require_shape_of(call, "beta", "gamma");
  require_not_negative(call, "eps");
  const TensorDesc statistic{gamma.dtype, {x.shape[0], groups}};
  return {x, statistic, statistic};
}

std::vector<WideTensor> group_norm_reference(const OpCall& call, const WideTensors& inputs) {
  const std::vector<double>& x = inputs.at("x").reals;
  const std::vector<double>& gamma = inputs.at("gamma").reals;
  const std::vector<double>& beta = inputs.at("beta").reals;
  const size_t image = x.size() / static_cast<size_t>(call.input("x").shape[0]);
  const size_t group = image / static_cast<size_t>(call.attr<int64_t>("num_groups"));
  const size_t plane = image / gamma.size();
  std::vector<WideTensor> outputs(3);
  for (size_t first = 0; first < x.size(); first += group) {
    const auto [mean, variance] = mean_and_variance({&x[first], group});
    const double deviation = std::sqrt(variance + call.attr<double>("eps"));
    for (size_t i = first; i < first + group; ++i) {
      const size_t channel = i % image / plane;
      outputs[0].reals.push_back((x[i] - mean) / deviation * gamma[channel] + beta[channel]);
    }
    outputs[1].reals.push_back(mean);
    outputs[2].reals.push_back(variance);
  }
  return outputs;
}

AxisLabels by_image(const OpCall& /*call*/, const std::string& tensor, const Shape& shape) {
  AxisLabels labels(shape.size(), kUncut);
  if (tensor != "gamma" && tensor != "beta") labels.front() = 0;
  return labels;
}

}  // namespace

Operator make_group_norm() {
  return {
      .name = "GroupNorm",
      .description =
          "y = (x - mean) / sqrt(variance + eps) * gamma + beta, over each group of an "
          "image's channels",
      .inputs = {{"x", float_dtypes(), "[N, C, ...]. Computed in float32"},
                 {"gamma", float_dtypes(), "[C], of x's type or float32"},
                 {"beta", float_dtypes(), "As gamma"}},
      .outputs = {{"y", "As x"},
                  {"mean", "[N, num_groups], of gamma's type"},
                  {"variance", "Biased; as mean"}},
      .attrs = {{"num_groups", AttrType::Int, std::nullopt, "It must divide C"},
                {"eps", AttrType::Float, 1e-4, "Added to the variance"}},
      .formats = {Format::ND, Format::NCHW},
      .infer = group_norm_infer,
      .reference = Separable{by_image, group_norm_reference},
      // The squares, and a multiply-add for y.
      .least_vector_bytes = [](const OpCall& call) { return 2 * call.input("x").bytes(); },
      .algorithms = group_norm_algorithms(),
  };
}

}  // namespace aicsim::kernels::ops
