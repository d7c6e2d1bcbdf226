#include <gmock/gmock.h>

#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> messages_of(const std::string& text, uint32_t blocks = 1,
                                     bool advises = false) {
  Rig rig(configs::load_chip("ascend910b1"));
  rig.tensor("X", 65536);
  rig.tensor("FLAG", 1024);
  rig.options.checks.audit = advises;
  const sim::LaunchResult result = rig.run(text, blocks);
  EXPECT_TRUE(result.completed);
  std::vector<std::string> messages;
  for (const traces::Finding& finding : result.findings) {
    messages.push_back(finding.kind + ": " + finding.message);
  }
  return messages;
}

TEST(Races, OneThatTimingHidesIsNamedInFullAndCounted) {
  Rig rig;
  rig.tensor("X", 1024);
  const sim::LaunchResult result = rig.run(R"(copy_gm_to_ubuf 256, X, len_burst=8
      wait:
        add r1, r1, 1
        blt r1, 5000, wait
        vabs.f32 1024, 0, repeat=4)",
                                           3);
  ASSERT_EQ(result.findings.size(), 1);
  const traces::Finding& race = result.findings[0];
  EXPECT_EQ(race.message,
            "core 0 (block 0), pipe V, `vabs.f32` at test.s:5: it reads UB 0x100 to 0x1ff, which "
            "pipe MTE2, `copy_gm_to_ubuf` at test.s:1 writes, and nothing orders the two; put "
            "`set_flag MTE2, V, ID` after the one on MTE2 and `wait_flag MTE2, V, ID` before the "
            "one on V");
  EXPECT_EQ(race.kind, "race");
  EXPECT_EQ(race.severity, traces::Severity::Error);
  EXPECT_EQ(race.count, 3);
  EXPECT_EQ(race.bytes.value().first, 256);
  EXPECT_EQ(race.other_source.line, 1);
}

TEST(Races, WithinACore) {
  const std::string load = "copy_gm_to_ubuf 0, X, len_burst=8\n";
  const std::string store = "copy_ubuf_to_gm X + 4096, 0, len_burst=8\n";
  const std::string abs = "vabs.f32 0, 0, repeat=1\n";
  const auto flag = [](const std::string& pipes) {
    return "set_flag " + pipes + ", 0\nwait_flag " + pipes + ", 0\n";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {abs + abs, "`pipe_barrier V`"},
      {abs + "pipe_barrier V\n" + abs, ""},
      {load + load, "`pipe_barrier MTE2`"},
      {store + "copy_ubuf_to_gm X, 0, len_burst=8", ""},  // both only read
      {load + flag("MTE2, V") + flag("V, MTE3") + store, ""},
      {load + flag("V, MTE3") + flag("MTE2, V") + store, "`set_flag MTE2, MTE3, ID`"},
      {"set_flag MTE2, V, 0\n" + load + "wait_flag MTE2, V, 0\n" + abs, "`set_flag MTE2, V, ID`"},
      {"wait_flag MTE2, V, 0\n" + abs + load + "set_flag MTE2, V, 0\n", ""},
      {load + flag("MTE2, S") + abs, ""},
      // The store starts first, but the program means it to follow.
      {load + flag("MTE2, V") + "vabs.f32 512, 0\ncopy_ubuf_to_gm X + 4096, 512, len_burst=1",
       "`set_flag V, MTE3, ID`"},
      {load + abs + flag("MTE2, S"), "`set_flag MTE2, V, ID`"},
      {load + "pipe_barrier ALL\n" + abs, ""},
      {"st_ub.s32 64, 1\nld_ub.s32 r1, 64", ""},
      {"st_ub.s32 64, 1\n" + abs, "`set_flag S, V, ID`"},
      // Even and odd blocks, even and odd lanes, and the first lanes of each repeat.
      {"vector_dup.f32 0, 0, repeat=4, dst_blk=2, dst_rep=16\n"
       "vector_dup.f32 32, 0, repeat=4, dst_blk=2, dst_rep=16",
       ""},
      {"set_vector_mask 0, 0x5555\n" + abs + "set_vector_mask 0, 0xAAAA\n" + abs, ""},
      {"set_vector_mask 0, 0x5555\n" + abs + "set_vector_mask 0, 0xAABA\n" + abs,
       "UB 0x10 to 0x13"},
      {"set_vector_mask 0, 0xFF\nvabs.f32 0, 0, repeat=9\nvabs.f32 32, 32, repeat=9", ""},
      // A gather reads where its offsets point.
      {"vector_dup.u32 1024, 128, repeat=1\npipe_barrier V\n" + load +
           "vgather.b32 2048, 1024, 0, repeat=1",
       "UB 0x80 to 0x83"},
      {store + "copy_gm_to_ubuf 4096, X + 4096, len_burst=1", "bytes 4096 to 4127 of 'X'"},
  };
  for (const auto& [text, says] : cases) {
    SCOPED_TRACE(text);
    if (says.empty()) {
      EXPECT_THAT(messages_of(text), IsEmpty());
    } else {
      EXPECT_THAT(messages_of(text), ElementsAre(AllOf(HasSubstr("race: "), HasSubstr(says))));
    }
  }
}

// Each block stores a column of a matrix, WIDTH blocks wide; r1 is where, and r2 the next block's.
constexpr std::string_view kStoreColumn = R"(
    get_block_idx r1
    add r2, r1, 1
    rem r2, r2, 4
    mul r1, r1, 64
    add r1, r1, X
    mul r2, r2, 64
    add r2, r2, X
    copy_ubuf_to_gm r1, 0, n_burst=16, len_burst=WIDTH, dst_gap=8 - WIDTH
)";

// Blocks that do the same are checked once, so each way of differing must be noticed.
TEST(Races, OneInASingleBlockOfManyIsFound) {
  const std::string start = "get_block_idx r1\nvabs.f32 0, 0, dst_blk=2, src_blk=2\n";
  const std::vector<std::string> endings{
      "beq r1, 97, last\npipe_barrier V\nlast:\nvabs.f32 0, 0",
      "mov r2, 1024\nbne r1, 97, last\nmov r2, 0\nlast:\nvabs.f32 r2, r2",
      // The same range, but other bytes within it.
      "mov r2, 0x100000000000100\nbne r1, 97, last\nmov r2, 0x100000000010100\nlast:\n"
      "set_vector_mask 0, r2\nvector_dup.f32 0, 0.0",
      // No two blocks are alike.
      "mul r2, r1, -512\nadd r2, r2, 49664\nvabs.f32 r2, r2"};
  for (const std::string& ending : endings) {
    EXPECT_THAT(messages_of(start + ending, 98), ElementsAre(HasSubstr("(block 97)"))) << ending;
  }
}

TEST(Races, BetweenCores) {
  const auto columns = [](int width, const std::string& before, const std::string& after) {
    return messages_of(
        ".equ WIDTH, " + std::to_string(width) + "\n" + before + std::string(kStoreColumn) + after,
        4);
  };
  const std::string load_next = "copy_gm_to_ubuf 8192, r2, len_burst=1";
  EXPECT_THAT(columns(2, "", ""), IsEmpty());
  EXPECT_THAT(columns(3, "", ""), ElementsAre(HasSubstr("give each block bytes of its own")));
  EXPECT_THAT(columns(3, "set_atomic_f32\nset_atomic_add\n", ""), IsEmpty());
  EXPECT_THAT(columns(2, "", "pipe_barrier ALL\n" + load_next),
              ElementsAre(HasSubstr("`ffts_cross_core_sync MTE3`")));
  EXPECT_THAT(columns(2, "", "ffts_cross_core_sync MTE3, 1\nwait_flag_dev 0\n" + load_next),
              IsEmpty());
  // The signal does not wait for the store, and mode 1 joins only pairs.
  EXPECT_THAT(columns(2, "", "ffts_cross_core_sync V, 1\nwait_flag_dev 0\n" + load_next),
              ElementsAre(HasSubstr("race: ")));
  EXPECT_THAT(columns(2, "", "ffts_cross_core_sync MTE3, 0x11\nwait_flag_dev 0\n" + load_next),
              ElementsAre(HasSubstr("race: ")));
}

TEST(Races, ScalarStoresOfTwoBlocksMayNotShareACacheLine) {
  const auto stores = [](const std::string& store, int stride) {
    return messages_of("get_block_idx r1\nmul r1, r1, " + std::to_string(stride) +
                           "\nadd r1, r1, X\n" + store + " r1, 7",
                       4);
  };
  EXPECT_THAT(stores("st_gm.s32", 4),
              ElementsAre(AllOf(HasSubstr("bytes 0 to 63 of 'X'"), HasSubstr("whole line"))));
  EXPECT_THAT(stores("st_gm.s32", 64), IsEmpty());
  EXPECT_THAT(stores("st_dev.s32", 4), IsEmpty());
}

TEST(Races, BlocksAreNotOrderedBySharingACore) {
  Rig rig(round_chip({"cores.vector.count=1"}));
  rig.tensor("X", 1024);
  const sim::LaunchResult result = rig.run(R"(
      get_block_idx r1
      rem r1, r1, 2
      mul r1, r1, 32
      add r1, r1, X
      copy_ubuf_to_gm r1, 0, len_burst=1)",
                                           3);
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_THAT(result.findings[0].message,
              AllOf(HasSubstr("core 0 (block 2)"), HasSubstr("core 0 (block 0)")));
}

TEST(Races, APolledFlagOrdersWhatCameBeforeItsStore) {
  const auto handover = [](const std::string& before_flag, const std::string& poll) {
    return messages_of(R"(
        get_block_idx r1
        bne r1, 0, poll
        copy_ubuf_to_gm X, 0, len_burst=1024
        )" + before_flag + R"(
      linger:
        add r3, r3, 1
        blt r3, 2000, linger
        st_dev.s32 FLAG, 1
        jump done
      poll:
        )" + poll + R"(
        beq r2, 0, poll
        copy_gm_to_ubuf 64, X, len_burst=8
      done:)",
                       3);
  };
  const std::string through_ub =
      "copy_gm_to_ubuf 0, FLAG, len_burst=1\npipe_barrier ALL\nld_ub.s32 r2, 0\npipe_barrier ALL";
  for (const std::string& poll : {std::string("ld_dev.s32 r2, FLAG"), through_ub}) {
    EXPECT_THAT(handover("pipe_barrier ALL", poll), IsEmpty());
    EXPECT_THAT(handover("", poll), ElementsAre(HasSubstr("of 'X'")));
  }
}

TEST(Flags, OneThatOtherTimingWouldSetTwiceIsAWarning) {
  const auto twice = [](const std::string& between) {
    return messages_of(
        "copy_gm_to_ubuf 512, X, len_burst=8\nset_flag MTE2, V, 0\n"
        "wait_flag MTE2, V, 0\nvabs.f32 512, 512\n" +
            between +
            "copy_gm_to_ubuf 0, X, len_burst=8\nset_flag MTE2, V, 0\n"
            "wait_flag MTE2, V, 0\nvabs.f32 0, 0",
        1, true);
  };
  EXPECT_THAT(twice(""), ElementsAre(HasSubstr("would be set twice")));
  // A flag that only prevents that is not needless.
  EXPECT_THAT(twice("set_flag V, MTE2, 0\nwait_flag V, MTE2, 0\n"), IsEmpty());
}

TEST(NeedlessSync, IsAdvisedAgainstAndTheRestIsNot) {
  EXPECT_THAT(messages_of(R"(set_flag MTE3, MTE2, 0
      next:
        wait_flag MTE3, MTE2, 0
        copy_gm_to_ubuf 0, X, len_burst=8
        set_flag MTE2, V, 0
        wait_flag MTE2, V, 0
        vabs.f32 0, 0, repeat=1
        pipe_barrier V
        vabs.f32 0, 0, repeat=1
        pipe_barrier V
        vabs.f32 256, 512, repeat=1
        set_flag V, MTE3, 0
        wait_flag V, MTE3, 0
        copy_ubuf_to_gm X, 0, len_burst=8
        set_flag MTE3, MTE2, 0
        set_flag V, S, 1
        wait_flag V, S, 1
        add r1, r1, 1
        blt r1, 3, next
        wait_flag MTE3, MTE2, 0)",
                          1, true),
              ElementsAre(AllOf(HasSubstr("needless_sync: "), HasSubstr("test.s:10")),
                          AllOf(HasSubstr("test.s:16"), HasSubstr("at line 17"))));
}

}  // namespace
}  // namespace aicsim::testing
