// A Program decoded once for all its blocks, into steps that need no look-up to run.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "isa/program.h"

namespace aicsim::isa {

// Registers are renumbered from 1, so that a block allocates only those that the program names.
// Register 0 stays zero, which lets every source be a register plus a constant, with no branch.
using RegisterIndex = uint16_t;

struct DecodedStep {
  enum class Kind : uint8_t { Value, Branch, Yield, End, PastEnd };
  static constexpr size_t kSources = 3;

  ComputeFunction compute = nullptr;
  std::array<uint64_t, kSources> constants{};
  std::array<RegisterIndex, kSources> sources{};
  RegisterIndex result = 0;
  uint32_t target = 0;  // a branch's step, or a Yield's index in DecodedProgram::yields
  Kind kind = Kind::PastEnd;
  ScalarWork work = ScalarWork::Alu;
};

// An operand that is filled in from a register.
struct RegisterPatch {
  int64_t min;
  int64_t max;
  uint64_t kept_bits;
  RegisterIndex source;
  uint8_t operand;
};

struct DecodedYield {
  // As many as a flag has. Copying no more keeps to one line of the host's cache.
  static constexpr size_t kFewOperands = 3;

  const Opcode* opcode;
  bool has_few_operands;
  std::array<int64_t, kMaxOperands> operands{};
  std::vector<RegisterPatch> patches;
};

class DecodedProgram {
 public:
  // Throws std::invalid_argument.
  explicit DecodedProgram(Program source);

  RegisterIndex index_of_register(int64_t number) const { return renumbered_[number]; }

  Program program;
  std::vector<DecodedStep> steps;  // one for each statement, and then a PastEnd
  std::vector<DecodedYield> yields;
  size_t register_count = 1;

 private:
  void check(const Statement& statement) const;
  RegisterIndex allocate(int64_t number);
  DecodedStep decode_compute(const Statement& statement);
  DecodedStep decode_yield(const Statement& statement);

  std::array<RegisterIndex, kRegisterCount> renumbered_{};
};

}  // namespace aicsim::isa
