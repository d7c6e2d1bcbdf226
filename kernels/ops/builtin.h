#pragma once

namespace aicsim::kernels {

// The registry calls this before its first use.
void register_builtin_operators();

}  // namespace aicsim::kernels
