// Scalar expressions: what the scalar unit computes for addresses, counts and conditions.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace aicsim::kernels::ir {

// An operation on two registers.
struct ScalarOp {
  std::string_view mnemonic;
  std::string_view symbol;  // empty if it is written as a call
  int precedence;
  int64_t (*fold)(int64_t, int64_t);  // null if only the simulated unit may evaluate it
};

std::span<const ScalarOp> scalar_ops();

// Immutable and free of side effects. Constants fold as it is built.
class Expr {
 public:
  enum class Kind : uint8_t { Constant, Variable, Address, Binary };

  Expr(int64_t value = 0) : value_(value) {}  // NOLINT(google-explicit-constructor)
  static Expr variable(std::string name);
  static Expr address_of(std::string buffer);
  static Expr binary(std::string_view mnemonic, const Expr& left, const Expr& right);

  Kind kind() const;
  std::optional<int64_t> constant() const;
  const std::string& name() const;  // of a variable or a buffer
  const ScalarOp& op() const;
  const Expr& left() const;
  const Expr& right() const;

  // Rebuilds the expression with each variable and address put through `replace`.
  Expr substitute(const std::function<Expr(const Expr&)>& replace) const;
  void for_each_buffer(const std::function<void(const std::string&)>& visit) const;

  bool operator==(const Expr& other) const;

 private:
  struct Node;
  explicit Expr(Node node);

  std::shared_ptr<const Node> node_;  // null for a constant
  int64_t value_ = 0;
};

inline Expr operator+(const Expr& a, const Expr& b) { return Expr::binary("add", a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return Expr::binary("sub", a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return Expr::binary("mul", a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return Expr::binary("div", a, b); }
inline Expr operator%(const Expr& a, const Expr& b) { return Expr::binary("rem", a, b); }
inline Expr operator|(const Expr& a, const Expr& b) { return Expr::binary("or", a, b); }
inline Expr operator&(const Expr& a, const Expr& b) { return Expr::binary("and", a, b); }
inline Expr operator<<(const Expr& a, const Expr& b) { return Expr::binary("shl", a, b); }
inline Expr operator>>(const Expr& a, const Expr& b) { return Expr::binary("sra", a, b); }
inline Expr smaller(const Expr& a, const Expr& b) { return Expr::binary("min", a, b); }
inline Expr larger(const Expr& a, const Expr& b) { return Expr::binary("max", a, b); }
inline Expr is_less(const Expr& a, const Expr& b) { return Expr::binary("slt", a, b); }
inline Expr is_at_most(const Expr& a, const Expr& b) { return Expr::binary("sle", a, b); }
inline Expr is_equal(const Expr& a, const Expr& b) { return Expr::binary("seq", a, b); }
inline Expr is_unequal(const Expr& a, const Expr& b) { return Expr::binary("sne", a, b); }
inline Expr divide_up(const Expr& a, int64_t b) { return (a + (b - 1)) / b; }

std::string to_string(const Expr& expr);

}  // namespace aicsim::kernels::ir
