#include "kernels/ops/channels.h"

#include <fmt/format.h>

#include <algorithm>

namespace aicsim::kernels::ops {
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

}  // namespace

ChannelLayout channel_layout(const OpCall& call) {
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

std::optional<AxisLabels> by_channel(const OpCall& call, const std::string& /*tensor*/,
                                     const Shape& shape) {
  const TensorDesc& x = call.input("x");
  const size_t rank = x.shape.size();
  const size_t of_x = is_blocked(x) ? rank - 4 : has_channels_last(call) ? rank - 1 : 1;
  AxisLabels labels(shape.size(), kUncut);
  const size_t axis = shape == x.shape ? of_x : std::ranges::find_if(shape, [](int64_t size) {
                                                  return size != 1;
                                                }) - shape.begin();
  if (axis == shape.size()) return labels;
  if (shape[axis] != x.shape[of_x]) return std::nullopt;
  labels[axis] = 0;
  return labels;
}

AttrSpec data_format_attr() {
  return {"data_format",
          AttrType::String,
          std::string("NHWC"),
          "Where the channels are in an x of four or more axes that names no format",
          {"NHWC", "NCHW"}};
}

std::vector<Format> channel_formats() {
  return {Format::ND, Format::NCHW, Format::NHWC, Format::NC1HWC0, Format::NDC1HWC0};
}

InputSpec per_channel_input(const std::string& name, const std::string& description,
                            double fill_low, double fill_high) {
  const std::string text =
      description.empty() ? "One for each channel" : description + "; one for each channel";
  return {name, {DType::Float32}, text, false, fill_low, fill_high};
}

TensorDesc per_channel_output(const OpCall& call) {
  const ChannelLayout layout = channel_layout(call);
  const TensorDesc& x = call.input("x");
  if (!is_blocked(x)) return {DType::Float32, {layout.channels()}};
  Shape shape{1, layout.groups, 1, 1, layout.lanes};
  if (x.format == Format::NDC1HWC0) shape.insert(shape.begin(), 1);
  return {DType::Float32, shape, x.format};
}

void require_per_channel(const OpCall& call, const std::vector<std::string>& inputs) {
  const ChannelLayout layout = channel_layout(call);
  for (const std::string& name : inputs) {
    if (call.inputs.contains(name)) check_per_channel(call, layout, name);
  }
}

dsl::Tensor samples_of(const OpCall& call, const std::string& name, const dsl::Where& where) {
  return dsl::placeholder(channel_layout(call).whole(), call.input(name).dtype, name, where);
}

dsl::Tensor channels_of(const OpCall& call, const std::string& name, const dsl::Where& where) {
  return dsl::placeholder(channel_layout(call).per_channel(), DType::Float32, name, where);
}

}  // namespace aicsim::kernels::ops
