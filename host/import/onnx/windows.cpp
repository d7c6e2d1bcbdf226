// Convolutions, pooling and resizing.
#include <algorithm>
#include <cmath>

#include "host/import/onnx/mappings.h"

namespace aicsim::host::importer {
namespace {

Windows stated_windows(const Node& node, const Value& x, const Ints& kernel) {
  if (std::ssize(kernel) + 2 != x.rank()) {
    refuse("a window of {} does not suit a feature map of {}", to_string(kernel),
           to_string(x.shape()));
  }
  const Ints ones(kernel.size(), 1);
  return make_windows(kernel, node.integers("strides", ones), node.integers("dilations", ones),
                      node.integers("pads", Ints(2 * kernel.size())));
}

std::string padding_rule(const Node& node) {
  std::string rule = node.text("auto_pad", "NOTSET");
  if (rule.empty() || rule == "NOTSET" || rule == "VALID" || rule == "SAME_UPPER" ||
      rule == "SAME_LOWER")
    return rule;
  refuse("there is no auto_pad '{}'", rule);
}

Value convolution(const Node& node) {
  const Windows windows = onnx_windows(node, node.input(0), part_of(node.input(1).shape(), 2));
  return convolve(node.input(0), node.input(1), node.optional_input(2), windows,
                  node.integer("group", 1));
}

Value transposed_convolution(const Node& node) {
  const Value& x = node.input(0);
  Windows windows = stated_windows(node, x, part_of(node.input(1).shape(), 2));
  const Ints extra = node.integers("output_padding", Ints(windows.size()));
  Ints sizes = node.integers("output_shape", {});
  sizes = part_of(sizes, std::ssize(sizes) - std::ssize(windows));
  if (extra.size() != windows.size() || (!sizes.empty() && sizes.size() != windows.size())) {
    refuse("output_padding and output_shape need an entry for each spatial axis");
  }
  const std::string rule = padding_rule(node);
  for (size_t i = 0; i < windows.size(); ++i) {
    Window& window = windows[i];
    const int64_t size = x.shape()[i + 2];
    const int64_t added = std::clamp<int64_t>(extra[i], 0, INT32_MAX);
    if (!sizes.empty() || rule.starts_with("SAME")) {
      const int64_t wanted =
          sizes.empty() ? times(size, window.stride) : std::clamp<int64_t>(sizes[i], 0, INT32_MAX);
      const int64_t all = times(window.stride, size - 1) + added + window.reach() - wanted;
      window.before = std::max<int64_t>(rule == "SAME_UPPER" ? all / 2 : all - all / 2, 0);
      window.after = all - window.before;
    }
    window.after -= added;
  }
  return convolve_transposed(x, node.input(1), node.optional_input(2), windows,
                             node.integer("group", 1));
}

Windows pooling_windows(const Node& node) {
  const Value& x = node.input(0);
  return onnx_windows(
      node, x,
      node.type.starts_with("Global") ? part_of(x.shape(), 2) : node.integers("kernel_shape"));
}

Values max_pool(const Node& node) {
  const Windows windows = pooling_windows(node);
  const bool ceil_mode = node.flag("ceil_mode");
  const Value y = pool(node.input(0), windows, {.ceil_mode = ceil_mode});
  if (!node.wants_output(1)) return {y};
  return {y, max_pool_indices(node.input(0), windows, ceil_mode, node.flag("storage_order"))};
}

Value average_pool(const Node& node) {
  return pool(node.input(0), pooling_windows(node),
              {false, node.flag("ceil_mode"), node.flag("count_include_pad")});
}

Value lp_pool(const Node& node) {
  const Value& x = node.input(0);
  Windows windows = pooling_windows(node);
  const double p = node.real("p", 2);
  const Value powers = emit("Pow", {emit("Abs", {x}), like(x, p)});
  // With all that ceil_mode adds as padding, every mean is over a whole window.
  const Shape shape = pool(x, windows, {.ceil_mode = node.flag("ceil_mode")}).shape();
  double taps = 1;
  for (size_t i = 0; i < windows.size(); ++i) {
    Window& window = windows[i];
    const int64_t spanned = (shape[i + 2] - 1) * window.stride + window.reach();
    window.after = std::max<int64_t>(spanned - window.before - x.shape()[i + 2], 0);
    taps *= static_cast<double>(window.kernel);
  }
  return emit("Pow", {pool(powers, windows, {false, false, true}) * taps, like(x, 1 / p)});
}

Value max_unpool(const Node& node) {
  const Value& x = node.input(0);
  Shape shape = x.shape();
  const Windows windows = stated_windows(node, x, node.integers("kernel_shape"));
  for (size_t i = 0; i < windows.size(); ++i) {
    shape[i + 2] = times(shape[i + 2] - 1, windows[i].stride) + windows[i].kernel -
                   windows[i].before - windows[i].after;
  }
  const Value zeros = reshape(filled({x.dtype(), shape}, 0), {-1});
  Value y = reshape(
      emit("ScatterElements", {zeros, reshape(node.input(1), {-1}), reshape(x, {-1})}), shape);
  if (!node.optional_input(2)) return y;
  Ints after = node.input(2).integers();
  for (size_t i = 0; i < after.size() && i < shape.size(); ++i)
    after[i] = std::max<int64_t>(after[i], 0) - shape[i];
  return pad(y, Ints(shape.size()), after);
}

// `keep_aspect_ratio_policy` gives every axis one scale.
void keep_aspect_ratio(const Value& x, const std::string& policy, std::vector<ResizedAxis>& axes) {
  if (policy == "stretch" || axes.empty()) return;
  if (policy != "not_larger" && policy != "not_smaller") refuse("there is no policy '{}'", policy);
  const auto [least, most] = std::ranges::minmax(axes, {}, &ResizedAxis::scale);
  for (ResizedAxis& axis : axes) {
    axis.scale = policy == "not_larger" ? least.scale : most.scale;
    axis.size = std::llround(axis.scale * static_cast<double>(x.extent(axis.axis)));
  }
}

Value resized(const Node& node) {
  const Value& x = node.input(0);
  const bool is_old = node.type == "Upsample" || node.opset < 11;
  const auto list = [&](size_t i) {
    return node.optional_input(i) ? node.input(i).reals() : Reals();
  };
  const Resampling how{
      node.text("mode", "nearest"),
      node.text("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel"),
      node.text("nearest_mode", is_old ? "floor" : "round_prefer_floor"),
      node.real("cubic_coeff_a", -0.75),
      node.flag("exclude_outside"),
      node.flag("antialias"),
      node.real("extrapolation_value", 0)};
  const Ints which = normal_axes(node.integers("axes", sequence(0, x.rank())), x.rank());
  const Reals sizes = list(3);
  const Reals scales = node.has("scales") ? node.reals("scales") : list(is_old ? 1 : 2);
  const bool is_cropped = how.coordinates == "tf_crop_and_resize";
  const Reals region = is_cropped ? list(1) : Reals();
  if ((sizes.empty() ? scales : sizes).size() != which.size() ||
      (is_cropped && region.size() != 2 * which.size())) {
    refuse("it needs a scale or a size for each of {} axes{}", which.size(),
           is_cropped ? ", and a region" : "");
  }
  std::vector<ResizedAxis> axes;
  for (size_t i = 0; i < which.size(); ++i) {
    const auto extent = static_cast<double>(x.extent(which[i]));
    // A float32 product, as 10 x 0.7 is meant to be 7.
    const double size =
        sizes.empty() ? std::floor(static_cast<float>(extent * scales[i])) : sizes[i];
    axes.push_back({which[i], std::llround(size), sizes.empty() ? scales[i] : size / extent,
                    is_cropped ? region[i] : 0, is_cropped ? region[i + which.size()] : 1});
  }
  if (!sizes.empty()) keep_aspect_ratio(x, node.text("keep_aspect_ratio_policy", "stretch"), axes);
  return resize(x, axes, how);
}

}  // namespace

Windows onnx_windows(const Node& node, const Value& x, const Ints& kernel) {
  Windows windows = stated_windows(node, x, kernel);
  const std::string rule = padding_rule(node);
  for (size_t i = 0; i < windows.size() && rule.starts_with("SAME"); ++i) {
    windows[i].pad_to_same(x.shape()[i + 2], rule == "SAME_UPPER");
  }
  return windows;
}

void register_onnx_windows() {
  const std::string window = "auto_pad kernel_shape strides pads dilations ";
  register_rows({
      {"Conv", window + "group", convolution},
      {"ConvTranspose", window + "group output_padding output_shape", transposed_convolution},
      {"MaxPool", window + "ceil_mode storage_order", max_pool},
      {"AveragePool", window + "ceil_mode count_include_pad", average_pool},
      {"LpPool", window + "ceil_mode p", lp_pool},
      {"GlobalMaxPool", "", max_pool},
      {"GlobalAveragePool", "", average_pool},
      {"GlobalLpPool", "p", lp_pool},
      {"MaxUnpool", "kernel_shape strides pads", max_unpool},
      {"Upsample", "mode scales", resized},
      {"Resize",
       "mode coordinate_transformation_mode nearest_mode cubic_coeff_a exclude_outside "
       "extrapolation_value antialias axes keep_aspect_ratio_policy",
       resized},
  });
}

}  // namespace aicsim::host::importer
