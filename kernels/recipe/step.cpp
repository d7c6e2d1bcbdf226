#include "kernels/recipe/step.h"

#include <algorithm>
#include <charconv>

#include "isa/support/input_error.h"

namespace aicsim::kernels::recipe {
namespace {

template <typename Number>
Number parse_word(std::string_view text, const Step& step) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    step.refuse(step.verb + " cannot take the number '" + std::string(text) + "'");
  }
  return value;
}

}  // namespace

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

void Step::refuse(const std::string& cause) const {
  throw InputError({where.file, where.line}, cause);
}

const std::string& Step::word(size_t index) const {
  if (index >= arguments.size()) refuse(verb + " has too few arguments");
  return arguments[index];
}

int64_t Step::to_integer(std::string_view text) const { return parse_word<int64_t>(text, *this); }

double Step::number(size_t index) const { return parse_word<double>(word(index), *this); }

std::vector<int64_t> Step::integers(size_t index) const {
  std::vector<int64_t> values;
  for (std::string_view rest = word(index); !rest.empty();) {
    values.push_back(to_integer(take_until(rest, ',')));
  }
  return values;
}

DType Step::dtype(size_t index) const {
  const auto parsed = parse_dtype(word(index));
  if (!parsed) refuse("there is no type '" + word(index) + "'");
  return *parsed;
}

Format Step::format(size_t index) const {
  const auto parsed = parse_format(word(index));
  if (!parsed) refuse("there is no format '" + word(index) + "'");
  return *parsed;
}

std::vector<Step> read_steps(std::string_view text) {
  std::vector<Step> steps;
  isa::SourceLine where;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const auto count = std::count(line.begin(), line.end(), '\t');
    Step step{.verb = std::string(take_until(line, '\t')), .where = where};
    while (std::ssize(step.arguments) < count) step.arguments.emplace_back(take_until(line, '\t'));
    if (step.verb == "at") {
      where = {step.word(0), static_cast<int>(step.integer(1))};
    } else {
      steps.push_back(std::move(step));
    }
  }
  return steps;
}

}  // namespace aicsim::kernels::recipe
