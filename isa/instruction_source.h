#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "isa/instruction.h"
#include "isa/program.h"

namespace aicsim::isa {

// Cycles of the instructions that a source runs itself.
struct ScalarCosts {
  uint32_t alu = 1;
  uint32_t multiply = 1;
  uint32_t divide = 1;
  uint32_t floating = 1;
  uint32_t taken_branch = 1;
};

struct BlockContext {
  uint32_t index = 0;
  uint32_t count = 1;
  std::span<const uint64_t> arguments;
  ScalarCosts costs;
  uint32_t subblock = 0;  // which of the cores that share the block, in a mixed launch
  uint32_t subblocks = 1;
  bool is_partner = false;  // it runs the part of a mixed kernel that is for `partner_kind()`
};

// What a source did in one call.
struct ScalarRun {
  enum class Stop : uint8_t { Yielded, OutOfBudget, Finished };
  Stop stop = Stop::Finished;
  uint32_t first_pc = 0;
  uint64_t instructions = 0;  // neither counts the instruction that was yielded
  Cycle cycles = 0;
};

// One block's stream of instructions. A core cannot tell an interpreter from native code.
class InstructionSource {
 public:
  virtual ~InstructionSource() = default;

  // Runs Action::Compute instructions until it comes to another, which it resolves into `out` with
  // its operands in range; or until it has spent about `budget` cycles. Throws Fault, having set
  // `out.opcode` and `out.pc` to the culprit.
  virtual ScalarRun next(Instruction& out, Cycle budget) = 0;

  // The result of the instruction just yielded, if it has one; nullopt if a timing-only run does
  // not know it. A Load's is zero-extended, and the source widens it by the opcode's type.
  virtual void deliver(std::optional<uint64_t> result) = 0;
};

// What a launch runs: a source for each block, and names for its program counters.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual const std::string& name() const = 0;
  virtual const std::string& core_kind() const = 0;
  // The kind of core that shares each block with that one; empty unless the kernel is mixed.
  virtual std::string_view partner_kind() const { return {}; }
  // Whether it may store a last block that ends past its tensor.
  virtual bool is_padded() const { return false; }
  // Whether it was written for an allocator that pads every tensor, and may touch that padding.
  virtual bool counts_on_padding() const { return is_padded(); }
  // Whether, in a mixed launch, a block takes only one of its group's partner cores.
  virtual bool has_single_partner() const { return false; }
  // Whether it reuses a flag as soon as it has dispatched the wait, as Ascend C's queues do. Its
  // sets then line up behind one another, and it reports a set with no wait between itself.
  virtual bool lines_up_sets() const { return false; }
  // Whether the author did not write this flag or barrier, and so cannot remove it.
  virtual bool is_implied(uint32_t /*pc*/) const { return false; }
  // The terms in which advice is given.
  enum class Language : uint8_t { Assembly, AscendC };
  virtual Language language() const { return Language::Assembly; }
  // The kernel and the block's arguments must outlive the source.
  virtual std::unique_ptr<InstructionSource> start(const BlockContext& block) const = 0;
  virtual SourceLine source_of(uint32_t pc) const = 0;
  // The instruction as written, with its registers.
  virtual std::string text_of(uint32_t pc) const = 0;
};

// A kernel that interprets `program`. Throws std::invalid_argument for a statement that the
// assembler would have refused. With a partner it is a mixed kernel, in which the partner's program
// counters follow those of `program`.
std::unique_ptr<Kernel> interpret(Program program, std::optional<Program> partner = {});

}  // namespace aicsim::isa
