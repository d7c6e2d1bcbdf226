// Splits one line of assembly into tokens.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/support/input_error.h"

namespace aicsim::isa {

struct Token {
  enum class Kind : uint8_t { Name, Number, Quoted, Symbol, End };
  Kind kind = Kind::End;
  std::string text;  // without quotes and escapes
  int column = 0;

  bool is(std::string_view symbol) const { return kind == Kind::Symbol && text == symbol; }
  // For a message: the text in quotes, or "the end of the line".
  std::string shown() const;
};

class TokenStream {
 public:
  // Drops any comment. Throws InputError.
  TokenStream(std::string_view line, Place place);

  const Token& peek(size_t ahead = 0) const;
  const Token& take();
  bool accept(std::string_view symbol);
  void expect(std::string_view symbol);
  void expect_end() const;
  bool at_end() const { return peek().kind == Token::Kind::End; }

  Place place_of(const Token& token) const { return {place_.file, place_.line, token.column}; }
  [[noreturn]] void fail(const Token& token, const std::string& cause) const;

 private:
  size_t scan_quoted(std::string_view line, size_t start, Token& token) const;

  Place place_;
  std::vector<Token> tokens_;  // the last is an End
  size_t next_ = 0;
};

// The number in "r12" or "R12", even if there is no such register.
std::optional<int64_t> register_number(const Token& token);

// With \", \\ and \xHH where a quoted name or a comment could not hold the character.
std::string escaped(std::string_view text);
// Text that reads back as one token.
std::string quoted_if_needed(std::string_view name);

}  // namespace aicsim::isa
