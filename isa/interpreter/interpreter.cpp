// Runs the scalar side of a Program.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa/assembly.h"
#include "isa/element.h"
#include "isa/instruction_source.h"
#include "isa/interpreter/decoded_program.h"
#include "isa/text/operand_text.h"

namespace aicsim::isa {
namespace {

class Interpreter final : public InstructionSource {
 public:
  Interpreter(const DecodedProgram& decoded, const BlockContext& block, uint32_t entry)
      : decoded_(decoded),
        block_(block),
        // If a taken branch were free, an endless loop would never use up its budget.
        taken_cost_(std::max(block.costs.taken_branch, 1U)),
        costs_{block.costs.alu,      block.costs.multiply, block.costs.divide,
               block.costs.floating, block.costs.alu,      block.costs.alu},
        pc_(entry),
        registers_(decoded.register_count) {}

  ScalarRun next(Instruction& out, Cycle budget) override {
    return unknown_count_ == 0 ? run<false>(out, budget) : run_tracking(out, budget);
  }

  void deliver(std::optional<uint64_t> result) override {
    if (yielded_ == nullptr || yielded_->result == 0) return;
    const DType dtype = decoded_.yields[yielded_->target].opcode->result;
    registers_[yielded_->result] = widen_element(dtype, result.value_or(0));
    if (!result || unknown_count_ != 0) mark(yielded_->result, !result);
  }

 private:
  [[gnu::noinline]] ScalarRun run_tracking(Instruction& out, Cycle budget) {
    return run<true>(out, budget);
  }

  // `kTracks` follows unknown values. Only `deliver` brings one in, so a run that starts without
  // any needs no checks.
  template <bool kTracks>
  ScalarRun run(Instruction& out, Cycle budget) {
    using enum DecodedStep::Kind;
    const DecodedStep* const steps = decoded_.steps.data();
    uint64_t* const registers = registers_.data();
    const DecodedStep* step = steps + pc_;
    const uint32_t first_pc = pc_;
    uint64_t instructions = 0;
    Cycle cycles = 0;
    const auto stop = [&](ScalarRun::Stop why, const DecodedStep* resume) {
      pc_ = static_cast<uint32_t>(resume - steps);
      return ScalarRun{why, first_pc, instructions, cycles};
    };

    try {
      while (step->kind <= Branch) {
        if (!kTracks || !skip_if_unknown(*step)) {
          const uint64_t value =
              step->compute(registers[step->sources[0]] + step->constants[0],
                            registers[step->sources[1]] + step->constants[1],
                            registers[step->sources[2]] + step->constants[2], block_);
          if (step->kind == Value) {
            registers[step->result] = value;
          } else if (value != 0) {
            ++instructions;
            cycles += taken_cost_;
            step = steps + step->target;
            // Only a loop can overspend by much, so only a taken branch looks at the budget.
            if (cycles >= budget) return stop(ScalarRun::Stop::OutOfBudget, step);
            continue;
          }
        }
        ++instructions;
        cycles += costs_[static_cast<size_t>(step->work)];
        ++step;
      }
      if (step->kind == Yield) {
        resolve<kTracks>(*step, out);
        return stop(ScalarRun::Stop::Yielded, step + 1);
      }
    } catch (const Fault&) {
      out.pc = pc_of(*step);
      out.opcode = statement_of(*step).opcode;
      show_operands(statement_of(*step), out);
      throw;
    }
    if (step->kind == End) {
      ++instructions;
      cycles += block_.costs.alu;
    }
    return stop(ScalarRun::Stop::Finished, &decoded_.steps.back());
  }

  template <bool kTracks>
  void resolve(const DecodedStep& step, Instruction& out) {
    const DecodedYield& yield = decoded_.yields[step.target];
    out.opcode = yield.opcode;
    out.pc = pc_of(step);
    out.has_unknown_data = false;
    if (yield.has_few_operands) {
      std::memcpy(out.operands.data(), yield.operands.data(),
                  DecodedYield::kFewOperands * sizeof(int64_t));
    } else {
      out.operands = yield.operands;
    }
    for (const RegisterPatch& patch : yield.patches) {
      const auto value = static_cast<int64_t>(registers_[patch.source] & patch.kept_bits);
      if (kTracks && unknown_[patch.source] != 0) {
        require_data(step, patch.operand);
        out.has_unknown_data = true;
      }
      if (value < patch.min || value > patch.max) throw_out_of_range(step, patch.operand, value);
      out.operands[patch.operand] = value;
    }
    yielded_ = &step;
  }

  // Passes unknown sources on to the result. Returns whether there were any.
  bool skip_if_unknown(const DecodedStep& step) {
    const auto is_unknown = [&](size_t source) { return unknown_[step.sources[source]] != 0; };
    const bool any = is_unknown(0) || is_unknown(1) || is_unknown(2);
    if (any) {
      // A stand-in of 1 faults only where any value would: on a known divisor of 0.
      std::array<uint64_t, DecodedStep::kSources> values{1, 1, 1};
      for (size_t i = 0; i < values.size(); ++i) {
        if (is_unknown(i)) {
          require_data(step, i + (step.result != 0 ? 1 : 0));
        } else {
          values[i] = registers_[step.sources[i]] + step.constants[i];
        }
      }
      step.compute(values[0], values[1], values[2], block_);
    }
    if (step.result != 0) mark(step.result, any);
    return any;
  }

  void mark(RegisterIndex index, bool unknown) {
    if (unknown_.empty()) unknown_.resize(registers_.size());
    unknown_count_ += (unknown ? 1 : 0) - unknown_[index];
    unknown_[index] = unknown ? 1 : 0;
  }

  void require_data(const DecodedStep& step, size_t operand) const {
    const Statement& statement = statement_of(step);
    const OperandSpec& spec = statement.opcode->operands[operand];
    if (spec.is_data) return;
    throw Fault(
        Fault::Kind::NeedsValues,
        fmt::format("operand {} (r{}) depends on data that a timing-only run does not compute",
                    spec.name, statement.operands[operand].value));
  }

  [[noreturn]] void throw_out_of_range(const DecodedStep& step, size_t operand,
                                       int64_t value) const {
    const Statement& statement = statement_of(step);
    const OperandSpec& spec = statement.opcode->operands[operand];
    throw Fault(Fault::Kind::Illegal,
                fmt::format("{} is {} (from r{}), but must be {}", spec.name, value,
                            statement.operands[operand].value, range_text(spec)));
  }

  // So that a message can print the culprit.
  void show_operands(const Statement& statement, Instruction& out) const {
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      const auto [is_register, value] = statement.operands[i];
      const bool is_source =
          is_register && statement.opcode->operands[i].role != OperandRole::Result;
      out.operands[i] =
          is_source ? static_cast<int64_t>(registers_[decoded_.index_of_register(value)]) : value;
    }
  }

  uint32_t pc_of(const DecodedStep& step) const {
    return static_cast<uint32_t>(&step - decoded_.steps.data());
  }
  const Statement& statement_of(const DecodedStep& step) const {
    return decoded_.program.statements[pc_of(step)];
  }

  const DecodedProgram& decoded_;
  BlockContext block_;
  uint32_t taken_cost_;
  std::array<uint32_t, 6> costs_;  // by ScalarWork
  uint32_t pc_;
  int unknown_count_ = 0;
  const DecodedStep* yielded_ = nullptr;
  std::vector<uint64_t> registers_;
  std::vector<uint8_t> unknown_;  // by register; empty until one is
};

class InterpretedKernel final : public Kernel {
 public:
  explicit InterpretedKernel(Program program, std::string partner_kind = {},
                             uint32_t partner_entry = 0)
      : decoded_(std::move(program)),
        partner_kind_(std::move(partner_kind)),
        partner_entry_(partner_entry) {}

  const std::string& name() const override { return decoded_.program.name; }
  const std::string& core_kind() const override { return decoded_.program.core; }
  std::string_view partner_kind() const override { return partner_kind_; }
  bool is_padded() const override { return decoded_.program.is_padded; }
  std::unique_ptr<InstructionSource> start(const BlockContext& block) const override {
    return std::make_unique<Interpreter>(decoded_, block, block.is_partner ? partner_entry_ : 0);
  }
  SourceLine source_of(uint32_t pc) const override {
    const std::vector<Statement>& statements = decoded_.program.statements;
    return pc < statements.size() ? statements[pc].source : SourceLine{};
  }
  std::string text_of(uint32_t pc) const override {
    const std::vector<Statement>& statements = decoded_.program.statements;
    return pc < statements.size() ? to_string(statements[pc]) : "end";
  }

 private:
  DecodedProgram decoded_;
  std::string partner_kind_;
  uint32_t partner_entry_;
};

}  // namespace

std::unique_ptr<Kernel> interpret(Program program, std::optional<Program> partner) {
  if (!partner) return std::make_unique<InterpretedKernel>(std::move(program));
  program.statements.push_back({find_opcode("end")});
  const auto entry = static_cast<uint32_t>(program.statements.size());
  for (Statement& statement : partner->statements) {
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      if (statement.opcode->operands.at(i).role == OperandRole::Label) {
        statement.operands[i].value += entry;
      }
    }
    program.statements.push_back(std::move(statement));
  }
  return std::make_unique<InterpretedKernel>(std::move(program), partner->core, entry);
}

}  // namespace aicsim::isa
