#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace aicsim::fuzz {

// libFuzzer's own mutation of bytes, to at most `room` of them.
std::string mutate_bytes(std::string_view bytes, size_t room);

// Changes one field, at any depth, and keeps the lengths around it right. Changing bytes blindly
// nearly always gives a message that is refused as damaged.
std::string mutate_message(std::string_view message, unsigned seed);

}  // namespace aicsim::fuzz
