#include "kernels/ops/window_attributes.h"

#include <fmt/format.h>

namespace aicsim::kernels::ops {

constexpr int64_t kLargestWindowAttribute = int64_t{1} << 24;

Format feature_format(const OpCall& call) {
  const std::optional<Format> named = call.input("x").format;
  const Format declared = parse_format(call.attr<std::string>("data_format")).value();
  if (!named || named == Format::ND) return declared;
  if (named != Format::NCHW && named != Format::NHWC && named != Format::NC1HWC0) {
    throw KeyError("inputs.x.format",
                   fmt::format("x cannot be {}; it takes NCHW, NHWC, NC1HWC0", name_of(*named)));
  }
  if (named != Format::NC1HWC0 && named != declared &&
      !call.defaulted_attrs.contains("data_format")) {
    throw KeyError("attrs.data_format", fmt::format("data_format is {}, but x's format is {}",
                                                    name_of(declared), name_of(*named)));
  }
  return *named;
}

Format axis_order(const OpCall& call, Format format) {
  if (format != Format::NC1HWC0) return format;
  if (call.defaulted_attrs.contains("data_format")) return Format::NCHW;
  return parse_format(call.attr<std::string>("data_format")).value();
}

const Shape& bounded_attribute(const OpCall& call, const std::string& name, int64_t least) {
  const auto& values = call.attr<Shape>(name);
  for (const int64_t value : values) {
    if (value >= least && value <= kLargestWindowAttribute) continue;
    throw KeyError("attrs." + name, fmt::format("{} is {}, but each must be from {} to {}", name,
                                                to_string(values), least, kLargestWindowAttribute));
  }
  return values;
}

std::array<int64_t, 2> spatial_attribute(const OpCall& call, const std::string& name,
                                         Format order) {
  const Shape& values = bounded_attribute(call, name, 1);
  if (values.size() == 1 || values.size() == 2) return {values.front(), values.back()};
  const size_t rows = order == Format::NCHW ? 2 : 1;
  if (values.size() == 4 && values[0] == 1 && values[order == Format::NCHW ? 1 : 3] == 1) {
    return {values[rows], values[rows + 1]};
  }
  throw KeyError(
      "attrs." + name,
      fmt::format("{} is {}, but in {} it must be {} or [h, w]", name, to_string(values),
                  name_of(order), order == Format::NCHW ? "[1, 1, h, w]" : "[1, h, w, 1]"));
}

Shape pads_attribute(const OpCall& call) {
  Shape pads = bounded_attribute(call, "pads", 0);
  if (pads.size() == 1 || pads.size() == 2) {
    pads = {pads.front(), pads.front(), pads.back(), pads.back()};
  }
  if (pads.size() != 4) {
    throw KeyError("attrs.pads",
                   fmt::format("pads is {}, but it must be [top, bottom, left, right] or [h, w]",
                               to_string(pads)));
  }
  return pads;
}

}  // namespace aicsim::kernels::ops
