#include "isa/text/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "isa/element.h"
#include "isa/support/limits.h"
#include "isa/support/names.h"

namespace aicsim::isa {
namespace {

// Higher binds tighter, as in C. 0 for a token that is no binary operator.
int precedence_of(const Token& token) {
  constexpr std::array<std::pair<std::string_view, int>, 10> kOperators{{{"|", 1},
                                                                         {"^", 2},
                                                                         {"&", 3},
                                                                         {"<<", 4},
                                                                         {">>", 4},
                                                                         {"+", 5},
                                                                         {"-", 5},
                                                                         {"*", 6},
                                                                         {"/", 6},
                                                                         {"%", 6}}};
  for (const auto& [symbol, precedence] : kOperators) {
    if (token.is(symbol)) return precedence;
  }
  return 0;
}

std::optional<double> real_arithmetic(char op, double a, double b) {
  switch (op) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return a / b;
    default:
      return std::nullopt;
  }
}

class ExpressionParser {
 public:
  ExpressionParser(TokenStream& tokens, const Constants& constants)
      : tokens_(tokens), constants_(constants) {}

  Constant binary(int weakest = 1) {
    Constant left = unary();
    while (precedence_of(tokens_.peek()) >= weakest) {
      const Token& op = tokens_.take();
      left = apply(op, left, binary(precedence_of(op) + 1));
    }
    return left;
  }

 private:
  using Kind = Constant::Kind;

  Constant unary() {
    const Token& token = tokens_.take();
    if (!limits::kExpressionDepth.allows(++depth_))
      tokens_.fail(token, limits::kExpressionDepth.refusal());
    Constant value;
    if (token.is("+")) {
      value = unary();
    } else if (token.is("-")) {
      value = unary();
      value = {value.kind, in_64_bits(token, -value.whole), -value.real};
    } else if (token.is("~")) {
      value = unary();
      require_whole(token, value);
      value = Constant::of(~static_cast<int64_t>(value.whole), value.kind);
    } else if (token.is("(")) {
      value = binary();
      tokens_.expect(")");
    } else if (token.kind == Token::Kind::Number) {
      value = number(token);
    } else if (token.kind == Token::Kind::Name) {
      value = tokens_.accept("(") ? bits_of_float(token) : named(token);
    } else {
      tokens_.fail(token, "expected a value, but found " + token.shown());
    }
    --depth_;
    return value;
  }

  Constant number(const Token& token) const {
    const std::string text = to_lower(token.text);
    const int base = text.starts_with("0x") ? 16 : text.starts_with("0b") ? 2 : 10;
    const char* const end = text.data() + text.size();
    Constant value{.kind = Kind::Real};
    std::from_chars_result parsed{};
    if (base == 10 && text.find_first_of(".e") != std::string::npos) {
      parsed = std::from_chars(text.data(), end, value.real);
    } else {
      uint64_t whole = 0;
      parsed = std::from_chars(text.data() + (base == 10 ? 0 : 2), end, whole, base);
      value = Constant::of(whole, base == 10 ? Kind::Whole : Kind::Bits);
    }
    if (parsed.ptr != end || parsed.ec == std::errc::invalid_argument) {
      tokens_.fail(token, token.shown() + " is not a number");
    }
    if (parsed.ec != std::errc{}) tokens_.fail(token, token.shown() + " does not fit in 64 bits");
    return value;
  }

  Constant bits_of_float(const Token& function) {
    const std::optional<DType> dtype = parse_dtype(function.text);
    if (!dtype || !is_float(*dtype) || *dtype == DType::Float64) {
      tokens_.fail(function, fmt::format("unknown function {}; {}", function.shown(),
                                         suggest(function.text, {"f16", "bf16", "f32"})));
    }
    const Place place = tokens_.place_of(tokens_.peek());
    const uint64_t bits = element_bits(binary(), *dtype, place);
    tokens_.expect(")");
    return Constant::of(bits, Kind::Bits);
  }

  Constant named(const Token& token) const {
    const std::string name = to_lower(token.text);
    if (name == "inf") return {Kind::Real, 0, std::numeric_limits<double>::infinity()};
    if (name == "nan") return {Kind::Real, 0, std::numeric_limits<double>::quiet_NaN()};
    if (register_number(token)) {
      tokens_.fail(
          token, fmt::format("register {} cannot be part of a constant expression", token.shown()));
    }
    if (const auto found = constants_.find(name); found != constants_.end()) {
      return found->second.value;
    }
    std::vector<std::string> known;
    for (const auto& [key, constant] : constants_) known.push_back(constant.spelling);
    tokens_.fail(token, fmt::format("unknown constant {}; {}", token.shown(),
                                    known.empty() ? "define it first with .equ"
                                                  : suggest(token.text, known)));
  }

  Constant apply(const Token& op, const Constant& a, const Constant& b) const {
    const std::optional<double> real = real_arithmetic(op.text[0], a.real, b.real);
    const Kind kind = std::max(a.kind, b.kind);
    if (kind == Kind::Real && real) return {kind, 0, *real};
    require_whole(op, a);
    require_whole(op, b);
    Constant result = Constant::of(in_64_bits(op, whole_arithmetic(op, a.whole, b.whole)), kind);
    if (real && kind == Kind::Whole) result.real = *real;
    return result;
  }

  __int128_t whole_arithmetic(const Token& op, __int128_t a, __int128_t b) const {
    constexpr __int128_t kTooLarge = __int128_t{1} << 64;
    const char symbol = op.text[0];
    if ((symbol == '/' || symbol == '%') && b == 0) tokens_.fail(op, "division by zero");
    if ((symbol == '<' || symbol == '>') && (b < 0 || b > 64)) {
      tokens_.fail(op, fmt::format("a shift must be by 0 to 64 bits, not {}", b));
    }
    __int128_t product = 0;
    switch (symbol) {
      case '+':
        return a + b;
      case '-':
        return a - b;
      case '*':
        return __builtin_mul_overflow(a, b, &product) ? kTooLarge : product;
      case '<':
        return __builtin_mul_overflow(a, __int128_t{1} << b, &product) ? kTooLarge : product;
      case '>':
        return a >> b;
      case '/':
        return a / b;
      case '%':
        return a % b;
      case '&':
        return a & b;
      case '|':
        return a | b;
      default:
        return a ^ b;
    }
  }

  void require_whole(const Token& op, const Constant& value) const {
    if (value.kind == Kind::Real) tokens_.fail(op, op.shown() + " works only on whole numbers");
  }

  __int128_t in_64_bits(const Token& op, __int128_t value) const {
    if (value < INT64_MIN || value > UINT64_MAX) {
      tokens_.fail(op, fmt::format("the result of {} does not fit in 64 bits", op.shown()));
    }
    return value;
  }

  TokenStream& tokens_;
  const Constants& constants_;
  int depth_ = 0;
};

}  // namespace

Constant parse_expression(TokenStream& tokens, const Constants& constants) {
  return ExpressionParser(tokens, constants).binary();
}

uint64_t element_bits(const Constant& value, DType dtype, const Place& place) {
  const std::string_view type = suffix_of(dtype);
  if (is_float(dtype) && value.kind != Constant::Kind::Bits) {
    const uint64_t bits = encode_element(dtype, value.real);
    if (std::isfinite(value.real) && std::isinf(decode_element(dtype, bits))) {
      throw InputError(place, fmt::format("{} is too large for {}", value.real, type));
    }
    return bits;
  }
  if (value.kind == Constant::Kind::Real) {
    throw InputError(place, fmt::format("a value of type {} must be a whole number", type));
  }
  const __int128_t ones = element_mask(dtype);
  const bool is_bits = value.kind == Constant::Kind::Bits;
  const bool is_signed = is_signed_integer(dtype);
  const __int128_t min = is_signed || (is_bits && !is_float(dtype)) ? -ones / 2 - 1 : 0;
  const __int128_t max = is_signed && !is_bits ? ones / 2 : ones;
  if (value.whole < min || value.whole > max) {
    throw InputError(place, is_bits ? fmt::format("{:#x} is not a pattern of the {} bits of {}",
                                                  value.whole, bits_of(dtype), type)
                                    : fmt::format("{} does not fit in {}, which holds {} to {}",
                                                  value.whole, type, min, max));
  }
  return static_cast<uint64_t>(value.whole & ones);
}

bool is_reserved_name(const Token& name) {
  return register_number(name) || equal_ignoring_case(name.text, "inf") ||
         equal_ignoring_case(name.text, "nan");
}

}  // namespace aicsim::isa
