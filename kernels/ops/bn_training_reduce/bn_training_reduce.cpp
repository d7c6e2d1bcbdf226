#include "kernels/ops/channels.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

std::vector<WideTensor> channel_sums_reference(const OpCall& call, const WideTensors& inputs) {
  const ChannelLayout layout = channel_layout(call);
  const std::vector<double>& x = inputs.at("x").reals;
  std::vector<double> sum(static_cast<size_t>(layout.channels()));
  std::vector<double> square_sum = sum;
  for_each_sample(layout, [&](size_t i, size_t c) {
    sum[c] += x[i];
    square_sum[c] += x[i] * x[i];
  });
  return {{sum}, {square_sum}};
}

Outputs channel_sums_compute(const OpCall& call) {
  const dsl::Tensor x = cast_to(samples_of(call, "x"), DType::Float32);
  return {{"sum", sum(x, ChannelLayout::sample_axes(), true)},
          {"square_sum", sum(vmul(x, x), ChannelLayout::sample_axes(), true)}};
}

}  // namespace

Operator make_bn_training_reduce() {
  return {
      .name = "BNTrainingReduce",
      .description = "The first half of training BatchNorm: each channel's sum and sum of squares",
      .inputs = {{"x", float_dtypes(), "At least two axes; computed in float32"}},
      .outputs = {{"sum", "float32, one for each channel"}, {"square_sum", "As sum"}},
      .attrs = {data_format_attr()},
      .formats = channel_formats(),
      .infer = [](const OpCall& call) { return std::vector(2, per_channel_output(call)); },
      .reference = Separable{by_channel, channel_sums_reference},
      .least_vector_bytes = [](const OpCall& call) { return call.input("x").bytes(); },
      .algorithms = {dsl_algorithm("BNTrainingReduce", channel_sums_compute)},
  };
}

}  // namespace aicsim::kernels::ops
