// The tokens of a preprocessed C++ file, which is as much of the language as the dialect needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/support/input_error.h"

namespace aicsim::host::ascend_c {

struct Token {
  std::string_view text;  // punctuation is one character, or `::`
  uint32_t file = 0;
  int line = 0;

  bool is_name() const;
};

class Tokens {
 public:
  static constexpr size_t kNone = SIZE_MAX;

  // Leaves out the files that `is_library` picks. `text` must outlive it.
  Tokens(std::string_view text, const std::function<bool(const std::string&)>& is_library);

  // Every file that the preprocessor read, libraries too.
  const std::vector<std::string>& files() const { return files_; }
  size_t size() const { return tokens_.size(); }
  // Empty past either end.
  std::string_view operator[](size_t at) const { return at < size() ? tokens_[at].text : ""; }
  bool is_name(size_t at) const { return at < size() && tokens_[at].is_name(); }
  Place place(size_t at) const;

  // The other end of a bracket, in either direction; kNone if there is none. Angle brackets within
  // other brackets do not count.
  size_t partner(size_t at) const;
  // The bounds of what lies between the commas of a list: item i is bounds[i]+1 to bounds[i+1].
  std::vector<size_t> split(size_t open) const;
  // The first such token outside brackets, or `end`.
  size_t find(std::string_view text, size_t first, size_t end) const;
  // On one line.
  std::string spell(size_t first, size_t end) const;

  // Edits keep every line where it was.
  void erase(size_t first, size_t end);
  void insert_before(size_t at, std::string text);
  void insert_after(size_t at, std::string text);
  std::string edited() const;

 private:
  struct Edit {
    size_t offset = 0;
    size_t erased = 0;
    std::string text;
  };

  size_t offset_of(size_t at) const { return tokens_[at].text.data() - text_.data(); }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::vector<std::string> files_;
  std::vector<Edit> edits_;
};

// As a C string literal.
std::string quote(std::string_view text);
bool is_identifier(std::string_view text);

}  // namespace aicsim::host::ascend_c
