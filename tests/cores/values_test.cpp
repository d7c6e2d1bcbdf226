// Instructions touch memory at their simulated times.
#include <gmock/gmock.h>

#include <numeric>

#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

// Y = X + 1, in 64 int32s, with one line left out.
std::vector<int32_t> increment_without(const std::string& line) {
  std::string text = R"(
      copy_gm_to_ubuf 0, X, len_burst=8
      set_flag MTE2, V, 0
      wait_flag MTE2, V, 0
      vadds.s32 256, 0, 1, repeat=1
      set_flag V, MTE3, 0
      wait_flag V, MTE3, 0
      copy_ubuf_to_gm Y, 256, len_burst=8)";
  text.erase(text.find(line), line.size());
  Rig rig;
  rig.tensor("X", std::vector<int32_t>(64, 41));
  rig.tensor("Y", std::vector<int32_t>(64, -1));
  rig.run(text);
  return rig.read<int32_t>("Y");
}

TEST(Ordering, AMissingFlagCorruptsTheResult) {
  EXPECT_THAT(increment_without(""), Each(42));
  EXPECT_THAT(increment_without("wait_flag MTE2, V, 0"), Each(1));  // X had not landed
  EXPECT_THAT(increment_without("wait_flag V, MTE3, 0"), Each(0));  // nor had the sum
}

TEST(Ordering, ALoadLandsChunkByChunk) {
  Rig rig;
  rig.tensor("X", std::vector<int32_t>(2048, 7));
  rig.tensor("OUT", 8);
  // The two chunks come out of HBM at 129 and 257, and land 300 later.
  rig.run(R"(
      copy_gm_to_ubuf 0, X, len_burst=256
  idle:
      add r1, r1, 1
      blt r1, 160, idle
      ld_ub.s32 r2, 4092
      ld_ub.s32 r3, 4096
      st_gm.s32 OUT, r2
      st_gm.s32 OUT + 4, r3)");
  EXPECT_THAT(rig.read<int32_t>("OUT"), ElementsAre(7, 0));
}

TEST(Ordering, AStoreLeavesChunkByChunk) {
  Rig rig;
  rig.tensor("Y", 8192);
  // The chunks leave at 1 and 69.
  rig.run(
      "copy_ubuf_to_gm Y, 0, len_burst=256\n div r1, 1, 1\n st_ub.s32 0, 5\n st_ub.s32 4096, 6");
  EXPECT_EQ(rig.read<int32_t>("Y")[0], 0);
  EXPECT_EQ(rig.read<int32_t>("Y")[1024], 6);
}

TEST(Ordering, AnInstructionKeepsTheMaskThatItWasDispatchedWith) {
  Rig rig;
  rig.tensor("Y", 32);
  rig.run(R"(
      vabs.f32 0x1000, 0x1000, repeat=100
      set_vector_mask 0, 3
      vadds.s32 0, 0, 1, repeat=1
      set_vector_mask 0, 6
      vadds.s32 0, 0, 10, repeat=1
      pipe_barrier ALL
      copy_ubuf_to_gm Y, 0, len_burst=1)");
  EXPECT_THAT(rig.read<int32_t>("Y"), ElementsAre(1, 11, 10, 0, 0, 0, 0, 0));
}

TEST(Ordering, EveryBlockStartsWithTheSameControlRegisters) {
  Rig rig;
  rig.tensor("OUT", 8 * 9);
  rig.run(R"(
      get_block_idx r1
      shl r1, r1, 3
      add r1, r1, OUT
      get_ctrl r2
      st_dev.s64 r1, r2
      set_mask_count)",
          9);
  EXPECT_THAT(rig.read<uint64_t>("OUT"), Each(isa::ControlRegisters{}.ctrl));
}

TEST(Transfers, StridedAndUnalignedOnesMoveEveryByteOnce) {
  std::vector<uint8_t> source(60000);
  for (size_t i = 0; i < source.size(); ++i) source[i] = static_cast<uint8_t>(i % 251 + 1);
  struct Shape {
    int64_t offset, bursts, length, gap;
  };
  for (const Shape shape : {Shape{0, 1, 50000, 0}, Shape{96, 3, 9000, 64}, Shape{7, 3, 4097, 5},
                            Shape{1, 300, 33, 100}, Shape{0, 11, 4096, 0}, Shape{32, 9, 1500, 4}}) {
    Rig rig;
    rig.tensor("X", source);
    rig.tensor("Y", source.size());
    rig.defines.insert(
        {{"AT", shape.offset}, {"N", shape.bursts}, {"LEN", shape.length}, {"GAP", shape.gap}});
    rig.run(R"(
        copy_gm_to_ubuf_align_b8 0, X + AT, N, LEN, src_gap=GAP
        pipe_barrier ALL
        copy_ubuf_to_gm_align_b8 Y + AT, 0, N, LEN, dst_gap=GAP)");
    std::vector<uint8_t> expected(source.size());
    for (int64_t burst = 0; burst < shape.bursts; ++burst) {
      const int64_t first = shape.offset + burst * (shape.length + shape.gap);
      std::copy_n(source.begin() + first, shape.length, expected.begin() + first);
    }
    EXPECT_EQ(rig.read<uint8_t>("Y"), expected) << shape.length;
  }
}

TEST(Transfers, AtomicOnesFromManyBlocksAllCount) {
  Rig rig;
  rig.tensor("SUM", 256);
  rig.run(R"(
      get_block_idx r1
      vector_dup.s32 0, r1, repeat=1
      set_atomic_s32
      set_atomic_add
      pipe_barrier ALL
      copy_ubuf_to_gm SUM, 0, len_burst=8)",
          10);
  EXPECT_THAT(rig.read<int32_t>("SUM"), Each(45));
}

TEST(ScalarCache, AMissWaitsForTheLineAndAHitDoesNot) {
  Rig rig;
  rig.tensor("X", 512);
  rig.run("ld_gm.s32 r1, X\n ld_gm.s32 r1, X + 60\n ld_gm.s32 r1, X + 64");
  // HBM takes 16 + 200, L2 1 + 100 or just 100, and the cache 2.
  EXPECT_EQ(rig.spans_of(Pipe::S), (Rig::Spans{{0, 318}, {318, 320}, {320, 423}}));
}

TEST(ScalarCache, IsStaleUntilCleaned) {
  Rig rig;
  rig.tensor("X", std::vector<int32_t>{1});
  rig.tensor("OUT", 16);
  rig.run(R"(
      ld_gm.s32 r1, X
      st_dev.s32 X, 2
      ld_gm.s32 r1, X
      dcci X, 0
      ld_gm.s32 r2, X
      st_gm.s32 X, 3
      ld_dev.s32 r3, X
      dcci 0, 1
      ld_dev.s32 r4, X
      st_gm.s32 OUT, r1
      st_gm.s32 OUT + 4, r2
      st_gm.s32 OUT + 8, r3
      st_gm.s32 OUT + 12, r4)");
  EXPECT_THAT(rig.read<int32_t>("OUT"), ElementsAre(1, 2, 2, 3));
}

TEST(ScalarCache, KeepsEveryStoreThroughEvictions) {
  Rig rig;
  rig.tensor("OUT", 4000);
  rig.run(R"(
      mov r2, OUT
  again:
      st_gm.s32 r2, r1
      add r2, r2, 4
      add r1, r1, 1
      blt r1, 1000, again)");
  std::vector<int32_t> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(rig.read<int32_t>("OUT"), expected);
}

TEST(ScalarCache, TwoCoresThatShareALineOverwriteEachOther) {
  Rig rig;
  rig.tensor("OUT", 8);
  rig.run("get_block_idx r1\n shl r1, r1, 2\n add r1, r1, OUT\n st_gm.s32 r1, 9", 2);
  EXPECT_THAT(rig.read<int32_t>("OUT"), ::testing::UnorderedElementsAre(0, 9));
}

}  // namespace
}  // namespace aicsim::testing
