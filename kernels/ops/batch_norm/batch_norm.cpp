// The prototype: what BatchNorm takes, and what it refuses.
#include "kernels/ops/batch_norm/batch_norm.h"

#include <fmt/format.h>

#include <cmath>

namespace aicsim::kernels::ops {
namespace batch_norm {
namespace {

int64_t product_of(const Shape& shape, size_t first, size_t end) {
  return element_count(
      {shape.begin() + static_cast<ptrdiff_t>(first), shape.begin() + static_cast<ptrdiff_t>(end)});
}

bool is_blocked(const TensorDesc& x) {
  return x.format == Format::NC1HWC0 || x.format == Format::NDC1HWC0;
}

ChannelLayout blocked_layout(const TensorDesc& x) {
  const bool has_depth = x.format == Format::NDC1HWC0;
  const size_t rank = has_depth ? 6 : 5;
  if (x.shape.size() != rank) {
    throw KeyError("inputs.x.shape",
                   fmt::format("in {} x has the shape as stored, [N, {}C1, H, W, C0], and not {}",
                               name_of(*x.format), has_depth ? "D, " : "", to_string(x.shape)));
  }
  return {product_of(x.shape, 0, rank - 4), x.shape[rank - 4],
          product_of(x.shape, rank - 3, rank - 1), x.shape.back()};
}

bool has_channels_last(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  if (x.shape.size() <= 3 || x.format == Format::ND) return false;
  const auto& data_format = call.attr<std::string>("data_format");
  if (!x.format) return data_format == "NHWC";
  if (data_format != name_of(*x.format) && !call.defaulted_attrs.contains("data_format")) {
    throw KeyError("attrs.data_format", fmt::format("data_format is {}, but x's format is {}",
                                                    data_format, name_of(*x.format)));
  }
  return x.format == Format::NHWC;
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

void check_per_channel(const OpCall& call, const ChannelLayout& layout, const std::string& name) {
  const TensorDesc& x = call.input("x");
  const Shape& shape = call.input(name).shape;
  if (without_ones(shape) == without_ones({layout.channels()}) ||
      without_ones(shape) == without_ones({layout.groups, layout.lanes})) {
    return;
  }
  const std::string wanted =
      is_blocked(x) ? fmt::format("{} or [1, {}, 1, 1, {}], padding included",
                                  to_string({layout.channels()}), layout.groups, layout.lanes)
                    : to_string({layout.channels()});
  const std::string_view read_as = is_blocked(x)             ? name_of(*x.format)
                                   : has_channels_last(call) ? "NHWC"
                                                             : "NCHW";
  throw KeyError(
      fmt::format("inputs.{}.shape", name),
      fmt::format("{} has the shape {}, but x, {} read as {}, has {} channels; it must be {}", name,
                  to_string(shape), to_string(x.shape), read_as, layout.channels(), wanted));
}

std::vector<TensorDesc> infer(const OpCall& call) {
  const ChannelLayout layout = layout_of(call);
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
  for (const std::string name : {"scale", "offset", "mean", "variance"}) {
    if (call.inputs.contains(name)) check_per_channel(call, layout, name);
  }
  const double epsilon = call.attr<double>("epsilon");
  if (!std::isfinite(epsilon) || epsilon < 0) {
    throw KeyError("attrs.epsilon",
                   fmt::format("epsilon is {}; it must be finite and not negative", epsilon));
  }
  const TensorDesc& statistic = call.input("scale");
  return {call.input("x"), statistic, statistic, statistic, statistic, {DType::Float32, {}}};
}

// In fp32, a multiply-add for y, and in training a sum and a sum of squares.
int64_t least_vector_bytes(const OpCall& call) {
  return call.input("x").elements() * bytes_of(DType::Float32) *
         (call.attr<bool>("is_training") ? 2 : 1);
}

}  // namespace

ChannelLayout layout_of(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  const size_t rank = x.shape.size();
  if (is_blocked(x)) return blocked_layout(x);
  if (rank < 2) {
    throw KeyError("inputs.x.shape",
                   fmt::format("x needs a batch axis and a channel axis, but its shape is {}",
                               to_string(x.shape)));
  }
  if (has_channels_last(call)) return {1, 1, product_of(x.shape, 0, rank - 1), x.shape.back()};
  return {x.shape[0], x.shape[1], product_of(x.shape, 2, rank), 1};
}

}  // namespace batch_norm

Operator make_batch_norm() {
  const std::vector<DType> statistic{DType::Float32};
  return {
      .name = "BatchNorm",
      .description = "y = (x - mean) / sqrt(variance + epsilon) * scale + offset, for each channel",
      .inputs = {{"x",
                  {DType::Float16, DType::BFloat16, DType::Float32},
                  "At least two axes; computed in float32"},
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
                {"data_format",
                 AttrType::String,
                 std::string("NHWC"),
                 "Where the channels are in an x of four or more axes that names no format",
                 {"NHWC", "NCHW"}},
                {"is_training", AttrType::Bool, true, "Whether the statistics come from x"}},
      .formats = {Format::ND, Format::NCHW, Format::NHWC, Format::NC1HWC0, Format::NDC1HWC0},
      .infer = batch_norm::infer,
      .reference = batch_norm::reference,
      .least_vector_bytes = batch_norm::least_vector_bytes,
      .algorithms = {dsl_algorithm("BatchNorm", batch_norm::compute)},
  };
}

}  // namespace aicsim::kernels::ops
