#include "isa/text/statement_parser.h"

#include <fmt/format.h>

#include "isa/support/names.h"
#include "isa/text/operand_text.h"

namespace aicsim::isa {
namespace {

const Opcode& parse_mnemonic(TokenStream& tokens) {
  const Token& token = tokens.take();
  if (token.kind != Token::Kind::Name) {
    tokens.fail(token,
                "expected an instruction, a label or a directive, but found " + token.shown());
  }
  const std::string name = to_lower(token.text);
  if (const Opcode* opcode = find_opcode(name)) return *opcode;

  // When only the type is wrong or missing, the types that exist say more than the nearest name.
  const std::string stem = name.substr(0, name.find('.')) + '.';
  std::vector<std::string> known;
  std::vector<std::string> same_stem;
  for (const Opcode& opcode : all_opcodes()) {
    known.push_back(opcode.name);
    if (opcode.name.starts_with(stem)) same_stem.push_back(opcode.name);
  }
  tokens.fail(token, fmt::format("unknown instruction {}; {}", token.shown(),
                                 same_stem.empty() ? suggest(name, known)
                                                   : fmt::format("expected one of {}",
                                                                 fmt::join(same_stem, ", "))));
}

class OperandParser {
 public:
  OperandParser(TokenStream& tokens, const Constants& constants, const Opcode& opcode)
      : tokens_(tokens), constants_(constants), opcode_(opcode), given_(opcode.operands.size()) {}

  ParsedStatement parse() {
    if (!tokens_.at_end()) {
      parse_operand();
      while (!tokens_.at_end()) {
        tokens_.expect(",");
        parse_operand();
      }
    }
    Statement statement{.opcode = &opcode_};
    for (size_t i = 0; i < given_.size(); ++i) {
      const OperandSpec& spec = opcode_.operands[i];
      if (!given_[i] && !spec.fallback) {
        tokens_.fail(tokens_.peek(),
                     fmt::format("operand '{}' is missing; {}", spec.name, usage()));
      }
      statement.operands.push_back(given_[i].value_or(Operand{false, spec.fallback.value_or(0)}));
    }
    return {std::move(statement), std::move(label_)};
  }

 private:
  void parse_operand() {
    const Token& first = tokens_.peek();
    const bool named = first.kind == Token::Kind::Name && tokens_.peek(1).is("=");
    const size_t index = named ? parse_name() : next_position(first);
    if (given_[index]) {
      tokens_.fail(first, fmt::format("operand '{}' is given twice", opcode_.operands[index].name));
    }
    given_[index] = parse_value(index);
  }

  size_t parse_name() {
    const Token& name = tokens_.take();
    tokens_.take();
    any_named_ = true;
    if (const auto index = opcode_.find_operand(to_lower(name.text))) return *index;
    tokens_.fail(name, fmt::format("{} has no operand {}; {}", opcode_.name, name.shown(),
                                   suggest(name.text, operand_names())));
  }

  size_t next_position(const Token& token) {
    if (token.kind == Token::Kind::End) tokens_.fail(token, "expected an operand after the comma");
    if (any_named_) tokens_.fail(token, "an operand that follows a named one needs its name too");
    if (position_ == given_.size()) tokens_.fail(token, "too many operands; " + usage());
    return position_++;
  }

  Operand parse_value(size_t index) {
    const OperandSpec& spec = opcode_.operands[index];
    if (spec.role == OperandRole::Pipe) return {false, parse_pipe(spec)};
    const Token& token = tokens_.peek();
    if (spec.role == OperandRole::Label) {
      if (token.kind != Token::Kind::Name) {
        tokens_.fail(token, fmt::format("{} must be a label, not {}", spec.name, token.shown()));
      }
      label_ = {index, tokens_.take().text, tokens_.place_of(token)};
      return {};
    }
    if (const std::optional<int64_t> number = register_number(token)) {
      if (*number >= kRegisterCount) {
        tokens_.fail(token, fmt::format("there is no register {}; they are r0 to r{}",
                                        token.shown(), kRegisterCount - 1));
      }
      tokens_.take();
      if (tokens_.peek().kind == Token::Kind::Symbol && !tokens_.peek().is(",")) {
        tokens_.fail(token, fmt::format("register {} cannot be part of a constant expression",
                                        token.shown()));
      }
      return {true, *number};
    }
    if (spec.role == OperandRole::Result) {
      tokens_.fail(token, fmt::format("{} must be a register, not {}", spec.name, token.shown()));
    }
    return {false, parse_immediate(spec)};
  }

  int64_t parse_pipe(const OperandSpec& spec) {
    const Token& token = tokens_.take();
    std::string name = to_lower(token.text);
    if (name.starts_with("pipe_")) name.erase(0, 5);
    int64_t pipe = spec.min;
    while (spec.accepts(pipe) && !equal_ignoring_case(kPipeNames[pipe], name)) ++pipe;
    if (token.kind != Token::Kind::Name || !spec.accepts(pipe)) {
      tokens_.fail(token, fmt::format("'{}' of {} must be {}, not {}", spec.name, opcode_.name,
                                      range_text(spec), token.shown()));
    }
    return pipe;
  }

  int64_t parse_immediate(const OperandSpec& spec) {
    const Token& first = tokens_.peek();
    const Constant value = parse_expression(tokens_, constants_);
    if (spec.role == OperandRole::Element) {
      return static_cast<int64_t>(element_bits(value, spec.dtype, tokens_.place_of(first)));
    }
    const bool takes_any_bits = spec.min == INT64_MIN && spec.max == INT64_MAX;
    if (value.kind == Constant::Kind::Real) {
      const std::string hint =
          takes_any_bits && !spec.is_address()
              ? fmt::format("; for the bits of a float, write f32({0}) or f16({0})", value.real)
              : "";
      tokens_.fail(first, fmt::format("{} must be a whole number{}", spec.name, hint));
    }
    if (!takes_any_bits && (value.whole < spec.min || value.whole > spec.max)) {
      tokens_.fail(
          first, fmt::format("{} is {}, but must be {}", spec.name, value.whole, range_text(spec)));
    }
    return static_cast<int64_t>(value.whole);
  }

  std::vector<std::string> operand_names() const {
    std::vector<std::string> names;
    for (const OperandSpec& spec : opcode_.operands) names.emplace_back(spec.name);
    return names;
  }

  std::string usage() const {
    if (opcode_.operands.empty()) return opcode_.name + " takes none";
    return fmt::format("{} takes {}", opcode_.name, fmt::join(operand_names(), ", "));
  }

  TokenStream& tokens_;
  const Constants& constants_;
  const Opcode& opcode_;
  std::vector<std::optional<Operand>> given_;
  std::optional<LabelUse> label_;
  size_t position_ = 0;
  bool any_named_ = false;
};

}  // namespace

ParsedStatement parse_statement(TokenStream& tokens, const Constants& constants) {
  return OperandParser(tokens, constants, parse_mnemonic(tokens)).parse();
}

}  // namespace aicsim::isa
