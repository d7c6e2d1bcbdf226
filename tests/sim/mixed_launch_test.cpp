// Launches in which a cube core and two vector cores share each block.
#include <gmock/gmock.h>

#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

std::string mixed(const std::string& cube, const std::string& vector) {
  return ".core cube\n" + cube + "\n.core vector\n" + vector;
}

std::vector<std::pair<int, Cycle>> ends_by_core(const sim::LaunchResult& result) {
  std::vector<std::pair<int, Cycle>> ends;
  for (const auto& core : result.counters.cores) ends.emplace_back(core.core, core.end);
  return ends;
}

TEST(MixedLaunch, EachVectorCoreKnowsItsBlockAndItsPlaceInIt) {
  Rig rig(round_cube_chip());
  rig.tensor("Y", 5 * 3 * 4);
  const std::string store = R"(
      get_block_idx r1
      get_subblockid r2
      get_subblockdim r3
      mul r4, r1, 3
      add r4, r4, r2
      add r4, r4, r3
      mul r4, r4, 4
      add r4, r4, Y - 4
      mul r1, r1, 100
      beq r2, 0, first
      add r1, r1, 10
      first: add r1, r1, r3
      st_dev.s32 r4, r1)";
  const auto result = rig.run(mixed(store, store), 5);
  EXPECT_TRUE(result.completed);
  EXPECT_THAT(rig.read<int32_t>("Y"),
              ElementsAre(1, 2, 12, 101, 102, 112, 201, 202, 212, 301, 302, 312, 401, 402, 412));
}

TEST(MixedLaunch, CoresStartGroupByGroupAndABlockWaitsForItsWholeGroup) {
  Rig rig(round_cube_chip({"launch.core_cycles=10", "launch.next_block_cycles=5"}));
  const auto result = rig.run(mixed("mov r1, 0", "vabs.f32 0, 0, repeat=9"), 3);
  // A vector core's block takes 1 + 9 + 20, and a cube core's 2. Group 0 is free at 50.
  EXPECT_THAT(ends_by_core(result), ElementsAre(Pair(0, 85), Pair(1, 85), Pair(2, 70), Pair(3, 80),
                                                Pair(4, 57), Pair(5, 32)));
}

TEST(MixedLaunch, ModeTwoGoesFromTheCubeToBothVectorCoresAndFromBothBack) {
  Rig rig(round_cube_chip());
  const auto result = rig.run(mixed(R"(mad.f16 0, 0, 0, m=32, k=32, n=32, init=1
                                       ffts_cross_core_sync M, 0x321
                                       wait_flag_dev 4)",
                                    R"(get_subblockid r1
                                       mul r1, r1, 40
                                       wait_flag_dev 3
                                       vabs.f32 0, 0, repeat=r1
                                       ffts_cross_core_sync V, 0x421)"));
  EXPECT_THAT(result.findings, IsEmpty());
  // `mad` ends at 31, which the vector cores learn at 81. The slower is done at 82 + 40 + 20.
  EXPECT_THAT(ends_by_core(result), ElementsAre(Pair(0, 104), Pair(1, 142), Pair(4, 142 + 50 + 1)));
}

TEST(MixedLaunch, ModeZeroJoinsTheCoresOfOneKindAndModeOneAGroupsVectorCores) {
  Rig rig(round_cube_chip({"launch.core_cycles=100"}));
  const auto last_waits = [&](const std::string& message) {
    rig.run(mixed("ffts_cross_core_sync M, 1\n wait_flag_dev 0",
                  "ffts_cross_core_sync V, " + message + "\n wait_flag_dev 0"),
            2);
    std::vector<Cycle> ends(6);
    for (int core = 0; core < 6; ++core) ends[core] = rig.spans_of(Pipe::S, core).at(0).second;
    return ends;
  };
  // The cores start in the order 4, 0, 1, 5, 2, 3.
  EXPECT_THAT(last_waits("0x01"), ElementsAre(551, 551, 551, 551, 351, 351));
  EXPECT_THAT(last_waits("0x11"), ElementsAre(251, 251, 551, 551, 351, 351));
}

TEST(MixedLaunch, VectorCoresSeeWhatFixPipeWroteBeforeItsSignal) {
  Rig rig(round_cube_chip());
  rig.tensor("C", 1024);
  rig.tensor("Y", 1024);
  const std::string cube = R"(create_ca_matrix.b16 0, 0x3C00, length=1
                              create_cb_matrix.b16 0, 0x3C00, length=1
                              pipe_barrier ALL
                              mad.f16 0, 0, 0, m=16, k=16, n=16, init=1, unit_flag=3
                              copy_matrix_cc_to_gm.f32 C, 0, 16, 16, 16, 16, unit_flag=3, nz2nd=1
                              ffts_cross_core_sync FIX, 0x21)";
  rig.run(mixed(cube, R"(get_subblockid r1
                         mul r1, r1, 512
                         add r2, r1, C
                         add r3, r1, Y
                         wait_flag_dev 0
                         copy_gm_to_ubuf 0, r2, len_burst=16
                         pipe_barrier ALL
                         vadds.f32 0, 0, 1.0, repeat=2
                         pipe_barrier ALL
                         copy_ubuf_to_gm r3, 0, len_burst=16)"));
  EXPECT_THAT(rig.read<float>("Y"), ::testing::Each(17));
}

TEST(MixedLaunch, AMistakeNamesTheLineInItsOwnSection) {
  Rig rig(round_cube_chip());
  const auto one_reports = rig.run(mixed("wait_flag_dev 0", R"(get_subblockid r1
                                                               bne r1, 0, done
                                                               ffts_cross_core_sync V, 0x21
                                                               done:)"));
  EXPECT_EQ(one_reports.findings.at(0).source.line, 2);
  EXPECT_THAT(one_reports.findings[0].message, HasSubstr("waits for core 1: 1 of the 2"));
  EXPECT_EQ(rig.run(mixed("end", "vabs.f32 1, 0")).findings.at(0).source.line, 4);
  EXPECT_THAT(rig.run(mixed("ffts_cross_core_sync M, 0x11", "end")).findings.at(0).message,
              HasSubstr("mode 1 joins the vector cores"));
}

TEST(MixedLaunch, NeedsAWholeGroupOfSeparateCores) {
  EXPECT_THROW(Rig(round_cube_chip({"cores.vector.count=1"})).run(mixed("end", "end")), InputError);
  EXPECT_THROW(Rig(configs::load_chip("ascend310")).run(mixed("end", "end")), InputError);
  const auto result = Rig(round_cube_chip({"cores.vector.count=3"})).run(mixed("end", "end"), 4);
  EXPECT_TRUE(result.completed);
  EXPECT_EQ(result.counters.cores.size(), 3);
}

}  // namespace
}  // namespace aicsim::testing
