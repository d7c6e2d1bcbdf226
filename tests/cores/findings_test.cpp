#include <gmock/gmock.h>

#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

using ::testing::HasSubstr;
using traces::Severity;

struct FatalCase {
  std::string text;  // the culprit is on its last line
  std::string kind;
  Pipe pipe;
  std::string says;
};

TEST(Findings, AFaultStopsTheLaunchAndIsNamedInFull) {
  const std::vector<FatalCase> cases{
      {"vabs.f32 0x2ff00, 0, repeat=2", "out_of_bounds", Pipe::V,
       "dst writes 512 bytes of UB at 0x2ff00, but this core has 196608 bytes of UB"},
      {"vabs.f32 0, -32, repeat=1", "out_of_bounds", Pipe::V, "at 0xffffffffffffffe0"},
      {"ld_ub.s32 r1, 196608", "out_of_bounds", Pipe::S, "reads 4 bytes of UB"},
      {"copy_gm_to_ubuf 0, X, len_burst=33", "out_of_bounds", Pipe::MTE2,
       "ending 56 bytes past the end of 'X' (1000 bytes"},
      {"copy_ubuf_to_gm X, 0, len_burst=32", "out_of_bounds", Pipe::MTE3, "ending 24 bytes past"},
      {"copy_gm_to_ubuf_align_b8 0, X, len_burst=1001", "out_of_bounds", Pipe::MTE2, "'X'"},
      {"copy_gm_to_ubuf 0, X + 1000, len_burst=1", "out_of_bounds", Pipe::MTE2, "'X'"},
      {"copy_gm_to_ubuf 0, X - 32, len_burst=2", "out_of_bounds", Pipe::MTE2,
       "starting 32 bytes before 'X'"},
      {"st_gm.s32 16, 1", "out_of_bounds", Pipe::S, "in no tensor"},
      {"ld_dev.s32 r1, -4", "out_of_bounds", Pipe::S, "in no tensor"},
      {"vabs.f32 0, 16, repeat=1", "misaligned", Pipe::V, "0x10, which is not a multiple of 32"},
      {"copy_gm_to_ubuf 8, X, len_burst=1", "misaligned", Pipe::MTE2, "multiple of 32"},
      {"ld_gm.s32 r1, X + 2", "misaligned", Pipe::S, "multiple of 4"},
      {"div r1, 1, r2", "illegal", Pipe::S, "div"},
      {"mov r1, 256\nvabs.f32 0, 0, repeat=r1", "illegal", Pipe::S, "256"},
      {"set_flag V, V, 0", "illegal", Pipe::S, "no flags from V to V"},
      {"wait_flag MTE2, MTE3, 0", "illegal", Pipe::S, "no flags from MTE2 to MTE3"},
      {"set_flag M, V, 0", "illegal", Pipe::S, "no flags from M to V"},
      {"set_flag S, V, 4", "illegal", Pipe::S, "flags 0 to 3, not 4"},
      {"pipe_barrier FIX", "illegal", Pipe::S, "no queue for pipe FIX"},
      {"ffts_cross_core_sync V, 0x21", "illegal", Pipe::S, "modes 0 and 1, not 2"},
      {"ffts_cross_core_sync V, 0", "illegal", Pipe::S, "bit 0"},
      {"wait_flag_dev 8", "illegal", Pipe::S, "flags 0 to 7, not 8"},
      {"wait_flag MTE2, V, 1", "deadlock", Pipe::V, "flag 1 from pipe MTE2, which has nothing"},
      {"wait_flag V, S, 0", "deadlock", Pipe::S, "flag 0 from pipe V"},
  };
  Rig rig;
  rig.tensor("X", 1000);
  for (const bool timing_only : {false, true}) {
    rig.options.timing_only = timing_only;
    for (const FatalCase& fatal : cases) {
      SCOPED_TRACE(fatal.text);
      const auto result = rig.run("mov r9, 0\n" + fatal.text, 3);
      EXPECT_FALSE(result.completed);
      ASSERT_EQ(result.findings.size(), 1);
      const traces::Finding& finding = result.findings[0];
      EXPECT_EQ(finding.kind, fatal.kind);
      EXPECT_EQ(finding.severity, Severity::Error);
      EXPECT_EQ(finding.core, 0);
      EXPECT_EQ(finding.pipe, fatal.pipe);
      EXPECT_EQ(finding.source.line, 2 + std::ranges::count(fatal.text, '\n'));
      EXPECT_THAT(finding.message, HasSubstr(fatal.says));
      EXPECT_THAT(finding.message, HasSubstr("core 0"));
      EXPECT_THAT(finding.message, HasSubstr(finding.instruction));
      EXPECT_EQ(rig.run("vabs.f32 0, 0, repeat=10").cycles, 31);  // the device still works
    }
  }
}

TEST(Findings, TheEarliestFaultWinsThoughAnotherCoreRanAhead) {
  Rig rig;
  const auto result = rig.run(R"(
      get_block_idx r1
      beq r1, 2, fail
  idle:
      add r2, r2, 1
      blt r2, 50, idle
  fail:
      ld_ub.s32 r1, 1)",
                              4);
  EXPECT_EQ(result.findings.at(0).core, 2);
  EXPECT_EQ(result.cycles, 3);
}

TEST(Findings, AReadIntoTheLastPartialBlockIsOnlyAWarning) {
  Rig rig;
  rig.tensor("X", 1000);
  const auto result = rig.run("copy_gm_to_ubuf 0, X, len_burst=32", 6);
  EXPECT_TRUE(result.completed);
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].severity, Severity::Warning);
  EXPECT_EQ(result.findings[0].count, 6);
}

TEST(Findings, AReleasedTensorIsOutOfBounds) {
  Rig rig;
  rig.device.release(rig.tensor("X", 64));
  EXPECT_EQ(rig.run("ld_gm.s32 r1, X").findings.at(0).kind, "out_of_bounds");
}

TEST(Findings, TwoSetsBehindTheSameWorkAreOneTooManyForAPipeThatIsWaiting) {
  Rig rig;
  const auto result = rig.run(
      "wait_flag V, MTE3, 0\n vabs.f32 0, 0, repeat=200\n"
      "set_flag V, MTE3, 0\n set_flag V, MTE3, 0");
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_THAT(result.findings[0].message, HasSubstr("already set"));
  EXPECT_EQ(result.findings[0].source.line, 4);
}

TEST(Findings, APipesFaultComesBeforeALaterOneOfTheScalarUnit) {
  Rig rig;
  const std::string later =
      "again: add r1, r1, 1\n blt r1, 50, again\n set_mask_norm\n div r1, r1, r2";
  EXPECT_EQ(rig.run("vabs.f32 1, 0\n" + later).findings.at(0).kind, "misaligned");
  const traces::Finding fault = rig.run("vabs.f32 0, 0\n" + later).findings.at(0);
  EXPECT_EQ(fault.kind, "illegal");
  EXPECT_GT(fault.cycle, 100);
}

TEST(Findings, AFlagSetTwiceIsAnErrorAndOneLeftSetAWarning) {
  Rig rig;
  const auto result = rig.run("again: set_flag MTE2, V, 3\n add r1, r1, 1\n blt r1, 3, again");
  ASSERT_EQ(result.findings.size(), 2);
  EXPECT_EQ(result.findings[0].severity, Severity::Error);
  EXPECT_EQ(result.findings[0].count, 2);
  EXPECT_THAT(result.findings[0].message, HasSubstr("already set"));
  EXPECT_EQ(result.findings[1].severity, Severity::Warning);
  EXPECT_EQ(result.findings[1].pipe, Pipe::MTE2);
  EXPECT_EQ(result.findings[1].instruction, result.findings[0].instruction);
  EXPECT_TRUE(rig.run("set_flag MTE2, V, 3\n wait_flag MTE2, V, 3").findings.empty());
}

TEST(Findings, ADeadlockNamesEveryWaiter) {
  Rig rig;
  const auto result = rig.run(R"(
      wait_flag MTE2, V, 0
      set_flag V, MTE2, 1
      wait_flag V, MTE2, 1
      pipe_barrier MTE2
      pipe_barrier MTE2
      set_flag MTE2, V, 0)");
  const std::string& message = result.findings.at(0).message;
  EXPECT_THAT(message, HasSubstr("test.s:2: waits for flag 0 from pipe MTE2, which is waiting"));
  EXPECT_THAT(message, HasSubstr("test.s:4: waits for flag 1 from pipe V, which is waiting"));
  EXPECT_THAT(message, HasSubstr("test.s:7: waits for room in a full queue"));
}

TEST(Findings, ADeadlockIsFoundWhileAnotherCorePollsForEver) {
  Rig rig;
  rig.tensor("X", 4);
  const auto result = rig.run(R"(
      get_block_idx r1
      beq r1, 1, stuck
  poll:
      ld_dev.s32 r2, X
      beq r2, 0, poll
  stuck:
      wait_flag V, S, 0)",
                              2);
  EXPECT_EQ(result.findings.at(0).kind, "deadlock");
  EXPECT_EQ(result.findings.at(0).core, 1);
}

TEST(Findings, MaxCyclesIsExact) {
  Rig rig;
  rig.options.max_cycles = 31;
  EXPECT_TRUE(rig.run("vabs.f32 0, 0, repeat=10").completed);
  for (const Cycle limit : {30, 0}) {
    rig.options.max_cycles = limit;
    const auto result = rig.run("vabs.f32 0, 0, repeat=10");
    EXPECT_EQ(result.cycles, limit);
    EXPECT_EQ(result.findings.at(0).kind, "max_cycles");
    EXPECT_EQ(result.findings.at(0).pipe, Pipe::V);
    EXPECT_THAT(result.findings.at(0).instruction, HasSubstr("vabs.f32"));
  }
}

TEST(Findings, MaxCyclesStopsAnEndlessScalarLoop) {
  Rig rig;
  rig.options.max_cycles = 200'000;
  const auto result = rig.run("mov r1, 0\n again: jump again", 2);
  EXPECT_EQ(result.cycles, 200'000);
  EXPECT_EQ(result.findings.at(0).kind, "max_cycles");
  EXPECT_EQ(result.findings.at(0).source.line, 2);
  EXPECT_THAT(result.findings.at(0).instruction, HasSubstr("jump"));
}

}  // namespace
}  // namespace aicsim::testing
