#pragma once

#include <array>
#include <string>

#include "kernels/dsl/dsl.h"

namespace aicsim::kernels::dsl {

// The kernel's float argument `name` of shape [rows, 2 * columns], as its left and right halves.
// It is for a computation on the vector unit, which may not read the argument whole as well.
std::array<Tensor, 2> halves_of(int64_t rows, int64_t columns, DType dtype, const std::string& name,
                                const Where& where = here());

}  // namespace aicsim::kernels::dsl
