#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "isa/assembly.h"
#include "isa/text/lexer.h"
#include "isa/text/operand_text.h"

namespace aicsim::isa {
namespace {

// Operands go by position as far as the first that has a default, and by name from there on.
template <class OperandAt>
std::string instruction_text(const Opcode& opcode, OperandAt operand_at) {
  std::string text = opcode.name;
  std::string_view separator = " ";
  bool by_name = false;
  for (size_t i = 0; i < opcode.operands.size(); ++i) {
    const OperandSpec& spec = opcode.operands[i];
    const Operand operand = operand_at(i);
    by_name = by_name || spec.fallback.has_value();
    if (!operand.is_register && spec.fallback == operand.value) continue;
    text += separator;
    separator = ", ";
    if (by_name) text.append(spec.name) += '=';
    text +=
        operand.is_register ? fmt::format("r{}", operand.value) : operand_text(spec, operand.value);
  }
  return text;
}

std::set<int64_t> branch_targets(const Program& program) {
  std::set<int64_t> targets;
  for (const Statement& statement : program.statements) {
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      if (statement.opcode->operands[i].role == OperandRole::Label) {
        targets.insert(statement.operands[i].value);
      }
    }
  }
  return targets;
}

}  // namespace

std::string to_string(const Instruction& instruction) {
  return instruction_text(*instruction.opcode, [&](size_t i) {
    return Operand{false, instruction.operands[i]};
  });
}

std::string to_string(const Statement& statement) {
  return instruction_text(*statement.opcode, [&](size_t i) { return statement.operands[i]; });
}

std::string disassemble(const Program& program) {
  constexpr int kCommentColumn = 72;
  const std::set<int64_t> targets = branch_targets(program);
  std::string text = fmt::format(".kernel {}\n.core {}\n", quoted_if_needed(program.name),
                                 quoted_if_needed(program.core));
  if (program.is_padded) text += ".padded\n";
  SourceLine shown;
  int64_t pc = 0;
  for (const Statement& statement : program.statements) {
    if (targets.contains(pc)) text += fmt::format("L{}:\n", pc);
    std::string line = "    " + to_string(statement);
    if (statement.source != shown && !statement.source.file.empty()) {
      line = fmt::format("{:{}}  # {}:{}", line, kCommentColumn - 2, escaped(statement.source.file),
                         statement.source.line);
    }
    shown = statement.source;
    text += line + '\n';
    ++pc;
  }
  if (targets.contains(pc)) text += fmt::format("L{}:\n", pc);
  return text;
}

}  // namespace aicsim::isa
