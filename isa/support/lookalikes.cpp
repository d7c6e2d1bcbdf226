#include "isa/support/lookalikes.h"

#include <array>
#include <utility>

namespace aicsim {

std::string_view lookalike_in(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 15> kLookalikes{{
      {"\u00A0", "a no-break space; type an ordinary one"},
      {"\u202F", "a no-break space; type an ordinary one"},
      {"\u3000", "a full-width space; type an ordinary one"},
      {"\u200B", "a zero-width space; delete it"},
      {"\uFEFF", "a byte-order mark; delete it"},
      {"\uFF1A", "a full-width colon; type ': '"},
      {"\uFF0C", "a full-width comma; type ','"},
      {"\uFF1D", "a full-width equals sign; type '='"},
      {"\u3010", "full-width brackets; type [ and ]"},
      {"\u201C", "curly quotes; type straight ones"},
      {"\u2018", "curly quotes; type straight ones"},
      {"\u2013", "a dash; type '-'"},
      {"\xEF\xBC", "a full-width character; type the ASCII one"},
      {"\xEF\xBD", "a full-width character; type the ASCII one"},
      {"```", "a Markdown fence; delete it"},
  }};
  for (const auto& [characters, advice] : kLookalikes) {
    if (text.find(characters) != std::string_view::npos) return advice;
  }
  return {};
}

}  // namespace aicsim
