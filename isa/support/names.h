#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace aicsim {

// These know only ASCII, whatever the locale.
std::string to_lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
bool is_word_letter(char c);  // A-Za-z0-9_

// The end of a message about an unknown name: "did you mean 'x'?" when one of `known` is close to
// `typed`, and otherwise "expected one of a, b, c" (the nearest few, when there are many).
std::string suggest(std::string_view typed, const std::vector<std::string>& known);

}  // namespace aicsim
