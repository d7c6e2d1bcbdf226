#include "host/tensors/tensor.h"

#include <fmt/format.h>

#include <array>

#include "isa/support/limits.h"

namespace aicsim::host {

void check_size(const TensorDesc& desc, Emptiness emptiness) {
  if (!limits::kRank.allows(desc.shape.size())) {
    throw InputError(
        fmt::format("the shape has {} axes: {}", desc.shape.size(), limits::kRank.refusal()));
  }
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("the shape {} {}", kernels::to_string(desc.shape), cause));
  };
  int64_t bytes = bytes_of(desc.dtype);
  for (const int64_t extent : desc.shape) {
    if (extent < 0) refuse("has a negative size");
    if (extent == 0) {
      if (emptiness == Emptiness::Allowed) continue;
      refuse("is empty; a tensor needs an element");
    }
    if (extent > limits::kTensorBytes.most / bytes)
      refuse("is too large: " + limits::kTensorBytes.refusal());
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
