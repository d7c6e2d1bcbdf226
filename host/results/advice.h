#pragma once

#include "host/results/analysis.h"

namespace aicsim::host {

// Names a knob for a compiled operator, and a line for the user's own kernel.
Advice advise(const Run& run, const Analysis& analysis, const Loss& loss);

// "loads (MTE2)"
std::string_view role_of(Pipe pipe);

}  // namespace aicsim::host
