// Runs an operator on every type that it takes, on a split and on two coupled chips.
#pragma once

#include <functional>
#include <string>

#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {

// Sets whatever else it likes, and gives the inputs.
using DrawCase = std::function<Checker::Tensors(Checker&, Dice&, DType)>;

// The types are those of `typed_input`. float16 and float32 get `rounds` cases on ascend910b1, and
// as many shared among the coupled chips; other types get one of each. Every other case has a
// random tiling. A chip that lacks bfloat16 must say so.
void sweep(const std::string& op, const std::string& typed_input, uint64_t rounds,
           const DrawCase& draw);

}  // namespace aicsim::kernels::testing
