#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "kernels/tensor_desc.h"

namespace aicsim::host {

using kernels::Shape;
using kernels::TensorDesc;

// Row-major elements that live elsewhere, usually in a device's memory.
struct TensorView {
  TensorDesc desc;
  std::span<const std::byte> bytes;
};

enum class Emptiness : uint8_t { Refused, Allowed };

// Throws InputError, without a place, for a tensor that is empty or past the limits. After it,
// the sizes of `desc` cannot overflow.
void check_size(const TensorDesc& desc, Emptiness emptiness = Emptiness::Refused);

// "float16 [32, 64]"
std::string describe(const TensorDesc& desc);

// "1.5 MB", in powers of 1000.
std::string describe_bytes(double bytes);

}  // namespace aicsim::host
