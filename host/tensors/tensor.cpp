#include "host/tensors/tensor.h"

#include <fmt/format.h>

#include <array>

#include "isa/support/input_error.h"

namespace aicsim::host {

void check_size(const TensorDesc& desc, Emptiness emptiness) {
  if (desc.shape.size() > kMaxRank) {
    throw InputError(
        fmt::format("the shape has {} axes, and the limit is {}", desc.shape.size(), kMaxRank));
  }
  const std::string shape = kernels::to_string(desc.shape);
  int64_t bytes = bytes_of(desc.dtype);
  for (const int64_t extent : desc.shape) {
    if (extent < 0) throw InputError(fmt::format("the shape {} has a negative size", shape));
    if (extent == 0) {
      if (emptiness == Emptiness::Allowed) continue;
      throw InputError(fmt::format("the shape {} is empty; a tensor needs an element", shape));
    }
    if (extent > kMaxTensorBytes / bytes) {
      throw InputError(fmt::format("the shape {} is too large: a tensor has at most {} bytes",
                                   shape, kMaxTensorBytes));
    }
    bytes *= extent;
  }
}

std::string describe(const TensorDesc& desc) {
  return fmt::format("{} {}", name_of(desc.dtype), kernels::to_string(desc.shape));
}

std::string describe_bytes(double bytes) {
  constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, kUnits[unit]);
}

}  // namespace aicsim::host
