#include "kernels/tensor_desc.h"

#include <fmt/format.h>

#include <array>
#include <functional>
#include <numeric>

#include "isa/support/names.h"

namespace aicsim::kernels {
namespace {

constexpr std::array<std::string_view, 8> kFormatNames{
    "ND", "NCHW", "NHWC", "NC1HWC0", "NDC1HWC0", "FRACTAL_Z", "FRACTAL_NZ", "HWCN"};

}  // namespace

int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape result = a;
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t& extent = result[a.size() - b.size() + i];
    if (extent == 1) extent = b[i];
    if (b[i] != 1 && b[i] != extent) return std::nullopt;
  }
  return result;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string_view name_of(Format format) { return kFormatNames[static_cast<size_t>(format)]; }

std::optional<Format> parse_format(std::string_view text) {
  for (size_t i = 0; i < kFormatNames.size(); ++i) {
    if (equal_ignoring_case(text, kFormatNames[i])) return static_cast<Format>(i);
  }
  return std::nullopt;
}

std::vector<std::string> format_names() { return {kFormatNames.begin(), kFormatNames.end()}; }

}  // namespace aicsim::kernels
