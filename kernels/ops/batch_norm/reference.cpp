#include <cmath>

#include "kernels/ops/batch_norm/batch_norm.h"

namespace aicsim::kernels::ops::batch_norm {

std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs) {
  const ChannelLayout layout = channel_layout(call);
  const std::vector<double>& x = inputs.at("x").reals;
  const std::vector<double>& scale = inputs.at("scale").reals;
  const std::vector<double>& offset = inputs.at("offset").reals;
  const auto m = static_cast<double>(layout.samples());

  std::vector<double> mean(scale.size());
  std::vector<double> variance(scale.size());
  std::vector<double> batch_variance;
  if (call.attr<bool>("is_training")) {
    for_each_sample(layout, [&](size_t i, size_t c) { mean[c] += x[i]; });
    for (double& total : mean) total /= m;
    for_each_sample(
        layout, [&](size_t i, size_t c) { variance[c] += (x[i] - mean[c]) * (x[i] - mean[c]); });
    for (double& total : variance) {
      batch_variance.push_back(m > 1 ? total / (m - 1) : total * 0);
      total /= m;
    }
  } else {
    mean = inputs.at("mean").reals;
    batch_variance = variance = inputs.at("variance").reals;
  }

  std::vector<double> deviation = variance;
  for (double& value : deviation) value = std::sqrt(value + call.attr<double>("epsilon"));
  std::vector<WideTensor> outputs{{}, {mean}, {batch_variance}, {mean}, {variance}, {{0.0}}};
  std::vector<double>& y = outputs.front().reals;
  y.resize(x.size());
  for_each_sample(layout, [&](size_t i, size_t c) {
    y[i] = (x[i] - mean[c]) / deviation[c] * scale[c] + offset[c];
  });
  return outputs;
}

}  // namespace aicsim::kernels::ops::batch_norm
