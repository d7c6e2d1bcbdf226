#include <algorithm>
#include <cmath>

#include "kernels/ops/batch_norm/batch_norm.h"

namespace aicsim::kernels::ops::batch_norm {
namespace {

// Calls visit(first, count, channel) for stretches of one channel's elements, which lie
// `layout.lanes` apart.
template <typename Visit>
void for_each_stretch(const ChannelLayout& layout, const Visit& visit) {
  constexpr int64_t kPositions = 1024;
  for (int64_t plane = 0; plane < layout.batch * layout.groups; ++plane) {
    for (int64_t position = 0; position < layout.positions; position += kPositions) {
      for (int64_t lane = 0; lane < layout.lanes; ++lane) {
        visit((plane * layout.positions + position) * layout.lanes + lane,
              std::min(kPositions, layout.positions - position),
              plane % layout.groups * layout.lanes + lane);
      }
    }
  }
}

// Each channel's mean of term(element, channel).
template <typename Term>
std::vector<double> mean_of(const ChannelLayout& layout, const std::vector<double>& x,
                            const Term& term) {
  std::vector<double> means(static_cast<size_t>(layout.channels()));
  for_each_stretch(layout, [&](int64_t first, int64_t count, int64_t c) {
    const auto at = [&](int64_t i) { return term(x[first + i * layout.lanes], c); };
    // In fours, so that an addition seldom waits for the one before.
    double sum = 0;
    int64_t i = 0;
    for (; i + 4 <= count; i += 4) sum += (at(i) + at(i + 1)) + (at(i + 2) + at(i + 3));
    for (; i < count; ++i) sum += at(i);
    means[c] += sum;
  });
  for (double& sum : means) sum /= static_cast<double>(layout.samples());
  return means;
}

}  // namespace

std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs) {
  const ChannelLayout layout = channel_layout(call);
  const std::vector<double>& x = inputs.at("x").reals;
  const auto m = static_cast<double>(layout.samples());

  std::vector<double> mean;
  std::vector<double> variance;
  std::vector<double> batch_variance;
  if (call.attr<bool>("is_training")) {
    mean = mean_of(layout, x, [](double value, int64_t) { return value; });
    variance = mean_of(
        layout, x, [&](double value, int64_t c) { return (value - mean[c]) * (value - mean[c]); });
    for (const double value : variance) batch_variance.push_back(value * (m > 1 ? m / (m - 1) : 0));
  } else {
    mean = inputs.at("mean").reals;
    batch_variance = variance = inputs.at("variance").reals;
  }

  std::vector<double> gain = inputs.at("scale").reals;
  for (size_t c = 0; c < gain.size(); ++c)
    gain[c] /= std::sqrt(variance[c] + call.attr<double>("epsilon"));
  const std::vector<double>& offset = inputs.at("offset").reals;
  std::vector<WideTensor> outputs{{}, {mean}, {batch_variance}, {mean}, {variance}, {{0.0}}};
  std::vector<double>& y = outputs.front().reals;
  y.resize(x.size());
  for_each_stretch(layout, [&](int64_t first, int64_t count, int64_t c) {
    const auto normalise = [centre = mean[c], factor = gain[c], shift = offset[c]](double value) {
      return (value - centre) * factor + shift;
    };
    for (int64_t i = first; i < first + count * layout.lanes; i += layout.lanes)
      y[i] = normalise(x[i]);
  });
  return outputs;
}

}  // namespace aicsim::kernels::ops::batch_norm
