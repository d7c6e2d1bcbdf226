#include "isa/text/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "isa/support/limits.h"
#include "isa/support/lookalikes.h"
#include "isa/support/names.h"

namespace aicsim::isa {
namespace {

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }
bool continues_name(char c) { return is_word_letter(c) || c == '.'; }
bool is_control_character(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7F; }
bool continues_utf8(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

bool starts_number(std::string_view text) {
  return is_decimal_digit(text[0]) ||
         (text.size() > 1 && text[0] == '.' && is_decimal_digit(text[1]));
}

// A number runs on through letters, so that "12ab" is one bad number rather than two tokens.
size_t word_length(std::string_view text) {
  const bool decimal = starts_number(text) && !text.starts_with("0x") && !text.starts_with("0X");
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool exponent_sign =
        decimal && (c == '+' || c == '-') && (text[length - 1] == 'e' || text[length - 1] == 'E');
    if (!continues_name(c) && !exponent_sign) break;
  }
  return length;
}

// Spaces and tabs, and the no-break space and byte order mark that pasting and `cat` bring.
size_t blank_length(std::string_view text) {
  for (const std::string_view blank : {" ", "\t", "\f", "\xC2\xA0", "\xEF\xBB\xBF"}) {
    if (text.starts_with(blank)) return blank.size();
  }
  return 0;
}

}  // namespace

std::string Token::shown() const {
  constexpr size_t kLongest = 60;
  if (kind == Kind::End) return "the end of the line";
  if (kind == Kind::Quoted) return "quoted text";
  return fmt::format("'{}{}'", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

TokenStream::TokenStream(std::string_view line, Place place) : place_(std::move(place)) {
  int column = 1;
  for (size_t at = 0; at < line.size();) {
    const std::string_view rest = line.substr(at);
    if (rest[0] == '#' || rest[0] == ';' || rest.starts_with("//")) break;
    size_t length = blank_length(rest);
    if (length == 0) {
      Token token{.kind = Token::Kind::Symbol, .column = column};
      if (rest[0] == '"') {
        length = scan_quoted(line, at, token) - at;
      } else if (continues_name(rest[0])) {
        token.kind = starts_number(rest) ? Token::Kind::Number : Token::Kind::Name;
        length = word_length(rest);
      } else if (rest.starts_with("<<") || rest.starts_with(">>")) {
        length = 2;
      } else if (rest[0] > ' ' && rest[0] <= '~') {
        length = 1;
      } else if (const auto lookalike = lookalike_in(rest.substr(0, 3)); !lookalike.empty()) {
        fail(token, fmt::format("this is {}", lookalike));
      } else {
        fail(token, fmt::format("unexpected byte {:#04x}; outside comments and quotes, assembly is "
                                "plain ASCII",
                                static_cast<unsigned char>(rest[0])));
      }
      if (token.kind != Token::Kind::Quoted) token.text = rest.substr(0, length);
      tokens_.push_back(std::move(token));
      limits::kLineTokens.check(tokens_.size(), place_);
    }
    column += static_cast<int>(length -
                               std::count_if(rest.begin(), rest.begin() + length, continues_utf8));
    at += length;
  }
  tokens_.push_back({.column = column});
}

// Returns the position after the closing quote.
size_t TokenStream::scan_quoted(std::string_view line, size_t start, Token& token) const {
  token.kind = Token::Kind::Quoted;
  for (size_t at = start + 1; at < line.size(); ++at) {
    if (line[at] == '"') return at + 1;
    if (line[at] != '\\') {
      token.text += line[at];
      continue;
    }
    const std::string_view escape = line.substr(at + 1, 3);
    uint8_t byte = 0;
    if (escape.starts_with('"') || escape.starts_with('\\')) {
      token.text += line[++at];
    } else if (escape.size() == 3 && escape[0] == 'x' &&
               std::from_chars(&escape[1], &escape[1] + 2, byte, 16).ptr == &escape[1] + 2) {
      token.text += static_cast<char>(byte);
      at += 3;
    } else {
      fail(token, R"(the only escapes in quotes are \", \\ and \xHH)");
    }
  }
  fail(token, "this quote is not closed");
}

const Token& TokenStream::peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenStream::take() {
  const Token& token = peek();
  ++next_;
  return token;
}

bool TokenStream::accept(std::string_view symbol) {
  if (!peek().is(symbol)) return false;
  take();
  return true;
}

void TokenStream::expect(std::string_view symbol) {
  if (!accept(symbol))
    fail(peek(), fmt::format("expected '{}', but found {}", symbol, peek().shown()));
}

void TokenStream::expect_end() const {
  if (!at_end()) fail(peek(), "expected the end of the line, but found " + peek().shown());
}

void TokenStream::fail(const Token& token, const std::string& cause) const {
  throw InputError(place_of(token), cause);
}

std::optional<int64_t> register_number(const Token& token) {
  const std::string& text = token.text;
  if (token.kind != Token::Kind::Name || text.size() < 2 || (text[0] != 'r' && text[0] != 'R') ||
      !std::all_of(text.begin() + 1, text.end(), is_decimal_digit)) {
    return std::nullopt;
  }
  int64_t number = INT64_MAX;  // stays so if there are too many digits
  std::from_chars(text.data() + 1, text.data() + text.size(), number);
  return number;
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result +=
        is_control_character(c) ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

std::string quoted_if_needed(std::string_view name) {
  const bool plain = !name.empty() && !starts_number(name) &&
                     std::all_of(name.begin(), name.end(), continues_name);
  return plain ? std::string(name) : fmt::format("\"{}\"", escaped(name));
}

}  // namespace aicsim::isa
