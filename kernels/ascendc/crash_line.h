#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "isa/program.h"

namespace aicsim::ascendc {

// The innermost line of the user's own among these addresses of code. It takes addr2line, and a
// kernel compiled with line tables.
std::optional<isa::SourceLine> users_line(std::span<const uintptr_t> frames);

}  // namespace aicsim::ascendc
