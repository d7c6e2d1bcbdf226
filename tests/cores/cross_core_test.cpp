#include <gmock/gmock.h>

#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Block b signals at cycle 24 + 100 b.
constexpr std::string_view kLateSignals = R"(
    get_block_idx r1
    mul r1, r1, 100
    vabs.f32 0, 0, repeat=r1
    get_block_idx r2
    ffts_cross_core_sync V, 1 | MODE << 4 | 2 << 8
    wait_flag_dev 2)";

std::vector<Cycle> ends_of_cores(const sim::LaunchResult& result) {
  std::vector<Cycle> ends;
  for (const auto& core : result.counters.cores) ends.push_back(core.end);
  return ends;
}

TEST(CrossCore, ModeZeroReleasesAllWhenTheLastArrives) {
  Rig rig;
  rig.defines["MODE"] = 0;
  EXPECT_THAT(ends_of_cores(rig.run(std::string(kLateSignals), 3)), Each(224 + 50));
}

TEST(CrossCore, ModeOneJoinsOnlyAGroup) {
  Rig rig;
  rig.defines["MODE"] = 1;
  std::string text(kLateSignals);
  text.replace(text.find("100"), 3, "50");
  EXPECT_THAT(ends_of_cores(rig.run(text, 4)), ElementsAre(124, 124, 224, 224));
}

TEST(CrossCore, AWaitingCoreIsWokenInTimeThoughItsPipesAreBusy) {
  Rig rig;
  rig.tensor("X", 32);
  rig.run(R"(
      get_block_idx r1
      bne r1, 0, other
      vabs.f32 0, 0, repeat=250
      vabs.f32 0, 0, repeat=250
      ffts_cross_core_sync MTE2, 1
      wait_flag_dev 0
      copy_ubuf_to_gm X, 0, len_burst=1
      end
  other:
      div r1, 1, 1
      ffts_cross_core_sync MTE2, 1
      wait_flag_dev 0)",
          2);
  EXPECT_EQ(rig.records_of(Pipe::MTE3).at(0).start, 14 + 50 + 1);
}

// Each block writes its index, meets the others by `barrier`, and copies its neighbour's.
void expect_neighbours_seen(const std::string& barrier) {
  Rig rig(round_chip({"launch.core_cycles=700"}));
  rig.tensor("MAIL", 4 * 32);
  rig.tensor("READY", 4 * 32);
  rig.tensor("OUT", 4 * 32);
  const auto result = rig.run(R"(
      get_block_idx r1
      shl r2, r1, 5
      add r3, r1, 100
      st_ub.s32 0, r3
      add r3, r2, MAIL
      copy_ubuf_to_gm r3, 0, len_burst=1
      add r4, r2, 32
      and r4, r4, 127
      )" + barrier + R"(
      add r3, r4, MAIL
      copy_gm_to_ubuf 64, r3, len_burst=1
      pipe_barrier ALL
      add r3, r2, OUT
      copy_ubuf_to_gm r3, 64, len_burst=1)",
                              4);
  EXPECT_TRUE(result.completed);
  const auto out = rig.read<int32_t>("OUT");
  EXPECT_THAT((std::vector{out[0], out[8], out[16], out[24]}), ElementsAre(101, 102, 103, 100));
}

TEST(CrossCore, FlagsOrderGlobalMemory) {
  expect_neighbours_seen("ffts_cross_core_sync MTE3, 1\n wait_flag_dev 0");
}

TEST(CrossCore, PollingWithUncachedLoadsOrdersGlobalMemory) {
  expect_neighbours_seen(R"(
      pipe_barrier ALL
      add r5, r2, READY
      st_dev.s32 r5, 1
      add r5, r4, READY
  poll:
      ld_dev.s32 r6, r5
      beq r6, 0, poll)");
}

TEST(CrossCore, PollingWithTransfersOrdersGlobalMemory) {
  expect_neighbours_seen(R"(
      pipe_barrier MTE3
      add r5, r2, READY
      copy_ubuf_to_gm r5, 0, len_burst=1
      add r5, r4, READY
  poll:
      copy_gm_to_ubuf 128, r5, len_burst=1
      pipe_barrier ALL
      ld_ub.s32 r6, 128
      beq r6, 0, poll)");
}

TEST(CrossCore, SignalsAreCounted) {
  Rig rig;
  const std::string signal = "ffts_cross_core_sync V, 1\n";
  const std::string wait = "wait_flag_dev 0\n";
  const auto result = rig.run(signal + signal + signal + wait + wait + wait, 4);
  EXPECT_TRUE(result.completed);
  EXPECT_TRUE(result.findings.empty());
  const auto overflow = rig.run(signal + signal + signal + signal, 4);
  EXPECT_THAT(overflow.findings.at(0).message, HasSubstr("overflows: it counts to 3"));
}

TEST(CrossCore, ADeadlockSaysWhoIsMissing) {
  Rig rig;
  const auto message = [&](const std::string& signal, uint32_t blocks) {
    const auto result = rig.run(signal + "\n wait: wait_flag_dev 0", blocks);
    EXPECT_EQ(result.findings.size(), 1);
    EXPECT_EQ(result.findings.at(0).kind, "deadlock");
    return result.findings.at(0).message;
  };
  EXPECT_THAT(message("ffts_cross_core_sync V, 1", 5),
              HasSubstr("all 5 blocks, but only 4 can run at once"));
  EXPECT_THAT(message("ffts_cross_core_sync V, 0x11", 3), HasSubstr("core 3, which has no block"));
  EXPECT_THAT(message("get_block_idx r1\n beq r1, 2, wait\n ffts_cross_core_sync V, 1", 4),
              HasSubstr("waits for core 2: 3 of the 4"));
  EXPECT_THAT(message("ffts_cross_core_sync V, 0x101", 2), HasSubstr("no core has signalled"));
}

}  // namespace
}  // namespace aicsim::testing
