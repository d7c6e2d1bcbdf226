// Footprints against what execution really does, for every vector instruction.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/isa/random_instruction.h"

namespace aicsim::isa {
namespace {

using ByteSet = std::vector<uint8_t>;

ByteSet bytes_covered(const Footprint& footprint, AccessKind kind) {
  ByteSet covered(kRandomUbBytes);
  for (const Access& access : footprint) {
    for (uint64_t run = 0; access.kind == kind && run < uint64_t{access.repeats} * access.runs;
         ++run) {
      const uint64_t start =
          run / access.runs * access.repeat_stride + run % access.runs * access.run_stride;
      const uint64_t end = std::min(start + access.run_bytes, access.extent);
      if (start < end) std::fill_n(&covered[access.base + start], end - start, 1);
    }
  }
  return covered;
}

// Those whose footprint is only what can be known beforehand.
bool follows_data(const Instruction& in) {
  const auto is = [&](std::string_view operand, int64_t value) {
    const std::optional<size_t> index = in.opcode->find_operand(operand);
    return index && in.operands[*index] == value;
  };
  return in.opcode->family.starts_with("vgather") || is("pattern", 0) || is("mode", 2) ||
         is("stop_when_exhausted", 1);
}

// Runs on two memories that agree only where the footprint reads.
void check_against_execution(const RandomInstruction& trial, const std::vector<std::byte>& first) {
  const ExecuteFunction execute = trial.instruction.opcode->execute_plain;
  const ByteSet read = bytes_covered(trial.footprint, AccessKind::Read);
  const ByteSet may_write = bytes_covered(trial.footprint, AccessKind::Write);
  std::vector<std::byte> second = first;
  for (size_t at = 0; at < second.size(); ++at) {
    if (read[at] == 0) second[at] = ~second[at];
  }
  const Outcome a = outcome_of(trial, execute, first, true);
  const Outcome b = outcome_of(trial, execute, second, true);
  ASSERT_FALSE(a.faulted);
  ASSERT_EQ(a.registers, b.registers);

  // A byte that is not read, and yet ends up the same in both, was written.
  const auto written = [&](size_t at) {
    return a.ub[at] == b.ub[at] && (read[at] == 0 || a.ub[at] != first[at]);
  };
  for (size_t at = 0; at < first.size(); ++at) {
    if (a.ub[at] == first[at] && b.ub[at] == second[at]) continue;
    ASSERT_TRUE(may_write[at]) << "wrote outside the footprint, at " << at;
    ASSERT_TRUE(written(at)) << "the byte at " << at << " depends on one outside the footprint";
  }
  for (const Access& access : trial.footprint) {
    const size_t last = access.base + access.extent - 1;
    if (access.kind == AccessKind::Write && read[last] == 0) {
      ASSERT_TRUE(written(last)) << "the extent is too long";
    }
  }
}

TEST(Footprint, CoversAllThatIsReadAndWrittenAndEndsWhereWritingEnds) {
  std::mt19937_64 random(4);
  const std::vector<std::byte> memory = awkward_elements(DType::Float16, random);
  int checked = 0;
  for (const Opcode& opcode : all_opcodes()) {
    if (opcode.action != Action::Vector || opcode.footprint == nullptr) continue;
    const int trials = opcode.family == "vconv" || opcode.family.starts_with("vcmp") ? 8 : 30;
    for (int i = 0; i < trials; ++i) {
      const RandomInstruction trial = random_instruction(opcode, random);
      if (follows_data(trial.instruction)) continue;
      ASSERT_NO_FATAL_FAILURE(check_against_execution(trial, memory)) << trial.description();
      checked += trial.footprint.count > 0 ? 1 : 0;
    }
  }
  EXPECT_GT(checked, 3000);
}

// Whatever the data says, these stay within UB, which here ends at a guard page.
TEST(Footprint, AddressesFromDataAreCheckedByExecution) {
  std::mt19937_64 random(5);
  const std::vector<std::byte> memory = awkward_elements(DType::UInt32, random);
  for (const char* name : {"vgather.b16", "vgatherb.b32", "vreducev2.b16", "vsel.f16"}) {
    const Opcode& opcode = *find_opcode(name);
    int faults = 0;
    for (int i = 0; i < 300; ++i) {
      faults += outcome_of(random_instruction(opcode, random), opcode.execute, memory, true).faulted
                    ? 1
                    : 0;
    }
    EXPECT_GT(faults, 0) << name;
  }
}

}  // namespace
}  // namespace aicsim::isa
