#include "memory/banks.h"

#include <gtest/gtest.h>

#include <random>

namespace aicsim::memory {
namespace {

constexpr configs::BufferDescription kBankedBuffer{196608, 16, 3};

struct VectorOperand {
  uint64_t base;
  uint64_t block_stride = 1;
  uint64_t repeat_stride = 8;
};

// The first operand is written.
isa::Footprint vector_footprint(uint32_t repeats, const std::vector<VectorOperand>& operands) {
  isa::Footprint footprint;
  footprint.steps = repeats;
  for (const VectorOperand& operand : operands) {
    footprint.accesses[footprint.count] = {
        .space = Space::UB,
        .kind = footprint.count == 0 ? isa::AccessKind::Write : isa::AccessKind::Read,
        .runs = 8,
        .repeats = repeats,
        .base = operand.base,
        .run_bytes = 32,
        .run_stride = 32 * operand.block_stride,
        .repeat_stride = 32 * operand.repeat_stride,
        .extent = 32 * ((repeats - 1) * operand.repeat_stride + 7 * operand.block_stride + 1)};
    ++footprint.count;
  }
  return footprint;
}

Cycle bank_cycles(uint32_t repeats, const std::vector<VectorOperand>& operands, double rate = 1) {
  return Banks(kBankedBuffer, 15).cycles(vector_footprint(repeats, operands), to_fine(rate));
}

// The vendor's bank_conflict_ub sample, less the 22 cycles that every case takes to drain.
TEST(UbBanks, GiveThePublishedCycles) {
  EXPECT_EQ(bank_cycles(64, {{0x20000}, {0}, {0x10100}}), 86 - 22);
  EXPECT_EQ(bank_cycles(64, {{0x10000}, {0}, {0x4000}}), 150 - 22);
  EXPECT_EQ(bank_cycles(64, {{0x14100}, {0}, {0x10000}}), 150 - 22);
  EXPECT_EQ(bank_cycles(64, {{0x4000}, {0}, {0x10100}}), 86 - 22);
  EXPECT_EQ(bank_cycles(64, {{0x4020}, {0}, {0x10100}}), 135 - 22);
  EXPECT_EQ(bank_cycles(64, {{0x10100}, {0}, {0x10100}}), 86 - 22);
  EXPECT_EQ(bank_cycles(64, {{0x10100}, {0, 0, 1}, {0x10100}}), 129 - 22);
  EXPECT_EQ(bank_cycles(64, {{0x10100}, {0, 0, 8}, {0x10100}}), 86 - 22);
}

TEST(UbBanks, BlocksInOneGroupQueue) {
  for (const auto& [stride, cycles] : {std::pair{16U, 8}, {8U, 4}, {145U, 1}}) {
    EXPECT_EQ(bank_cycles(10, {{0x10000}, {0, stride, 1}}), 10 * cycles);
    EXPECT_EQ(bank_cycles(10, {{0x10000, stride, 1}, {0}}), 10 * cycles);
  }
}

TEST(UbBanks, ASlowUnitHidesAConflict) {
  EXPECT_EQ(bank_cycles(64, {{0x10000}, {0}, {0x4000}}, 4), 256);
  EXPECT_EQ(bank_cycles(64, {{0x10000}, {0}}, 1.5), 96);
}

TEST(UbBanks, AVeryLongInstructionKeepsItsRate) {
  EXPECT_EQ(bank_cycles(100'000, {{0x10000, 1, 0}, {0, 1, 0}, {0x4000, 1, 0}}), 200'000);
}

TEST(UbBanks, RememberingAnswersChangesNone) {
  std::mt19937 random(1);
  Banks shared(kBankedBuffer, 15);
  for (int trial = 0; trial < 400; ++trial) {
    const auto operand = [&] {
      return VectorOperand{random() % 6 * 0x7F00 + random() % 2 * 32, random() % 2 + 1};
    };
    const auto repeats = static_cast<uint32_t>(20 + random() % 2);
    const std::vector operands{operand(), operand()};
    ASSERT_EQ(shared.cycles(vector_footprint(repeats, operands), kFineCycle),
              bank_cycles(repeats, operands));
  }
}

}  // namespace
}  // namespace aicsim::memory
