#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "isa/support/input_error.h"
#include "kernels/ir/builder.h"
#include "kernels/ir/text.h"

namespace aicsim::kernels::ir {
namespace {

struct IrToken {
  std::string_view text;
  int line = 0;
};

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

std::vector<IrToken> tokenize_ir(std::string_view text) {
  std::vector<IrToken> tokens;
  int line = 1;
  while (!text.empty()) {
    size_t length = text.starts_with("<=") || text.starts_with("==") ? 2 : 1;
    if (text.front() == '#') {
      length = std::min(text.find('\n'), text.size());
    } else if (text.front() == '\n') {
      ++line;
    } else if (text.front() != ' ') {
      while (length < text.size() && is_word_character(text[0]) &&
             is_word_character(text[length])) {
        ++length;
      }
      tokens.push_back({text.substr(0, length), line});
    }
    text.remove_prefix(length);
  }
  tokens.push_back({{}, line});
  return tokens;
}

class IrParser {
 public:
  explicit IrParser(std::string_view text) : tokens_(tokenize_ir(text)) {}

  Kernel kernel() {
    expect("kernel");
    Kernel result{word()};
    if (accept("for_cube")) result.core = Core::Cube;
    result.has_own_flags = accept("own_flags");
    while (const auto space = accept_one_of(kSpaceNames)) {
      result.buffers.push_back(buffer(static_cast<Space>(*space)));
    }
    while (!peek().empty()) result.body.push_back(statement());
    return result;
  }

 private:
  std::string_view peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)].text;
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw InputError({"IR", tokens_[next_].line},
                     fmt::format("expected {} before '{}'", wanted, peek()));
  }

  bool accept(std::string_view token) {
    if (peek() != token) return false;
    ++next_;
    return true;
  }

  std::optional<size_t> accept_one_of(std::span<const std::string_view> names) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (accept(names[i])) return i;
    }
    return std::nullopt;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  std::string word() {
    if (peek().empty() || !is_word_character(peek().front())) fail("a name");
    return std::string(tokens_[next_++].text);
  }

  bool at_number() const {
    return peek() == "-" || (!peek().empty() && peek()[0] >= '0' && peek()[0] <= '9');
  }

  int64_t number() {
    const bool negative = accept("-");
    const bool hex = peek().starts_with("0x");
    const std::string_view digits = peek().substr(hex ? 2 : 0);
    const char* const end = digits.data() + digits.size();
    uint64_t value = 0;
    const auto read = std::from_chars(digits.data(), end, value, hex ? 16 : 10);
    if (read.ec != std::errc{} || read.ptr != end) fail("a number");
    ++next_;
    return static_cast<int64_t>(negative ? 0 - value : value);
  }

  void list_until(std::string_view close, const std::function<void()>& item) {
    for (bool first = true; !accept(close); first = false) {
      if (!first) expect(",");
      item();
    }
  }

  Expr primary() {
    if (at_number()) return number();
    if (accept("&")) return Expr::address_of(word());
    if (const auto pipe = accept_one_of(kPipeNames)) return pipe_operand(static_cast<Pipe>(*pipe));
    if (accept("(")) {
      Expr inner = expression();
      expect(")");
      return inner;
    }
    const std::string name = word();
    if (!accept("(")) return Expr::variable(name);
    const Expr left = expression();
    expect(",");
    const Expr right = expression();
    expect(")");
    return Expr::binary(name, left, right);
  }

  Expr expression(int context = 0) {
    Expr left = primary();
    const auto ops = scalar_ops();
    for (;;) {
      const auto op = std::find_if(ops.begin(), ops.end(), [&](const ScalarOp& row) {
        return !row.symbol.empty() && row.precedence >= context && row.symbol == peek();
      });
      if (op == ops.end()) return left;
      ++next_;
      left = Expr::binary(op->mnemonic, left, expression(op->precedence + 1));
    }
  }

  DType type() {
    const auto dtype = parse_dtype(word());
    if (!dtype) fail("a type");
    return *dtype;
  }

  // A statement may start with a buffer that is named as a keyword is.
  bool accept_keyword(std::string_view keyword) { return peek(1) != "[" && accept(keyword); }

  Buffer buffer(Space space) {
    Buffer result{word(), space, type()};
    expect("[");
    result.elements = number();
    expect("]");
    if (accept("slots")) {
      result.slots = number();
      expect("every");
      result.slot_stride = number();
      expect("by");
      result.rotates_with = word();
    }
    if (accept("at")) result.address = number();
    if (accept_keyword("in")) result.scope = accept("kernel") ? "" : word();
    result.is_single = accept_keyword("single");
    result.is_rewritten = accept_keyword("rewritten");
    result.is_exact = accept_keyword("exact");
    return result;
  }

  View view() {
    View result{word()};
    expect("[");
    result.offset = expression();
    expect(";");
    list_until("]", [&] { result.strides.push_back(number()); });
    if (accept("as")) result.dtype = type();
    return result;
  }

  TileOp tile_op() {
    TileOp tile{.destination = view()};
    expect("=");
    const std::string name = word();
    const size_t dot = name.find('.');
    const auto op = find_op(std::string_view(name).substr(0, dot));
    if (!op) fail("a tile operation");
    tile.op = *op;
    if (dot != std::string::npos) tile.mode = name.substr(dot + 1);
    expect("(");
    list_until(")", [&] {
      if (at_number()) {
        tile.literal = number();
      } else {
        tile.sources.push_back(view());
      }
    });
    expect("over");
    expect("[");
    list_until("]", [&] {
      const Expr count = expression();
      tile.extents.push_back({count, accept("of") ? number() : count.constant().value_or(0)});
    });
    return tile;
  }

  Call call() {
    const std::string result = peek(1) == "=" ? word() : "";
    if (!result.empty()) expect("=");
    if (isa::find_opcode(peek()) == nullptr) fail("an instruction");
    const std::string opcode = word();
    NamedOperands operands;
    expect("(");
    list_until(")", [&] {
      const std::string name = word();
      expect("=");
      operands.emplace_back(name, expression());
    });
    Call made = make_call(opcode, operands);
    made.result = result;
    while (accept("reads")) made.also_reads.push_back(word());
    while (accept("writes")) made.also_writes.push_back(word());
    return made;
  }

  Block braced() {
    Block block;
    expect("{");
    while (!accept("}")) block.push_back(statement());
    return block;
  }

  Stmt statement() {
    if (peek(1) == "[") return {tile_op()};
    if (accept("let")) {
      const std::string name = word();
      expect("=");
      return {Let{name, expression()}};
    }
    if (accept("set")) {
      const std::string name = word();
      expect("=");
      return {Assign{name, expression()}};
    }
    if (accept("on")) {
      const auto core = accept_one_of(kCoreNames);
      if (!core) fail("'vector' or 'cube'");
      return {On{static_cast<Core>(*core)}, braced()};
    }
    if (accept("for")) {
      const std::string variable = word();
      expect("in");
      const Expr count = expression();
      const int64_t stages = accept("stages") ? number() : 1;
      return {For{variable, count, stages, accept("counting") ? word() : ""}, braced()};
    }
    if (accept("if")) return {If{expression()}, braced()};
    if (accept("independent")) return {Independent{}, braced()};
    return {call()};
  }

  std::vector<IrToken> tokens_;
  size_t next_ = 0;
};

}  // namespace

Kernel parse(std::string_view text) { return IrParser(text).kernel(); }

}  // namespace aicsim::kernels::ir
