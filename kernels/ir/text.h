// The IR as text, for --dump-ir and for testing a pass on its own.
#pragma once

#include <string>
#include <string_view>

#include "kernels/ir/kernel.h"

namespace aicsim::kernels::ir {

std::string print(const Kernel& kernel);

// Reads what `print` writes, less the source lines. Throws InputError.
Kernel parse(std::string_view text);

// The nearest thing to `name` that the text form allows.
std::string to_identifier(std::string_view name);

}  // namespace aicsim::kernels::ir
