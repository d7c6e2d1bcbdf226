#include "kernels/passes/registers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "isa/support/input_error.h"

namespace aicsim::kernels::passes {
namespace {

struct RegisterLife {
  int64_t first = 0;
  int64_t last = 0;
  int64_t assigned = -1;
};

std::map<int64_t, RegisterLife> find_register_lives(const std::vector<isa::Statement>& statements) {
  std::map<int64_t, RegisterLife> lives;
  for (int64_t pc = 0; pc < std::ssize(statements); ++pc) {
    const isa::Statement& statement = statements[static_cast<size_t>(pc)];
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      const isa::Operand& operand = statement.operands[i];
      if (operand.is_register) {
        lives.try_emplace(operand.value, RegisterLife{pc, pc}).first->second.last = pc;
      } else if (statement.opcode->operands[i].role == isa::OperandRole::Label) {
        // A value from before a loop that the loop reads is needed until its last iteration.
        for (auto& [number, life] : lives) {
          if (life.first < operand.value && life.last >= operand.value) life.last = pc;
        }
      }
    }
  }
  return lives;
}

}  // namespace

void assign_registers(std::vector<isa::Statement>& statements) {
  std::map<int64_t, RegisterLife> lives = find_register_lives(statements);
  std::array<int64_t, isa::kRegisterCount> last_read{};
  for (isa::Statement& statement : statements) {
    for (isa::Operand& operand : statement.operands) {
      if (!operand.is_register) continue;
      RegisterLife& life = lives.at(operand.value);
      if (life.assigned < 0) {
        auto* const free = std::find_if(last_read.begin(), last_read.end(),
                                        [&](int64_t end) { return end <= life.first; });
        if (free == last_read.end()) {
          throw InputError({statement.source.file, statement.source.line},
                           fmt::format("the kernel needs more than {} scalar registers; split it",
                                       isa::kRegisterCount));
        }
        *free = std::max(life.last, life.first + 1);
        life.assigned = free - last_read.begin();
      }
      operand.value = life.assigned;
    }
  }
}

}  // namespace aicsim::kernels::passes
