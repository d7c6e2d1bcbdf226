// Each subexpression is computed once, in the outermost loop where its variables are known.
#include <algorithm>
#include <map>
#include <stdexcept>

#include "kernels/passes/passes.h"
#include "kernels/passes/registers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;
using isa::Operand;

Operand immediate_operand(int64_t value) { return {false, value}; }

class Emitter {
 public:
  explicit Emitter(const ir::Kernel& kernel) : kernel_(kernel), scopes_(1) {}

  std::vector<isa::Statement> emit_kernel() {
    int64_t argument = 0;
    if (!kernel_.body.empty()) source_ = kernel_.body.front().source;
    for (const ir::Buffer& buffer : kernel_.buffers) {
      if (buffer.space != Space::GM) continue;
      const Operand address = new_register();
      emit("get_arg", {address, immediate_operand(argument++)});
      values_["&" + buffer.name] = {address, 0};
    }
    emit_block(kernel_.body);
    emit("end", {});

    std::vector<isa::Statement>& code = scopes_.front();
    for (size_t pc = 0; pc < code.size(); ++pc) {
      for (size_t i = 0; i < code[pc].operands.size(); ++i) {
        if (code[pc].opcode->operands[i].role != isa::OperandRole::Label) continue;
        code[pc].operands[i].value += static_cast<int64_t>(pc);
      }
    }
    assign_registers(code);
    return std::move(code);
  }

 private:
  struct Computed {
    Operand operand;
    size_t scope = 0;
  };

  Operand new_register() { return {true, registers_++}; }
  size_t innermost_scope() const { return scopes_.size() - 1; }

  // A label is relative to its statement until the program is whole.
  void emit(std::string_view opcode, std::vector<Operand> operands) {
    scopes_.back().push_back({isa::find_opcode(opcode), std::move(operands), source_});
  }

  Computed compute(const Expr& expr) {
    if (const auto value = expr.constant()) return {immediate_operand(*value), 0};
    if (expr.kind() != Expr::Kind::Binary) {
      const auto known = values_.find(to_string(expr));
      if (known == values_.end()) throw std::logic_error("the IR never defines " + to_string(expr));
      return known->second;
    }
    const Computed a = compute(expr.left());
    const Computed b = compute(expr.right());
    const auto [entry, is_new] =
        results_.try_emplace(std::tuple(expr.op().mnemonic, a.operand.is_register, a.operand.value,
                                        b.operand.is_register, b.operand.value));
    if (is_new) {
      entry->second = {new_register(), std::max(a.scope, b.scope)};
      scopes_[entry->second.scope].push_back({isa::find_opcode(expr.op().mnemonic),
                                              {entry->second.operand, a.operand, b.operand},
                                              source_});
    }
    return entry->second;
  }

  Computed compute_placed(const Expr& expr) {
    return compute(expr.substitute([&](const Expr& leaf) {
      if (leaf.kind() != Expr::Kind::Address) return leaf;
      const auto address = kernel_.buffer(leaf.name()).address;
      return address ? Expr(*address) : leaf;
    }));
  }

  Operand operand_of(const Expr& expr) { return compute_placed(expr).operand; }

  std::vector<isa::Statement> emit_nested(const ir::Stmt& stmt) {
    scopes_.emplace_back();
    emit_block(stmt.body);
    std::vector<isa::Statement> code = std::move(scopes_.back());
    scopes_.pop_back();
    source_ = stmt.source;
    return code;
  }

  void append(const std::vector<isa::Statement>& code) {
    scopes_.back().insert(scopes_.back().end(), code.begin(), code.end());
  }

  void emit_loop(const ir::Stmt& stmt, const ir::For& loop) {
    const Operand count = operand_of(loop.count);
    const Operand index = new_register();
    values_[loop.variable] = {index, scopes_.size()};
    const std::vector<isa::Statement> body = emit_nested(stmt);
    emit("mov", {index, immediate_operand(0)});
    if (loop.count.constant() <= 0) {
      emit("bge", {index, count, immediate_operand(std::ssize(body) + 3)});
    }
    append(body);
    emit("add", {index, index, immediate_operand(1)});
    emit("blt", {index, count, immediate_operand(-std::ssize(body) - 1)});
  }

  void emit_branch(const ir::Stmt& stmt, const Expr& condition) {
    const std::vector<isa::Statement> body = emit_nested(stmt);
    const Operand past_body = immediate_operand(std::ssize(body) + 1);
    const std::string_view test =
        condition.kind() == Expr::Kind::Binary ? condition.op().mnemonic : "";
    if (test == "slt" || test == "seq") {
      emit(test == "slt" ? "bge" : "bne",
           {operand_of(condition.left()), operand_of(condition.right()), past_body});
    } else if (test == "sle") {
      emit("blt", {operand_of(condition.right()), operand_of(condition.left()), past_body});
    } else {
      emit("beq", {operand_of(condition), immediate_operand(0), past_body});
    }
    append(body);
  }

  void emit_call(const ir::Call& call) {
    std::vector<Operand> operands;
    for (const Expr& operand : call.operands) operands.push_back(operand_of(operand));
    if (!call.result.empty()) {
      operands.front() = new_register();
      values_[call.result] = {operands.front(), innermost_scope()};
    }
    emit(call.opcode->name, std::move(operands));
  }

  void emit_block(const ir::Block& block) {
    for (const ir::Stmt& stmt : block) {
      source_ = stmt.source;
      if (const auto* let = stmt.as<ir::Let>()) {
        values_[let->name] = compute_placed(let->value);
      } else if (const auto* loop = stmt.as<ir::For>()) {
        emit_loop(stmt, *loop);
      } else if (const auto* branch = stmt.as<ir::If>()) {
        emit_branch(stmt, branch->condition);
      } else if (const auto* call = stmt.as<ir::Call>()) {
        emit_call(*call);
      } else if (stmt.as<ir::Independent>() != nullptr) {
        emit_block(stmt.body);
      } else {
        throw std::logic_error("a tile operation was never mapped to instructions");
      }
    }
  }

  const ir::Kernel& kernel_;
  std::vector<std::vector<isa::Statement>> scopes_;  // the code so far of each enclosing block
  std::map<std::string, Computed> values_;
  std::map<std::tuple<std::string_view, bool, int64_t, bool, int64_t>, Computed> results_;
  int64_t registers_ = 0;
  isa::SourceLine source_;
};

}  // namespace

isa::Program emit_program(const ir::Kernel& kernel, const configs::CoreKind& core) {
  return {kernel.name, core.name, Emitter(kernel).emit_kernel()};
}

}  // namespace aicsim::kernels::passes
