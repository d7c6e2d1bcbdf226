#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "isa/program.h"

namespace aicsim::ascendc {

// The innermost line of the user's own among these addresses of code. It takes addr2line, and a
// kernel compiled with line tables.
std::optional<isa::SourceLine> users_line(std::span<const uintptr_t> frames);

// Debugging information has whole paths, and calls the path that the compiler was given. One file
// under two names would be listed twice in a report.
isa::SourceLine as_calls_name_it(isa::SourceLine line, std::span<const isa::Statement> calls);

}  // namespace aicsim::ascendc
