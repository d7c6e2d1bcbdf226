// The rules of docs/timing.md within one core, worked out by hand for round_chip.yaml.
#include <gmock/gmock.h>

#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

using Spans = Rig::Spans;

TEST(ScalarTiming, EachKindOfWorkHasItsCost) {
  Rig rig;
  const auto result = rig.run(R"(
      mov r1, 3
  again:
      mul r2, r1, r1
      div r2, r2, r1
      fadd r3, r3, r3
      sub r1, r1, 1
      bne r1, 0, again)");
  EXPECT_EQ(result.cycles, 1 + 3 * (2 + 10 + 3 + 1) + 2 + 2 + 1);
  EXPECT_EQ(result.instructions, 16);
  EXPECT_EQ(counters_of(result, Pipe::S).busy_cycles, result.cycles);
}

TEST(ScalarTiming, ALongRunIsOneRecord) {
  Rig rig;
  rig.run("again: add r1, r1, 1\n blt r1, 100000, again");
  ASSERT_EQ(rig.records.size(), 1);
  EXPECT_EQ(rig.records[0].count, 200000);
  EXPECT_EQ(rig.records[0].end, 3 * 100000 - 1);
}

TEST(ScalarTiming, ControlAndBufferAccessesBlock) {
  Rig rig;
  rig.run("set_mask_count\n st_ub.s32 64, 7\n ld_ub.s32 r1, 64\n dsb");
  EXPECT_EQ(rig.spans_of(Pipe::S), (Spans{{0, 1}, {1, 3}, {3, 8}, {8, 9}}));
}

TEST(ScalarTiming, TheTimerRunsAtItsOwnRate) {
  Rig rig;
  rig.tensor("OUT", 8);
  rig.run("again: add r1, r1, 1\n blt r1, 100, again\n get_sys_cnt r2\n st_dev.s64 OUT, r2");
  EXPECT_EQ(rig.read<int64_t>("OUT")[0], 299 / 10);
}

TEST(VectorTiming, InstructionsOverlapTheirLatencies) {
  Rig rig;
  const auto result = rig.run(
      "vabs.f32 0, 0, repeat=10\n vabs.f32 0, 0, repeat=1\n"
      "vabs.f32 0, 0, repeat=10");
  // The second takes the least that any does: 2.
  EXPECT_EQ(rig.spans_of(Pipe::V), (Spans{{1, 31}, {11, 33}, {13, 43}}));
  EXPECT_EQ(counters_of(result, Pipe::V).busy_cycles, 42);
  EXPECT_EQ(result.cycles, 43);
}

TEST(VectorTiming, AFamilyHasItsOwnRateForEachWidth) {
  Rig rig;
  EXPECT_EQ(rig.run("vexp.f32 0x10000, 0, repeat=10").cycles, 1 + 5 + 20 + 30);
  EXPECT_EQ(rig.run("vexp.f16 0x10000, 0, repeat=10").cycles, 1 + 5 + 40 + 30);
}

TEST(VectorTiming, BitsThatEndInsideABlockTakeLonger) {
  Rig rig;
  EXPECT_EQ(rig.run("vcmpvs_lt.f32 0x10000, 0, 0, repeat=8").cycles, 1 + 8 + 20);
  EXPECT_EQ(rig.run("vcmpvs_lt.f32 0x10000, 0, 0, repeat=6").cycles, 1 + 6 + 6 + 20);
  EXPECT_EQ(rig.run("vcmpvs_lt.f16 0x10000, 0, 0, repeat=6").cycles, 1 + 6 + 20);
}

TEST(VectorTiming, AQuickInstructionDoesNotCompleteBeforeASlowOne) {
  Rig rig;
  rig.run("vexp.f32 0x10000, 0, repeat=1\n vabs.f32 0, 0, repeat=1");
  EXPECT_EQ(rig.spans_of(Pipe::V), (Spans{{1, 38}, {8, 38}}));
}

TEST(VectorTiming, CounterModeDecidesTheRepeats) {
  Rig rig;
  EXPECT_EQ(rig.run("set_mask_count\n set_vector_mask 0, 641\n vabs.f32 0, 0").cycles, 3 + 11 + 20);
}

TEST(VectorTiming, AConflictIsChargedOnceAndCounted) {
  Rig rig;
  const auto result = rig.run("vadd.f32 0x10000, 0, 0x4000, repeat=32");
  EXPECT_EQ(result.cycles, 1 + 64 + 20);
  EXPECT_EQ(counters_of(result, Pipe::V).conflict_cycles, 32);
  EXPECT_EQ(rig.records[0].delays.conflict, 32);
  EXPECT_EQ(rig.run("vadd.f32 0x10000, 0, 0x4100, repeat=32").cycles, 1 + 32 + 20);
}

TEST(Barriers, OneOnAPipeHoldsOnlyThatPipe) {
  Rig rig;
  rig.run("vabs.f32 0, 0, repeat=10\n pipe_barrier V\n vabs.f32 0, 0, repeat=10\n mov r1, 1");
  EXPECT_EQ(rig.spans_of(Pipe::V), (Spans{{1, 31}, {11, 31}, {31, 61}}));
  EXPECT_EQ(rig.spans_of(Pipe::S), (Spans{{3, 4}}));
}

TEST(Barriers, OneOnAllHoldsTheScalarUnit) {
  Rig rig;
  rig.tensor("X", 1024);
  rig.run(
      "vabs.f32 0, 0, repeat=10\n copy_ubuf_to_gm X, 0, len_burst=32\n pipe_barrier ALL\n"
      "mov r1, 1");
  // The store starts at 2, and takes 4 + 16 on the port and 50 in L2.
  EXPECT_EQ(rig.spans_of(Pipe::S), (Spans{{2, 72}, {72, 73}}));
}

TEST(Queues, AFullOneStallsTheScalarUnit) {
  Rig rig;
  rig.run(R"(
  again:
      vabs.f32 0, 0, repeat=100
      add r1, r1, 1
      blt r1, 7, again)");
  std::vector<Cycle> dispatched;
  for (const auto& record : rig.records_of(Pipe::V)) dispatched.push_back(record.dispatched);
  // One is running and four are queued. The next goes in when the second starts, at 101.
  EXPECT_THAT(dispatched, ::testing::ElementsAre(1, 5, 9, 13, 17, 102, 202));
}

TEST(FlagTiming, ASetFollowsEarlierWorkAndHoldsUpNone) {
  Rig rig;
  rig.tensor("X", 1024);
  const auto result = rig.run(R"(
      vabs.f32 0, 0, repeat=10
      set_flag V, MTE3, 1
      vabs.f32 0, 0, repeat=100
      wait_flag V, MTE3, 1
      copy_ubuf_to_gm X, 0, len_burst=32)");
  EXPECT_EQ(rig.spans_of(Pipe::V), (Spans{{1, 31}, {11, 31}, {11, 131}}));
  EXPECT_EQ(rig.spans_of(Pipe::MTE3), (Spans{{4, 34}, {34, 104}}));
  EXPECT_EQ(counters_of(result, Pipe::MTE3).busy_cycles, 70);  // waiting is not work
  EXPECT_NE(rig.records_of(Pipe::V)[1].flag_serial, 0);
  EXPECT_EQ(rig.records_of(Pipe::V)[1].flag_serial, rig.records_of(Pipe::MTE3)[0].flag_serial);
}

TEST(FlagTiming, TheScalarUnitSetsAndWaitsItself) {
  Rig rig;
  rig.run(R"(
      wait_flag S, V, 0
      vabs.f32 0, 0, repeat=10
      set_flag V, S, 0
      div r1, 1, 1
      set_flag S, V, 0
      wait_flag V, S, 0)");
  EXPECT_EQ(rig.spans_of(Pipe::V), (Spans{{1, 16}, {16, 46}, {26, 46}}));
  EXPECT_EQ(rig.spans_of(Pipe::S), (Spans{{3, 13}, {13, 14}, {14, 49}}));
}

TEST(FlagTiming, AWaitOnAFlagLongSetCostsNothing) {
  Rig rig;
  rig.run("set_flag MTE2, V, 0\n div r1, 1, 1\n wait_flag MTE2, V, 0");
  EXPECT_EQ(rig.spans_of(Pipe::V), (Spans{{12, 12}}));
}

}  // namespace
}  // namespace aicsim::testing
