// Constant expressions.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "isa/dtype.h"
#include "isa/text/lexer.h"

namespace aicsim::isa {

// How a constant was written decides what it means as an element: 2 and 2.0 are numbers, but
// 0x4000 and f16(2) are bit patterns.
struct Constant {
  enum class Kind : uint8_t { Whole, Bits, Real };
  Kind kind = Kind::Whole;
  __int128_t whole = 0;  // from -2^63 to 2^64 - 1; not for a Real
  double real = 0;       // what a float operand takes: there, 1/4 is 0.25 and -0 is negative

  static Constant of(__int128_t value, Kind kind = Kind::Whole) {
    return {kind, value, static_cast<double>(value)};
  }
};

struct NamedConstant {
  std::string spelling;
  Constant value;
  int line = 0;  // 0 for one defined outside the text
};

using Constants = std::map<std::string, NamedConstant>;  // by lower-case name

// These throw InputError.
Constant parse_expression(TokenStream& tokens, const Constants& constants);
// The raw bits of `value` as an element. `place` is where it was written.
uint64_t element_bits(const Constant& value, DType dtype, const Place& place);

// Registers and the like, which cannot be the names of constants.
bool is_reserved_name(const Token& name);

}  // namespace aicsim::isa
