#include "kernels/ir/expr.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace aicsim::kernels::ir {

struct Expr::Node {
  Kind kind = Kind::Variable;
  std::string name;
  const ScalarOp* op = nullptr;
  Expr left;
  Expr right;
};

namespace {

template <typename Operation>
int64_t fold_wrapping(int64_t a, int64_t b) {
  return static_cast<int64_t>(Operation{}(static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
}

template <typename Operation>
int64_t fold_signed(int64_t a, int64_t b) {
  return Operation{}(a, b);
}

constexpr int kCallPrecedence = 9;

constexpr std::array<ScalarOp, 26> kScalarOps{{
    {"mul", "*", 6, fold_wrapping<std::multiplies<>>},
    {"div", "/", 6, fold_signed<std::divides<>>},
    {"rem", "%", 6, fold_signed<std::modulus<>>},
    {"add", "+", 5, fold_wrapping<std::plus<>>},
    {"sub", "-", 5, fold_wrapping<std::minus<>>},
    {"slt", "<", 4, fold_signed<std::less<>>},
    {"sle", "<=", 4, fold_signed<std::less_equal<>>},
    {"seq", "==", 4, fold_signed<std::equal_to<>>},
    {"or", "|", 3, fold_signed<std::bit_or<>>},
    {"and", "", kCallPrecedence, fold_signed<std::bit_and<>>},
    {"xor", "", kCallPrecedence, fold_signed<std::bit_xor<>>},
    {"min", "", kCallPrecedence, [](int64_t a, int64_t b) { return std::min(a, b); }},
    {"max", "", kCallPrecedence, [](int64_t a, int64_t b) { return std::max(a, b); }},
    {"sne", "", kCallPrecedence, fold_signed<std::not_equal_to<>>},
    {"shl", "", kCallPrecedence, [](int64_t a, int64_t b) { return a << (b & 63); }},
    {"sra", "", kCallPrecedence, [](int64_t a, int64_t b) { return a >> (b & 63); }},
    {"shr", "", kCallPrecedence, nullptr},
    {"fadd", "", kCallPrecedence, nullptr},
    {"fsub", "", kCallPrecedence, nullptr},
    {"fmul", "", kCallPrecedence, nullptr},
    {"fdiv", "", kCallPrecedence, nullptr},
    {"fmin", "", kCallPrecedence, nullptr},
    {"fmax", "", kCallPrecedence, nullptr},
    {"flt", "", kCallPrecedence, nullptr},
    {"fle", "", kCallPrecedence, nullptr},
    {"feq", "", kCallPrecedence, nullptr},
}};

// The constant c if `expr` is `x MNEMONIC c`.
std::optional<int64_t> trailing_constant(const Expr& expr, std::string_view mnemonic) {
  if (expr.kind() != Expr::Kind::Binary || expr.op().mnemonic != mnemonic) return std::nullopt;
  return expr.right().constant();
}

std::optional<Expr> simplify_with_constant(const ScalarOp& op, const Expr& a, int64_t c) {
  const std::string_view name = op.mnemonic;
  if (c == 0 && (name == "add" || name == "sub" || name == "or")) return a;
  if (c == 0 && (name == "shl" || name == "sra")) return a;
  if (c == 0 && name == "and") return Expr(0);
  if (c == 1 && (name == "mul" || name == "div")) return a;
  if ((c == 0 && name == "mul") || (c == 1 && name == "rem")) return Expr(0);
  if (name == "add" || name == "mul") {
    if (const auto inner = trailing_constant(a, name)) {
      return Expr::binary(name, a.left(), op.fold(*inner, c));
    }
  }
  if (name == "div" && c > 0) {
    const auto factor = trailing_constant(a, "mul");
    if (factor && *factor % c == 0) return a.left() * (*factor / c);
  }
  return std::nullopt;
}

std::string print_within(const Expr& expr, int context) {
  if (const auto value = expr.constant()) return std::to_string(*value);
  if (expr.kind() == Expr::Kind::Variable) return expr.name();
  if (expr.kind() == Expr::Kind::Address) return "&" + expr.name();
  const ScalarOp& op = expr.op();
  if (op.symbol.empty()) {
    return fmt::format("{}({}, {})", op.mnemonic, to_string(expr.left()), to_string(expr.right()));
  }
  const std::string text = fmt::format("{} {} {}", print_within(expr.left(), op.precedence),
                                       op.symbol, print_within(expr.right(), op.precedence + 1));
  return op.precedence < context ? "(" + text + ")" : text;
}

}  // namespace

std::span<const ScalarOp> scalar_ops() { return kScalarOps; }

Expr::Expr(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

Expr Expr::variable(std::string name) { return Expr(Node{Kind::Variable, std::move(name)}); }

Expr Expr::address_of(std::string buffer) { return Expr(Node{Kind::Address, std::move(buffer)}); }

Expr Expr::binary(std::string_view mnemonic, const Expr& left, const Expr& right) {
  const auto* op = std::find_if(kScalarOps.begin(), kScalarOps.end(),
                                [&](const ScalarOp& row) { return row.mnemonic == mnemonic; });
  if (op == kScalarOps.end()) throw std::logic_error(fmt::format("no scalar op {}", mnemonic));

  const auto a = left.constant();
  const auto b = right.constant();
  const bool may_trap = (mnemonic == "div" || mnemonic == "rem") && b <= 0;
  if (a && b && op->fold != nullptr && !may_trap) return op->fold(*a, *b);
  if (a && (mnemonic == "add" || mnemonic == "mul" || mnemonic == "or" || mnemonic == "and")) {
    return binary(mnemonic, right, left);
  }
  if (b) {
    if (auto simpler = simplify_with_constant(*op, left, *b)) return *simpler;
  }
  if (mnemonic == "sub" && left == right) return 0;
  return Expr(Node{Kind::Binary, {}, op, left, right});
}

Expr::Kind Expr::kind() const { return node_ ? node_->kind : Kind::Constant; }

std::optional<int64_t> Expr::constant() const {
  return node_ ? std::nullopt : std::optional(value_);
}

const std::string& Expr::name() const { return node_->name; }
const ScalarOp& Expr::op() const { return *node_->op; }
const Expr& Expr::left() const { return node_->left; }
const Expr& Expr::right() const { return node_->right; }

Expr Expr::substitute(const std::function<Expr(const Expr&)>& replace) const {
  if (kind() == Kind::Constant) return *this;
  if (kind() != Kind::Binary) return replace(*this);
  return binary(op().mnemonic, left().substitute(replace), right().substitute(replace));
}

void Expr::for_each_buffer(const std::function<void(const std::string&)>& visit) const {
  if (kind() == Kind::Address) visit(name());
  if (kind() != Kind::Binary) return;
  left().for_each_buffer(visit);
  right().for_each_buffer(visit);
}

bool Expr::operator==(const Expr& other) const {
  if (node_ == other.node_) return value_ == other.value_;
  if (kind() != other.kind()) return false;
  if (kind() != Kind::Binary) return name() == other.name();
  return &op() == &other.op() && left() == other.left() && right() == other.right();
}

std::string to_string(const Expr& expr) { return print_within(expr, 0); }

}  // namespace aicsim::kernels::ir
