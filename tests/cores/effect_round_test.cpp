#include "cores/effect_round.h"

#include <gtest/gtest.h>

#include <vector>

namespace aicsim::cores {
namespace {

class Rounds : public ::testing::Test {
 protected:
  // Four rows of 64 bytes, 256 apart in GM.
  void copy(int core, bool stores, int64_t address) {
    const isa::Instruction store{.opcode = isa::find_opcode("copy_ubuf_to_gm"),
                                 .operands = {address, 0, 4, 2, 0, 6}};
    const isa::Instruction load{.opcode = isa::find_opcode("copy_gm_to_ubuf"),
                                .operands = {0, address, 4, 2, 6, 0}};
    effects.push_back({{core, &state, nullptr}, stores ? store : load});
  }

  size_t chains() {
    round.plan(effects);
    return round.chain_count();
  }

  isa::CoreState state;
  std::vector<Effect> effects;
  EffectRound round;
};

TEST_F(Rounds, PartCoresThatShareOnlyWhatTheyRead) {
  for (int core = 0; core < 4; ++core) {
    copy(core, false, 4096);
    copy(core, true, int64_t{64} * core);  // side by side in the same rows
    copy(core, false, int64_t{64} * core);
  }
  EXPECT_EQ(chains(), 4);
}

TEST_F(Rounds, KeepTheOrderOfCoresThatMeetInOneByte) {
  for (const bool stores : {false, true}) {
    effects.clear();
    copy(0, true, 0);
    copy(1, stores, 3 * 256 + 63);
    EXPECT_EQ(chains(), 1);
    effects.pop_back();
    copy(1, stores, 3 * 256 + 64);
    EXPECT_EQ(chains(), 2);
  }
}

TEST_F(Rounds, EndBeforeTheCoresMeet) {
  for (int i = 0; i < 1000; ++i) copy(i % 2, true, int64_t{1024} * i);
  EXPECT_EQ(chains(), 2);
  EXPECT_EQ(chains(), 2);
  copy(1, false, 0);
  EXPECT_EQ(chains(), 2);
  EXPECT_GE(round.size(), 500);
  EXPECT_LT(round.size(), effects.size());
}

}  // namespace
}  // namespace aicsim::cores
