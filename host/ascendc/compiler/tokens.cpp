#include "host/ascendc/compiler/tokens.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

namespace aicsim::host::ascend_c {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_part(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || std::isalnum(byte) != 0 || c == '_' || c == '$';
}

size_t end_of_quoted(std::string_view text, size_t at) {
  const char mark = text[at++];
  while (at < text.size() && text[at] != mark && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at < text.size() && text[at] == mark ? at + 1 : std::min(at, text.size());
}

size_t end_of_token(std::string_view text, size_t first) {
  if (text[first] == '"' || text[first] == '\'') return end_of_quoted(text, first);
  if (!is_word_part(text[first])) return first + (text.substr(first, 2) == "::" ? 2 : 1);
  const bool is_number = is_digit(text[first]);
  size_t at = first;
  while (at < text.size() &&
         (is_word_part(text[at]) || (is_number && (text[at] == '.' || text[at] == '\'')))) {
    ++at;
  }
  const std::string_view word = text.substr(first, at - first);
  const bool is_raw = word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
  if (!is_raw || text.substr(at, 1) != "\"") return at;
  const size_t open = text.find('(', at);
  const std::string closer = fmt::format("){}\"", text.substr(at + 1, open - at - 1));
  const size_t close = text.find(closer, open);
  return close == std::string_view::npos ? text.size() : close + closer.size();
}

std::string unquote(std::string_view literal) {
  std::string text;
  for (size_t at = 1; at + 1 < literal.size(); ++at) {
    if (literal[at] == '\\' && is_digit(literal[++at])) {
      int code = 0;
      at = std::from_chars(&literal[at], &literal[at] + 3, code, 8).ptr - literal.data() - 1;
      text.push_back(static_cast<char>(code));
    } else {
      text.push_back(literal[at]);
    }
  }
  return text;
}

// # 12 "file" 2
std::optional<std::pair<int, std::string_view>> read_line_marker(std::string_view line) {
  const size_t mark = line.find('"');
  if (line.size() < 3 || !is_digit(line[2]) || mark == std::string_view::npos) return std::nullopt;
  int number = 0;
  std::from_chars(line.data() + 2, line.data() + mark, number);
  return std::pair(number, line.substr(mark, end_of_quoted(line, mark) - mark));
}

}  // namespace

bool Token::is_name() const { return is_identifier(text); }

Tokens::Tokens(std::string_view text, const std::function<bool(const std::string&)>& is_library)
    : text_(text) {
  std::map<std::string_view, std::pair<uint32_t, bool>> known;
  uint32_t file = 0;
  bool is_skipped = false;
  int line = 1;
  for (size_t at = 0; at < text.size();) {
    const bool is_directive = text[at] == '#' && (at == 0 || text[at - 1] == '\n');
    if (is_directive || is_skipped) {
      const std::string_view whole = text.substr(at, text.find('\n', at) - at);
      at += whole.size() + 1;
      ++line;
      const auto marker = is_directive ? read_line_marker(whole) : std::nullopt;
      if (!marker) continue;
      const auto [found, is_new] = known.try_emplace(marker->second);
      if (is_new) {
        files_.push_back(unquote(marker->second));
        found->second = {files_.size() - 1, is_library(files_.back())};
      }
      line = marker->first;
      std::tie(file, is_skipped) = found->second;
    } else if (std::isspace(static_cast<unsigned char>(text[at])) != 0) {
      line += text[at++] == '\n' ? 1 : 0;
    } else {
      tokens_.push_back({text.substr(at, end_of_token(text, at) - at), file, line});
      line += static_cast<int>(std::ranges::count(tokens_.back().text, '\n'));
      at += tokens_.back().text.size();
    }
  }
}

Place Tokens::place(size_t at) const {
  const Token& token = tokens_.at(at);
  return {token.file < files_.size() ? files_[token.file] : "", token.line};
}

size_t Tokens::partner(size_t at) const {
  constexpr std::string_view kOpeners = "([{<";
  constexpr std::string_view kClosers = ")]}>";
  const std::string_view bracket = (*this)[at];
  if (bracket.size() != 1) return kNone;
  const bool opens = kOpeners.find(bracket) != std::string_view::npos;
  const std::string_view outward = opens ? kOpeners : kClosers;
  const size_t kind = outward.find(bracket);
  if (kind == std::string_view::npos) return kNone;
  const std::string_view other = (opens ? kClosers : kOpeners).substr(kind, 1);
  const bool is_angle = kind == 3;
  for (int depth = 0; at < size(); at = opens ? at + 1 : at - 1) {
    const std::string_view text = (*this)[at];
    if (text == bracket) {
      ++depth;
    } else if (text == other) {
      if (--depth == 0) return at;
    } else if (is_angle && text == ";") {
      break;
    } else if (is_angle && text.size() == 1 && outward.find(text) != std::string_view::npos) {
      at = partner(at);
      if (at == kNone) break;
    }
  }
  return kNone;
}

size_t Tokens::find(std::string_view text, size_t first, size_t end) const {
  for (size_t at = first; at < end; ++at) {
    const std::string_view here = (*this)[at];
    if (here == text) return at;
    if (here != "(" && here != "[" && here != "{" && here != "<") continue;
    if (const size_t close = partner(at); close < end) at = close;
  }
  return end;
}

std::vector<size_t> Tokens::split(size_t open) const {
  const size_t close = partner(open);
  std::vector<size_t> bounds{open};
  if (close == kNone || close == open + 1) return bounds;
  while (bounds.back() != close) bounds.push_back(find(",", bounds.back() + 1, close));
  return bounds;
}

std::string Tokens::spell(size_t first, size_t end) const {
  std::string text;
  for (size_t at = first; at < end; ++at) {
    const bool touches = at == first || offset_of(at) == offset_of(at - 1) + (*this)[at - 1].size();
    text += touches ? "" : " ";
    text += (*this)[at];
  }
  return text;
}

void Tokens::erase(size_t first, size_t end) {
  for (size_t at = first; at < end; ++at) {
    const size_t length = tokens_[at].text.size();
    edits_.push_back({offset_of(at), length, std::string(length, ' ')});
  }
}

void Tokens::insert_before(size_t at, std::string text) {
  edits_.push_back({offset_of(at), 0, std::move(text)});
}

void Tokens::insert_after(size_t at, std::string text) {
  edits_.push_back({offset_of(at) + tokens_[at].text.size(), 0, std::move(text)});
}

std::string Tokens::edited() const {
  std::vector<Edit> edits = edits_;
  std::ranges::stable_sort(edits, {}, [](const Edit& e) { return std::pair(e.offset, e.erased); });
  std::string text;
  size_t done = 0;
  for (const Edit& edit : edits) {
    if (edit.offset < done) continue;  // erased twice
    text += text_.substr(done, edit.offset - done);
    text += edit.text;
    done = edit.offset + edit.erased;
  }
  return text += text_.substr(done);
}

std::string quote(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", c);
  }
  return literal + '"';
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_part);
}

}  // namespace aicsim::host::ascend_c
