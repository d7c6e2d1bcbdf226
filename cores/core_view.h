#pragma once

#include <memory>

#include "cores/context.h"
#include "isa/native_kernel.h"

namespace aicsim::cores {

// `now` is the core's own time, and must outlive the view.
std::unique_ptr<isa::CoreView> view_of(Context& core, const Cycle& now);

}  // namespace aicsim::cores
