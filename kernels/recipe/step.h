#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/program.h"
#include "kernels/tensor_desc.h"

namespace aicsim::kernels::recipe {

// One line of a recipe: a verb and its arguments, with tabs between them.
struct Step {
  std::string verb;
  std::vector<std::string> arguments;
  isa::SourceLine where;  // from the last `at`

  // These throw InputError if the argument is missing or is something else.
  const std::string& word(size_t index) const;
  int64_t integer(size_t index) const { return to_integer(word(index)); }
  bool flag(size_t index) const { return integer(index) != 0; }
  double number(size_t index) const;
  std::vector<int64_t> integers(size_t index) const;  // with commas between them
  DType dtype(size_t index) const;
  Format format(size_t index) const;

  int64_t to_integer(std::string_view text) const;
  [[noreturn]] void refuse(const std::string& cause) const;
};

std::vector<Step> read_steps(std::string_view text);

// The text up to the next separator, which it removes with that text.
std::string_view take_until(std::string_view& text, char separator);

}  // namespace aicsim::kernels::recipe
