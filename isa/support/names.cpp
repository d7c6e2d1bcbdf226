#include "isa/support/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "isa/support/lookalikes.h"

namespace aicsim {
namespace {

char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before_last(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = lower_letter(c);
  return lower;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower_letter, lower_letter);
}

bool is_word_letter(char c) {
  return (lower_letter(c) >= 'a' && lower_letter(c) <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

std::string suggest(std::string_view typed, const std::vector<std::string>& known) {
  constexpr size_t kLongestCompared = 80;
  constexpr size_t kMostListed = 16;
  if (known.empty()) return "none is expected here";
  if (const std::string_view lookalike = lookalike_in(typed); !lookalike.empty()) {
    return fmt::format("it has {}", lookalike);
  }

  const std::string word = to_lower(typed.substr(0, kLongestCompared));
  std::vector<std::pair<size_t, std::string>> ranked;
  for (const std::string& name : known) {
    const std::string lower = to_lower(std::string_view(name).substr(0, 2 * kLongestCompared));
    const bool abbreviates = std::min(word.size(), lower.size()) >= 3 && word != lower &&
                             (lower.find(word) != std::string::npos || word.starts_with(lower));
    const size_t distance = edit_distance(word, lower);
    ranked.emplace_back(abbreviates ? std::min<size_t>(distance, 2) : distance, name);
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  const auto& [distance, nearest] = ranked.front();
  if (distance < word.size() && distance <= std::max<size_t>(2, word.size() / 3)) {
    return fmt::format("did you mean '{}'?", nearest);
  }
  if (known.size() <= kMostListed) return fmt::format("expected one of {}", fmt::join(known, ", "));
  return fmt::format("the nearest are {}, {} and {}", nearest, ranked[1].second, ranked[2].second);
}

}  // namespace aicsim
