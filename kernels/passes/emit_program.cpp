// Each subexpression is computed once, in the outermost loop where its variables are known.
#include <algorithm>
#include <bit>
#include <map>
#include <stdexcept>
#include <utility>

#include "kernels/passes/passes.h"
#include "kernels/passes/registers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;
using isa::Operand;

Operand immediate_operand(int64_t value) { return {false, value}; }

// A few turns of one instruction are no longer written out than as a loop with its addresses.
bool is_worth_unrolling(const ir::Stmt& stmt, const ir::For& loop) {
  constexpr int64_t kMostTurns = 4;
  const int64_t turns = loop.count.constant().value_or(0);
  if (turns < 1 || turns > kMostTurns || !loop.counter.empty() || stmt.body.size() != 1)
    return false;
  const auto* call = stmt.body.front().as<ir::Call>();
  return call != nullptr && call->result.empty();
}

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
    ir::walk(kernel_.body, [&](const ir::Stmt& stmt) {
      const auto* loop = stmt.as<ir::For>();
      if (loop != nullptr && !loop->counter.empty()) emit_assignment({loop->counter, 0});
    });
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
    bool is_natural = false;  // known not to be negative
    bool changes = false;     // a variable's own register
  };

  Operand new_register() { return {true, registers_++}; }
  size_t innermost_scope() const { return scopes_.size() - 1; }

  // A label is relative to its statement until the program is whole.
  void emit(std::string_view opcode, std::vector<Operand> operands) {
    scopes_.back().push_back({isa::find_opcode(opcode), std::move(operands), source_});
  }

  Computed look_up(const Expr& leaf) const {
    const auto known = values_.find(to_string(leaf));
    if (known == values_.end()) {
      throw InputError({source_.file, source_.line},
                       "'" + leaf.name() +
                           (leaf.kind() == Expr::Kind::Address
                                ? "' has no address, as no instruction reads or writes it"
                                : "' is used outside the block that defines it"));
    }
    Computed value = known->second;
    if (value.changes) value.scope = innermost_scope();
    return value;
  }

  static Computed known(int64_t value) { return {immediate_operand(value), 0, value >= 0}; }

  Computed compute(const Expr& expr) {
    if (const auto value = expr.constant()) return known(*value);
    if (expr.kind() != Expr::Kind::Binary) return look_up(expr);
    const Computed a = compute(expr.left());
    const Computed b = compute(expr.right());
    const std::string_view op = expr.op().mnemonic;
    const auto divisor = static_cast<uint64_t>(expr.right().constant().value_or(0));
    if (a.is_natural && b.is_natural && std::has_single_bit(divisor)) {
      if (op == "rem") return combine("and", a, known(b.operand.value - 1));
      if (op == "div") return combine("sra", a, known(std::countr_zero(divisor)));
    }
    return combine(op, a, b);
  }

  static bool gives_natural(std::string_view op, const Computed& a, const Computed& b) {
    if (op == "slt" || op == "sle" || op == "seq" || op == "sne") return true;
    if (op == "max" || op == "and") return a.is_natural || b.is_natural;
    return a.is_natural && b.is_natural &&
           (op == "add" || op == "mul" || op == "div" || op == "rem" || op == "min" || op == "sra");
  }

  Computed combine(std::string_view op, const Computed& a, const Computed& b) {
    const std::tuple key(op, a.operand.is_register, a.operand.value, b.operand.is_register,
                         b.operand.value);
    const bool changes = a.changes || b.changes;
    if (const auto found = results_.find(key); found != results_.end()) return found->second;
    // The test around a division may be what keeps its divisor from 0.
    const bool may_fault =
        (op == "div" || op == "rem") && (b.operand.is_register || b.operand.value == 0);
    const Computed result{new_register(),
                          may_fault ? innermost_scope() : std::max(a.scope, b.scope),
                          gives_natural(op, a, b)};
    scopes_[result.scope].push_back(
        {isa::find_opcode(op), {result.operand, a.operand, b.operand}, source_});
    if (!changes) results_[key] = result;
    return result;
  }

  Computed compute_placed(const Expr& expr) {
    return compute(expr.substitute([&](const Expr& leaf) {
      if (leaf.kind() != Expr::Kind::Address) {
        const auto index = unrolled_.find(leaf.name());
        return index != unrolled_.end() ? Expr(index->second) : leaf;
      }
      const auto address = kernel_.buffer(leaf.name()).address;
      return address ? Expr(*address) : leaf;
    }));
  }

  Operand operand_of(const Expr& expr) { return compute_placed(expr).operand; }

  // The expression's value here, whatever is assigned later.
  Computed snapshot(const Expr& expr) {
    const Computed value = compute_placed(expr);
    if (!value.changes) return value;
    const Computed copy{new_register(), innermost_scope()};
    emit("mov", {copy.operand, value.operand});
    return copy;
  }

  void emit_assignment(const ir::Assign& assignment) {
    const Operand value = operand_of(assignment.value);
    const auto [entry, is_new] = values_.try_emplace(assignment.name);
    if (is_new) entry->second = {new_register(), innermost_scope(), false, true};
    emit("mov", {entry->second.operand, value});
  }

  std::vector<isa::Statement> emit_nested(const ir::Stmt& stmt) {
    scopes_.emplace_back();
    emit_block(stmt.body);
    std::vector<isa::Statement> code = std::move(scopes_.back());
    scopes_.pop_back();
    const auto has_ended = [&](const auto& entry) { return entry.second.scope >= scopes_.size(); };
    std::erase_if(values_, has_ended);
    std::erase_if(results_, has_ended);
    source_ = stmt.source;
    return code;
  }

  void append(const std::vector<isa::Statement>& code) {
    scopes_.back().insert(scopes_.back().end(), code.begin(), code.end());
  }

  void emit_unrolled(const ir::Stmt& stmt, const ir::For& loop) {
    for (int64_t index = 0; index < loop.count.constant(); ++index) {
      unrolled_[loop.variable] = index;
      emit_block(stmt.body);
    }
    unrolled_.erase(loop.variable);
  }

  void emit_loop(const ir::Stmt& stmt, const ir::For& loop) {
    // The checkers tell an instruction that overwrites its own result from two that race.
    if (is_independent_ && is_worth_unrolling(stmt, loop)) return emit_unrolled(stmt, loop);
    const Operand count = snapshot(loop.count).operand;
    const Operand index = new_register();
    values_[loop.variable] = {index, scopes_.size(), true};
    Operand counter;
    if (!loop.counter.empty()) {
      counter = values_.at(loop.counter).operand;
      values_[loop.counter] = {counter, scopes_.size(), true};
    }
    std::vector<isa::Statement> body = emit_nested(stmt);
    if (!loop.counter.empty()) {
      values_[loop.counter] = {counter, 0, true, true};
      body.push_back({isa::find_opcode("add"), {counter, counter, immediate_operand(1)}, source_});
    }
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
      values_[call.result] = {operands.front(), innermost_scope(),
                              call.opcode->name.starts_with("get_block_") ||
                                  call.opcode->name.starts_with("get_subblock")};
    }
    emit(call.opcode->name, std::move(operands));
  }

  void emit_block(const ir::Block& block) {
    for (const ir::Stmt& stmt : block) {
      source_ = stmt.source;
      if (const auto* let = stmt.as<ir::Let>()) {
        values_[let->name] = snapshot(let->value);
      } else if (const auto* assignment = stmt.as<ir::Assign>()) {
        emit_assignment(*assignment);
      } else if (const auto* loop = stmt.as<ir::For>()) {
        emit_loop(stmt, *loop);
      } else if (const auto* branch = stmt.as<ir::If>()) {
        emit_branch(stmt, branch->condition);
      } else if (const auto* call = stmt.as<ir::Call>()) {
        emit_call(*call);
      } else if (stmt.as<ir::Independent>() != nullptr) {
        const bool was_independent = std::exchange(is_independent_, true);
        emit_block(stmt.body);
        is_independent_ = was_independent;
      } else {
        throw std::logic_error("a tile operation was never mapped to instructions");
      }
    }
  }

  const ir::Kernel& kernel_;
  std::vector<std::vector<isa::Statement>> scopes_;  // the code so far of each enclosing block
  std::map<std::string, Computed> values_;
  std::map<std::string, int64_t> unrolled_;  // the turn that such a loop's variable is at
  std::map<std::tuple<std::string_view, bool, int64_t, bool, int64_t>, Computed> results_;
  bool is_independent_ = false;
  int64_t registers_ = 0;
  isa::SourceLine source_;
};

}  // namespace

isa::Program emit_program(const ir::Kernel& kernel, const configs::CoreKind& core) {
  return {kernel.name, core.name, Emitter(kernel).emit_kernel()};
}

}  // namespace aicsim::kernels::passes
