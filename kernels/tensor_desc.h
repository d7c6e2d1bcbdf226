#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/dtype.h"

namespace aicsim::kernels {

using Shape = std::vector<int64_t>;  // empty for a scalar

enum class Format : uint8_t { ND, NCHW, NHWC, NC1HWC0, NDC1HWC0, FractalZ, FractalNZ, HWCN };

inline constexpr size_t kMaxRank = 16;

int64_t element_count(const Shape& shape);
// By NumPy's rule; nullopt if they do not broadcast.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);
std::string to_string(const Shape& shape);  // [32, 64]

std::string_view name_of(Format format);
std::optional<Format> parse_format(std::string_view text);  // in any letter case
std::vector<std::string> format_names();

struct TensorDesc {
  DType dtype = DType::Float32;
  Shape shape;                   // as stored: five axes for NC1HWC0
  std::optional<Format> format;  // when the user named one

  int64_t elements() const { return element_count(shape); }
  int64_t bytes() const { return elements() * bytes_of(dtype); }
};

}  // namespace aicsim::kernels
