// A recipe is a list of calls to the DSL and the explicit builder, as text. Another language writes
// one, and it then compiles any number of times, in any process, without that language. The format
// is internal: docs/compiler.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::recipe {

// It ignores the OpCall. Its knobs are those of the last kernel that has any. Both of its functions
// throw InputError at the line that the recipe gives for the call at fault.
Algorithm algorithm(std::string text);

// The type and shape of the last tensor that the recipe computes.
TensorDesc last_result(std::string_view text);

}  // namespace aicsim::kernels::recipe
