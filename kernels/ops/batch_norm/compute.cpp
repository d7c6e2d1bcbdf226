#include "kernels/ops/batch_norm/batch_norm.h"
#include "kernels/ops/normalisation.h"

namespace aicsim::kernels::ops::batch_norm {

using dsl::Tensor;

Outputs compute(const OpCall& call) {
  const Tensor x = samples_of(call, "x");
  const Tensor scale = channels_of(call, "scale");
  const Tensor offset = channels_of(call, "offset");

  const auto gain_for = [&](const Tensor& variance) {
    return vdiv(scale, vsqrt(vadds(variance, call.attr<double>("epsilon"))));
  };
  const auto outputs = [&](const Tensor& y, const Tensor& mean, const Tensor& variance,
                           const Tensor& batch_variance) {
    return Outputs{{"y", cast_to(y, x.dtype())},
                   {"batch_mean", mean},
                   {"batch_variance", batch_variance},
                   {"reserve_space_1", mean},
                   {"reserve_space_2", variance},
                   {"reserve_space_3", dsl::broadcast(0, {}, DType::Float32)}};
  };

  if (!call.attr<bool>("is_training")) {
    const Tensor mean = channels_of(call, "mean");
    const Tensor variance = channels_of(call, "variance");
    const Tensor centred = vsub(cast_to(x, DType::Float32), mean);
    const Tensor scaled = vmul(centred, gain_for(variance));
    const Tensor y = vadd(scaled, offset);
    return outputs(y, mean, variance, variance);
  }

  const auto [mean, pivot, centred, residue, variance] =
      moments_of(x, ChannelLayout::sample_axes());
  const Tensor gain = gain_for(variance);
  const Tensor shift = residue ? vsub(offset, vmul(*residue, gain)) : offset;
  const Tensor scaled = vmul(centred, gain);
  const Tensor y = vadd(scaled, shift);

  const auto m = static_cast<double>(channel_layout(call).samples());
  return outputs(y, mean, variance, vmuls(variance, m > 1 ? m / (m - 1) : 0));
}

}  // namespace aicsim::kernels::ops::batch_norm
