// The types that the operators on the cube take and give.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

std::vector<DType> cube_dtypes();
InputSpec cube_bias_input(std::string description);

// Checks that the inputs `a` and `b` have one type and that any bias suits it and has `columns`
// elements. Returns the result's type. Throws KeyError.
DType check_cube_inputs(const OpCall& call, const std::string& a, const std::string& b,
                        int64_t columns);

// Throws KeyError if the chip's cube lacks the type of that input.
void require_cube_dtype(const OpCall& call, const std::string& input, const configs::Chip& chip);

}  // namespace aicsim::kernels::ops
