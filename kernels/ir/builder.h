#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/ir/kernel.h"

namespace aicsim::kernels::ir {

using NamedOperands = std::vector<std::pair<std::string, Expr>>;

// Operands left out take the instruction table's defaults.
Call make_call(std::string_view opcode, const NamedOperands& operands = {});

inline Expr pipe_operand(Pipe pipe) { return static_cast<int64_t>(pipe); }

// Writes statements for a kernel. Names are hints, which it makes unique.
class Builder {
 public:
  explicit Builder(Kernel& kernel);

  const Kernel& kernel() const { return kernel_; }
  // The line that the statements from here on come from.
  void set_source(const isa::SourceLine& source) { source_ = source; }

  std::string buffer(std::string_view hint, Space space, DType dtype, int64_t elements);
  // Returns a constant or a variable as it is, and an address too, so that passes see its buffer.
  Expr let(std::string_view hint, const Expr& value);
  // A variable that `assign` may change. An expression of it has its value where it is used.
  Expr variable(std::string_view hint, const Expr& initial);
  void assign(const Expr& variable, const Expr& value);
  void call(std::string_view opcode, const NamedOperands& operands = {});
  Expr call_for_value(std::string_view hint, std::string_view opcode,
                      const NamedOperands& operands = {});
  void append(decltype(Stmt::node) node, Block body = {});

  // These write no loop or test when the count or the condition settles it.
  void loop(std::string_view hint, const Extent& trips,
            const std::function<void(const Expr&)>& body, int64_t stages = 1);
  void when(const Expr& condition, const std::function<void()>& body);
  void independent(const std::function<void()>& body);

  // The statements that `body` writes.
  Block collect(const std::function<void()>& body);
  // The same in two steps: `close` returns what was written since its `open`.
  void open();
  Block close();

  std::string unique_name(std::string_view hint);

 private:
  Kernel& kernel_;
  std::set<std::string> names_;
  std::vector<Block> open_;  // innermost last
  isa::SourceLine source_;
};

}  // namespace aicsim::kernels::ir
