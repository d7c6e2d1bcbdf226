// Convolutions, pooling, normalisation and resizing, whose channels are last unless a node says.
#include <algorithm>

#include "host/import/tensorflow/mappings.h"
#include "host/tensors/tensor.h"

namespace aicsim::host::importer {
namespace {

bool is_channels_last(const Node& node) {
  const std::string format = node.text("data_format", "NHWC");
  if (format == "NHWC" || format == "NDHWC") return true;
  if (format == "NCHW" || format == "NCDHW") return false;
  refuse("the data_format {} is not supported", format);
}

// The entries for the spatial axes, from a list with `each` for every axis.
Ints spatial_part(const Node& node, const Ints& all, int64_t each = 1) {
  return is_channels_last(node) ? part_of(all, each, std::ssize(all) - each)
                                : part_of(all, 2 * each);
}

Ints window_list(const Node& node, const std::string& attr, size_t rank) {
  const Ints all = node.integers(attr, Ints(rank, 1));
  if (all.size() != rank || rank < 3 || all[0] != 1 ||
      all[is_channels_last(node) ? rank - 1 : 1] != 1) {
    refuse("{} is {}, but it needs an entry for each axis, with 1 for the batch and the channels",
           attr, to_string(all));
  }
  return spatial_part(node, all);
}

Windows tensorflow_windows(const Node& node, const Shape& map, const Ints& kernel) {
  const std::string padding = node.text("padding");
  Ints pads(2 * kernel.size());
  if (padding == "EXPLICIT") {
    const Ints pairs = spatial_part(node, node.integers("explicit_paddings"), 2);
    if (pairs.size() != pads.size()) refuse("explicit_paddings needs two entries for each axis");
    for (size_t i = 0; i < pairs.size(); ++i) pads[i % 2 * kernel.size() + i / 2] = pairs[i];
  } else if (padding != "SAME" && padding != "VALID") {
    refuse("there is no padding '{}'", padding);
  }
  Windows windows = make_windows(kernel, window_list(node, "strides", map.size()),
                                 window_list(node, "dilations", map.size()), pads);
  for (size_t i = 0; i < windows.size() && padding == "SAME"; ++i)
    windows[i].pad_to_same(spatial_part(node, map)[i], true);
  return windows;
}

// [..., in, out] as [out, in, ...].
Value outputs_first(const Value& filter) {
  return transpose(filter, joined({-1, -2}, sequence(0, filter.rank() - 2)));
}

Value convolve_as_stored(const Node& node) {
  const Value& x = node.input(0);
  Value filter = node.input(1);
  const Ints kernel = part_of(filter.shape(), 0, filter.rank() - 2);
  if (node.type == "DepthwiseConv2dNative") filter = reshape(filter, joined(kernel, {1, -1}));
  const Windows windows = tensorflow_windows(node, x.shape(), kernel);
  const int64_t groups =
      x.extent(is_channels_last(node) ? -1 : 1) / std::max<int64_t>(filter.extent(-2), 1);
  if (is_channels_last(node))
    return convolve_channels_last(x, move_axis(filter, -1, 0), windows, groups);
  return convolve(x, outputs_first(filter), {}, windows, groups);
}

Value convolution_gradient(const Node& node) {
  const Shape map = node.input(0).integers();
  check_size({DType::Bool, map});
  const Value& filter = node.input(1);
  const Value x = is_channels_last(node) ? move_axis(node.input(2), -1, 1) : node.input(2);
  Windows windows = tensorflow_windows(node, map, part_of(filter.shape(), 0, filter.rank() - 2));
  for (int64_t i = 0; i < std::ssize(windows); ++i) {
    Window& window = windows[i];
    window.after = times(x.extent(i + 2) - 1, window.stride) + window.reach() - window.before -
                   spatial_part(node, map)[i];
  }
  const Value y = convolve_transposed(x, outputs_first(filter), {}, windows, 1);
  return is_channels_last(node) ? move_axis(y, 1, -1) : y;
}

Value pool_as_stored(const Node& node) {
  const Value& x = node.input(0);
  const Windows windows =
      tensorflow_windows(node, x.shape(), window_list(node, "ksize", x.shape().size()));
  const Pooling pooling{.is_max = node.type.starts_with("Max")};
  return is_channels_last(node) ? pool_channels_last(x, windows, pooling)
                                : pool(x, windows, pooling);
}

Value add_bias(const Node& node) {
  const Value& x = node.input(0);
  return x + (is_channels_last(node) ? node.input(1) : along_axis(node.input(1), 1, x.rank()));
}

// TensorFlow's batch_variance is the unbiased one, and its factor weights the new value.
Values fused_batch_norm(const Node& node) {
  const bool is_training = node.flag("is_training", true);
  Values inputs{node.input(1), node.input(2)};
  if (!is_training) inputs.insert(inputs.end(), {node.input(3), node.input(4)});
  if (node.input(0).rank() < 4)
    refuse("x is {}, but it must have 4 or 5 axes", to_string(node.input(0).shape()));
  Values results = batch_norm(node.input(0), inputs, node.real("epsilon", 1e-4F),
                              is_channels_last(node) ? -1 : 1);
  const double factor = node.real("exponential_avg_factor", 1);
  for (size_t i = 1; i <= 2; ++i) {
    if (!is_training) {
      results[i] = results[i + 2] = node.input(i + 2);
    } else if (factor != 1) {
      results[i] = node.input(i + 2) * (1 - factor) + results[i] * factor;
    }
  }
  results[5] = filled(results[5].desc(), 0);
  results.resize(node.type == "FusedBatchNormV3" ? 6 : 5);
  return results;
}

Value local_response_by_radius(const Node& node) {
  const int64_t radius = node.integer("depth_radius", 5);
  return local_response(node.input(0), -1, radius, radius, node.real("alpha", 1),
                        node.real("beta", 0.5), node.real("bias", 1));
}

Value resize_image(const Node& node) {
  const bool is_nearest = node.type == "ResizeNearestNeighbor";
  const Value x = is_nearest ? node.input(0) : cast(node.input(0), DType::Float32);
  const Ints sizes = node.input(1).integers();
  if (sizes.size() != 2) refuse("its size must be a height and a width");
  Resampling how{is_nearest ? "nearest" : "linear", "asymmetric", "floor"};
  if (node.flag("half_pixel_centers"))
    how.coordinates = is_nearest ? "tf_half_pixel_for_nn" : "half_pixel";
  if (node.flag("align_corners")) how = {how.mode, "align_corners", "round_prefer_ceil"};
  std::vector<ResizedAxis> axes;
  for (const int64_t axis : {1, 2}) {
    axes.push_back({axis, sizes[axis - 1],
                    static_cast<double>(sizes[axis - 1]) / static_cast<double>(x.extent(axis))});
  }
  return resize(x, axes, how);
}

}  // namespace

void register_tensorflow_layers() {
  register_tensorflow_rows({
      {"Conv2D", convolve_as_stored},
      {"Conv3D", convolve_as_stored},
      {"DepthwiseConv2dNative", convolve_as_stored},
      {"Conv2DBackpropInput", convolution_gradient},
      {"MaxPool", pool_as_stored},
      {"MaxPool3D", pool_as_stored},
      {"AvgPool", pool_as_stored},
      {"AvgPool3D", pool_as_stored},
      {"BiasAdd", add_bias},
      {"FusedBatchNorm", fused_batch_norm},
      {"FusedBatchNormV2", fused_batch_norm},
      {"FusedBatchNormV3", fused_batch_norm},
      {"LRN", local_response_by_radius},
      {"ResizeBilinear", resize_image},
      {"ResizeNearestNeighbor", resize_image},
  });
}

}  // namespace aicsim::host::importer
