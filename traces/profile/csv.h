#pragma once

#include <string>
#include <string_view>

namespace aicsim::traces {

// A cell that a spreadsheet shows as this text, and never runs as a formula.
inline std::string csv_text(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  const bool is_formula =
      first != std::string_view::npos &&
      std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
  std::string cell = is_formula ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return text.find_first_of(",\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace aicsim::traces
