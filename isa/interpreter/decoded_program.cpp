#include "isa/interpreter/decoded_program.h"

#include <fmt/format.h>

#include <stdexcept>

#include "isa/element.h"

namespace aicsim::isa {

DecodedProgram::DecodedProgram(Program source) : program(std::move(source)) {
  for (const Statement& statement : program.statements) {
    check(statement);
    steps.push_back(statement.opcode->action == Action::Compute ? decode_compute(statement)
                                                                : decode_yield(statement));
  }
  steps.emplace_back();
}

void DecodedProgram::check(const Statement& statement) const {
  const auto refuse = [&](std::string_view cause) {
    throw std::invalid_argument(
        fmt::format("statement {} of kernel '{}': {}", steps.size(), program.name, cause));
  };
  const Opcode* opcode = statement.opcode;
  if (opcode == nullptr || statement.operands.size() != opcode->operands.size()) {
    refuse("it needs an opcode and all of that opcode's operands");
  }
  for (size_t i = 0; i < statement.operands.size(); ++i) {
    const OperandSpec& spec = opcode->operands[i];
    const auto [is_register, value] = statement.operands[i];
    bool legal = spec.role != OperandRole::Result && spec.accepts(value);
    if (is_register) {
      legal = spec.role != OperandRole::Pipe && spec.role != OperandRole::Label && value >= 0 &&
              value < kRegisterCount;
    } else if (spec.role == OperandRole::Label) {
      legal = static_cast<uint64_t>(value) <= program.statements.size();
    }
    if (!legal) {
      refuse(fmt::format("{} of {} cannot be {}{}", spec.name, opcode->name, is_register ? "r" : "",
                         value));
    }
  }
}

RegisterIndex DecodedProgram::allocate(int64_t number) {
  RegisterIndex& index = renumbered_[number];
  if (index == 0) index = static_cast<RegisterIndex>(register_count++);
  return index;
}

DecodedStep DecodedProgram::decode_compute(const Statement& statement) {
  const Opcode& opcode = *statement.opcode;
  DecodedStep step{.compute = opcode.compute,
                   .kind = opcode.work == ScalarWork::End      ? DecodedStep::Kind::End
                           : opcode.work == ScalarWork::Branch ? DecodedStep::Kind::Branch
                                                               : DecodedStep::Kind::Value,
                   .work = opcode.work};
  size_t source = 0;
  for (size_t i = 0; i < opcode.operands.size(); ++i) {
    const Operand& operand = statement.operands[i];
    if (opcode.operands[i].role == OperandRole::Result) {
      step.result = allocate(operand.value);
    } else if (opcode.operands[i].role == OperandRole::Label) {
      step.target = static_cast<uint32_t>(operand.value);
    } else if (operand.is_register) {
      step.sources.at(source++) = allocate(operand.value);
    } else {
      step.constants.at(source++) = static_cast<uint64_t>(operand.value);
    }
  }
  return step;
}

DecodedStep DecodedProgram::decode_yield(const Statement& statement) {
  DecodedStep step{.target = static_cast<uint32_t>(yields.size()),
                   .kind = DecodedStep::Kind::Yield};
  DecodedYield yield{.opcode = statement.opcode,
                     .has_few_operands = statement.operands.size() <= DecodedYield::kFewOperands};
  for (size_t i = 0; i < statement.operands.size(); ++i) {
    const OperandSpec& spec = statement.opcode->operands[i];
    const Operand& operand = statement.operands[i];
    yield.operands.at(i) = operand.value;
    if (spec.role == OperandRole::Result) {
      step.result = allocate(operand.value);
    } else if (operand.is_register) {
      yield.patches.push_back({spec.min, spec.max, element_mask(spec.dtype),
                               allocate(operand.value), static_cast<uint8_t>(i)});
    }
  }
  yields.push_back(std::move(yield));
  return step;
}

}  // namespace aicsim::isa
