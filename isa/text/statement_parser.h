// Reads one instruction and its operands.
#pragma once

#include <optional>

#include "isa/program.h"
#include "isa/text/expression.h"

namespace aicsim::isa {

// An operand that names a label, which may not be defined yet.
struct LabelUse {
  size_t operand;
  std::string name;
  Place place;
};

struct ParsedStatement {
  Statement statement;
  std::optional<LabelUse> label;
};

// Takes the rest of the line. Throws InputError.
ParsedStatement parse_statement(TokenStream& tokens, const Constants& constants);

}  // namespace aicsim::isa
