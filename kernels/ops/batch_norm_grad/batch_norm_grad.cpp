#include <cmath>

#include "kernels/ops/channels.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

std::vector<TensorDesc> grad_infer(const OpCall& call) {
  require_type_of(call, "y_backprop", "x");
  require_shape_of(call, "y_backprop", "x");
  const auto format = call.input("y_backprop").format;
  if (format && format != call.input("x").format) {
    throw KeyError("inputs.y_backprop.format",
                   "x's format says how both lie; name the same one for x");
  }
  require_per_channel(call, {"scale", "reserve_space_1", "reserve_space_2"});
  require_epsilon(call);
  const TensorDesc scalar{DType::Float32, {}};
  return {call.input("x"), call.input("scale"), call.input("scale"), scalar, scalar};
}

std::vector<WideTensor> grad_reference(const OpCall& call, const WideTensors& inputs) {
  const ChannelLayout layout = channel_layout(call);
  const std::vector<double>& dy = inputs.at("y_backprop").reals;
  const std::vector<double>& x = inputs.at("x").reals;
  const std::vector<double>& scale = inputs.at("scale").reals;
  const std::vector<double>& mean = inputs.at("reserve_space_1").reals;
  std::vector<double> deviation = inputs.at("reserve_space_2").reals;
  for (double& value : deviation) value = std::sqrt(value + call.attr<double>("epsilon"));
  const auto normal = [&](size_t i, size_t c) { return (x[i] - mean[c]) / deviation[c]; };

  std::vector<double> d_scale(scale.size());
  std::vector<double> d_offset(scale.size());
  for_each_sample(layout, [&](size_t i, size_t c) {
    d_scale[c] += dy[i] * normal(i, c);
    d_offset[c] += dy[i];
  });
  std::vector<WideTensor> outputs{{}, {d_scale}, {d_offset}, {{0.0}}, {{0.0}}};
  const bool is_training = call.attr<bool>("is_training");
  const auto m = static_cast<double>(layout.samples());
  for_each_sample(layout, [&](size_t i, size_t c) {
    const double through_statistics =
        is_training ? (d_offset[c] + normal(i, c) * d_scale[c]) / m : 0;
    outputs[0].reals.push_back((dy[i] - through_statistics) * scale[c] / deviation[c]);
  });
  return outputs;
}

Outputs grad_compute(const OpCall& call) {
  using dsl::Tensor;
  const Tensor dy = cast_to(samples_of(call, "y_backprop"), DType::Float32);
  const Tensor x = cast_to(samples_of(call, "x"), DType::Float32);
  const Tensor centred = vsub(x, channels_of(call, "reserve_space_1"));
  const Tensor rstd =
      vrsqrt(vadds(channels_of(call, "reserve_space_2"), call.attr<double>("epsilon")));
  const Tensor d_offset = sum(dy, ChannelLayout::sample_axes(), true);
  const Tensor d_scale = vmul(sum(vmul(dy, centred), ChannelLayout::sample_axes(), true), rstd);

  Tensor direct = dy;
  if (call.attr<bool>("is_training")) {
    const Tensor m =
        dsl::broadcast(static_cast<double>(channel_layout(call).samples()), {}, DType::Float32);
    const Tensor slope = vdiv(vmul(d_scale, rstd), m);
    direct = vsub(vsub(dy, vdiv(d_offset, m)), vmul(centred, slope));
  }
  const Tensor dx = vmul(direct, vmul(channels_of(call, "scale"), rstd));
  const Tensor zero = dsl::broadcast(0, {}, DType::Float32);
  return {{"x_backprop", cast_to(dx, call.input("x").dtype)},
          {"scale_backprop", d_scale},
          {"offset_backprop", d_offset},
          {"reserve_space_4", zero},
          {"reserve_space_5", zero}};
}

}  // namespace

Operator make_batch_norm_grad() {
  return {
      .name = "BatchNormGrad",
      .description = "The gradients of BatchNorm's x, scale and offset, given that of y",
      .inputs = {{"y_backprop", float_dtypes(), "As x"},
                 {"x", float_dtypes(), "At least two axes; computed in float32"},
                 per_channel_input("scale"),
                 per_channel_input("reserve_space_1", "The mean that y used"),
                 per_channel_input("reserve_space_2", "The variance that y used", 0.5, 1.5),
                 {"reserve_space_3", {DType::Float32}, "Not read", true}},
      .outputs = {{"x_backprop", "As x"},
                  {"scale_backprop", "As scale"},
                  {"offset_backprop", "As scale"},
                  {"reserve_space_4", "A scalar 0"},
                  {"reserve_space_5", "A scalar 0"}},
      .attrs = {{"epsilon", AttrType::Float, 1e-4, "Added to the variance"},
                data_format_attr(),
                {"is_training", AttrType::Bool, true, "Whether the statistics came from x"}},
      .formats = channel_formats(),
      .infer = grad_infer,
      .reference = Separable{by_channel, grad_reference},
      // The products with x, and the results.
      .least_vector_bytes = [](const OpCall& call) { return 2 * call.input("x").bytes(); },
      .algorithms = resident_and_streamed("BatchNormGrad", grad_compute),
  };
}

}  // namespace aicsim::kernels::ops
