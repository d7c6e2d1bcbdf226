#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace aicsim {

std::string to_lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

// The end of a message about an unknown name: "did you mean 'x'?" when one of `known` is close to
// `typed`, and otherwise "expected one of a, b, c" (the nearest few, when there are many).
std::string suggest(std::string_view typed, const std::vector<std::string>& known);

}  // namespace aicsim
