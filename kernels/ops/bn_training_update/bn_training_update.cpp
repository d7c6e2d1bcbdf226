#include <cmath>

#include "kernels/ops/channels.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

std::vector<TensorDesc> update_infer(const OpCall& call) {
  require_per_channel(call, {"sum", "square_sum", "scale", "offset", "mean", "variance"});
  require_epsilon(call);
  require_finite(call, "factor");
  return {call.input("x"), call.input("mean"), call.input("variance"), call.input("scale"),
          call.input("scale")};
}

std::vector<WideTensor> update_reference(const OpCall& call, const WideTensors& inputs) {
  const ChannelLayout layout = channel_layout(call);
  const auto m = static_cast<double>(layout.samples());
  const double factor = call.attr<double>("factor");
  const auto input = [&](const char* name) { return inputs.at(name).reals; };
  std::vector<double> mean = input("mean");
  std::vector<double> variance = input("variance");
  std::vector<double> batch_mean = input("sum");
  std::vector<double> batch_variance = input("square_sum");
  std::vector<double> gain = input("scale");
  for (size_t c = 0; c < mean.size(); ++c) {
    batch_mean[c] /= m;
    batch_variance[c] = larger_real(batch_variance[c] / m - batch_mean[c] * batch_mean[c], 0);
    mean[c] = (1 - factor) * mean[c] + factor * batch_mean[c];
    variance[c] =
        (1 - factor) * variance[c] + factor * batch_variance[c] * (m > 1 ? m / (m - 1) : 0);
    gain[c] /= std::sqrt(batch_variance[c] + call.attr<double>("epsilon"));
  }
  std::vector<WideTensor> outputs{{}, {mean}, {variance}, {batch_mean}, {batch_variance}};
  const std::vector<double> offset = input("offset");
  std::vector<double>& y = outputs[0].reals = input("x");
  for_each_sample(layout,
                  [&](size_t i, size_t c) { y[i] = (y[i] - batch_mean[c]) * gain[c] + offset[c]; });
  return outputs;
}

// The running statistics are updated in place, so only one core may read each. In the launch that
// makes y, several cores share a channel.
std::vector<Outputs> update_compute(const OpCall& call) {
  using dsl::Tensor;
  const auto m = static_cast<double>(channel_layout(call).samples());
  const double factor = call.attr<double>("factor");
  const Tensor count = dsl::broadcast(m, {}, DType::Float32);
  const Tensor mean = vdiv(channels_of(call, "sum"), count);
  const Tensor mean_square = vdiv(channels_of(call, "square_sum"), count);
  const Tensor variance = vmaxs(vsub(mean_square, vmul(mean, mean)), 0);
  const Tensor gain =
      vdiv(channels_of(call, "scale"), vsqrt(vadds(variance, call.attr<double>("epsilon"))));

  const Tensor centred = vsub(cast_to(samples_of(call, "x"), DType::Float32), mean);
  const Tensor y = vadd(vmul(centred, gain), channels_of(call, "offset"));
  const auto running = [&](const std::string& name, const Tensor& value, double weight) {
    return schedule::Output{name, vaxpy(value, vmuls(channels_of(call, name), 1 - factor), weight)};
  };
  return {{{"y", cast_to(y, call.input("x").dtype)}},
          {running("mean", mean, factor),
           running("variance", variance, m > 1 ? factor * m / (m - 1) : 0),
           {"batch_mean", mean},
           {"batch_variance", variance}}};
}

}  // namespace

Operator make_bn_training_update() {
  return {
      .name = "BNTrainingUpdate",
      .description =
          "The second half of training BatchNorm: normalises x by BNTrainingReduce's sums, and "
          "updates the running statistics",
      .inputs = {{"x", float_dtypes(), "At least two axes; computed in float32"},
                 per_channel_input("sum", "From BNTrainingReduce"),
                 per_channel_input("square_sum", "From BNTrainingReduce", 2, 3),
                 per_channel_input("scale"),
                 per_channel_input("offset"),
                 per_channel_input("mean", "The running mean"),
                 per_channel_input("variance", "The running variance", 0.5, 1.5)},
      .outputs = {{"y", "As x"},
                  {"mean",
                   "The input, updated in place: (1 - factor) * mean + factor * batch_mean"},
                  {"variance", "Likewise, with batch_variance * m / (m - 1), or 0 if m is 1"},
                  {"batch_mean", "sum / m, for m samples a channel"},
                  {"batch_variance", "square_sum / m - batch_mean^2, and at least 0"}},
      .attrs = {{"factor", AttrType::Float, 0.1, "This batch's weight in the running statistics"},
                {"epsilon", AttrType::Float, 1e-4, "Added to the variance"},
                data_format_attr()},
      .formats = channel_formats(),
      .infer = update_infer,
      .reference = Separable{by_channel, update_reference},
      .least_vector_bytes = [](const OpCall& call) { return call.input("x").bytes(); },
      .algorithms = {dsl_algorithm_in_steps("BNTrainingUpdate", update_compute)},
  };
}

}  // namespace aicsim::kernels::ops
