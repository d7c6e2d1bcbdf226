#pragma once

#include <string>

namespace aicsim::isa {

// The text of docs/isa.md.
std::string instruction_manual();

}  // namespace aicsim::isa
