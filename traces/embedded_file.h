#pragma once

#include <span>
#include <string_view>

namespace aicsim::traces {

// A text file that cmake/embed.cmake has built into the program.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace aicsim::traces
