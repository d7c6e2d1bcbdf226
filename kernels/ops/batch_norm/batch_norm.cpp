// The prototype: what BatchNorm takes, and what it refuses.
#include "kernels/ops/batch_norm/batch_norm.h"

#include <fmt/format.h>

#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace batch_norm {
namespace {

std::vector<TensorDesc> infer(const OpCall& call) {
  const bool is_training = call.attr<bool>("is_training");
  for (const std::string name : {"mean", "variance"}) {
    if (is_training && call.inputs.contains(name)) {
      throw KeyError("inputs." + name,
                     fmt::format("training computes its own {0}; leave the input '{0}' out, or set "
                                 "is_training to false",
                                 name));
    }
    if (!is_training && !call.inputs.contains(name)) {
      throw KeyError("inputs",
                     fmt::format("with is_training false, BatchNorm needs the input '{}'", name));
    }
  }
  require_per_channel(call, {"scale", "offset", "mean", "variance"});
  require_epsilon(call);
  const TensorDesc& statistic = call.input("scale");
  return {call.input("x"), statistic, statistic, statistic, statistic, {DType::Float32, {}}};
}

// In fp32, a multiply-add for y, and in training a sum and a sum of squares.
int64_t least_vector_bytes(const OpCall& call) {
  return call.input("x").elements() * bytes_of(DType::Float32) *
         (call.attr<bool>("is_training") ? 2 : 1);
}

}  // namespace

}  // namespace batch_norm

Operator make_batch_norm() {
  const std::vector<DType> statistic{DType::Float32};
  return {
      .name = "BatchNorm",
      .description = "y = (x - mean) / sqrt(variance + epsilon) * scale + offset, for each channel",
      .inputs = {{"x", float_dtypes(), "At least two axes; computed in float32"},
                 {"scale", statistic, "One for each channel"},
                 {"offset", statistic, "One for each channel"},
                 {"mean", statistic, "One for each channel; inference only", true},
                 {"variance", statistic, "One for each channel; inference only", true, 0.5, 1.5}},
      .outputs = {{"y", "As x"},
                  {"batch_mean", "The mean"},
                  {"batch_variance",
                   "The variance; in training times m / (m - 1), and 0 if m is 1"},
                  {"reserve_space_1", "The mean"},
                  {"reserve_space_2", "The variance that y used"},
                  {"reserve_space_3", "A scalar 0"}},
      .attrs = {{"epsilon", AttrType::Float, 1e-4, "Added to the variance"},
                data_format_attr(),
                {"is_training", AttrType::Bool, true, "Whether the statistics come from x"}},
      .formats = channel_formats(),
      .infer = batch_norm::infer,
      .reference = Separable{by_channel, batch_norm::reference},
      .least_vector_bytes = batch_norm::least_vector_bytes,
      .algorithms = resident_and_streamed("BatchNorm", batch_norm::compute),
  };
}

}  // namespace aicsim::kernels::ops
