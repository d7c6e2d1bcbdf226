#include "kernels/ops/batch_norm/batch_norm.h"

namespace aicsim::kernels::ops::batch_norm {

using dsl::Tensor;

Outputs compute(const OpCall& call) {
  const ChannelLayout layout = layout_of(call);
  const Shape whole{layout.batch, layout.groups, layout.positions, layout.lanes};
  const Shape per_channel{1, layout.groups, 1, layout.lanes};
  const DType dtype = call.input("x").dtype;

  const Tensor x = cast_to(dsl::placeholder(whole, dtype, "x"), DType::Float32);
  const Tensor scale = dsl::placeholder(per_channel, DType::Float32, "scale");
  const Tensor offset = dsl::placeholder(per_channel, DType::Float32, "offset");

  const auto gain_for = [&](const Tensor& variance) {
    return vdiv(scale, vsqrt(vadds(variance, call.attr<double>("epsilon"))));
  };
  const auto outputs = [&](const Tensor& y, const Tensor& mean, const Tensor& variance,
                           const Tensor& batch_variance) {
    return Outputs{{"y", cast_to(y, dtype)},
                   {"batch_mean", mean},
                   {"batch_variance", batch_variance},
                   {"reserve_space_1", mean},
                   {"reserve_space_2", variance},
                   {"reserve_space_3", dsl::broadcast(0, {}, DType::Float32)}};
  };

  if (!call.attr<bool>("is_training")) {
    const Tensor mean = dsl::placeholder(per_channel, DType::Float32, "mean");
    const Tensor variance = dsl::placeholder(per_channel, DType::Float32, "variance");
    const Tensor centred = vsub(x, broadcast(mean, whole));
    const Tensor scaled = vmul(centred, broadcast(gain_for(variance), whole));
    const Tensor y = vadd(scaled, broadcast(offset, whole));
    return outputs(y, mean, variance, variance);
  }

  const dsl::Axes samples{0, 2};
  const Tensor mean = reduce_mean(x, samples, true);
  const Tensor centred = vsub(x, broadcast(mean, whole));
  // A mean far from 0 is off by more than y may be. What is left after centring says by how much.
  const Tensor residue = reduce_mean(centred, samples, true);
  const Tensor mean_square = reduce_mean(vmul(centred, centred), samples, true);
  const Tensor variance = vmaxs(vsub(mean_square, vmul(residue, residue)), 0);
  const Tensor gain = gain_for(variance);
  const Tensor shift = vsub(offset, vmul(residue, gain));
  const Tensor scaled = vmul(centred, broadcast(gain, whole));
  const Tensor y = vadd(scaled, broadcast(shift, whole));

  const auto m = static_cast<double>(layout.samples());
  return outputs(y, mean, variance, vmuls(variance, m > 1 ? m / (m - 1) : 0));
}

}  // namespace aicsim::kernels::ops::batch_norm
