// Looking for NaN and infinity. Only float16, bfloat16 and float32 have them here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "isa/dtype.h"

namespace aicsim::isa {

bool is_non_finite(DType dtype, uint64_t bits);

// The offset of the first such element.
std::optional<size_t> find_non_finite(DType dtype, std::span<const std::byte> bytes);

}  // namespace aicsim::isa
