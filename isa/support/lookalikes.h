#pragma once

#include <string_view>

namespace aicsim {

// "a full-width colon; type ': '", if the text has a character that only looks like the right one.
std::string_view lookalike_in(std::string_view text);

}  // namespace aicsim
