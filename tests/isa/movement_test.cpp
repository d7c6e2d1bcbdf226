#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

using enum DType;
using testing::Each;
using testing::ElementsAre;
using Movement = BenchCore;

TEST_F(Movement, BitsPassUnchangedEvenInSaturatingMode) {
  run("set_ctrl 0\nvector_dup.f16 0x0, 0xFC01\nvcopy.b16 0x100, 0x0");
  EXPECT_THAT(get(UInt16, 0, 256), Each(0xFC01));
}

TEST_F(Movement, BroadcastFillsABlockWithEachElement) {
  put(UInt16, 0x1000, ramp(16, 1));
  run("set_vector_mask 0, 0\nvbrcb.b16 0x0, 0x1000, dst_blk=2, dst_rep=1, repeat=2");
  for (int block = 0; block < 16; ++block) {
    EXPECT_THAT(get(UInt16, 32 * block, 16), Each(1 + block / 2 + 8 * (block % 2)));
  }
}

TEST_F(Movement, GathersTakeByteOffsetsAndCheckThem) {
  put(UInt16, 0x1000, ramp(512));
  put(UInt32, 0x2000, ramp(256, 510, -2));
  run("vgather.b16 0x0, 0x2000, 0x1000, repeat=2");
  EXPECT_EQ(get(UInt16, 0, 256), ramp(256, 255, -1));

  put(UInt32, 0x2000, ramp(8, 224, -32));
  run("vgatherb.b16 0x0, 0x2000, 0x1000, dst_blk=0");
  EXPECT_EQ(get(UInt16, 32, 16), ramp(16, 96));

  put(UInt32, 0x2000, {0, 2, 0xFFFFFFFC});
  EXPECT_THAT(running("set_vector_mask 0, 2\nvgather.b32 0, 0x2000, 0x1000"),
              faults(Fault::Kind::Misaligned, "0x1002"));
  EXPECT_THAT(running("set_vector_mask 0, 4\nvgather.b32 0, 0x2000, 0x1000"),
              faults(Fault::Kind::OutOfBounds, "0x100000ffc"));
}

TEST_F(Movement, CompactionPacksWhatThePatternKeeps) {
  put(UInt32, 0x1000, ramp(128));
  const auto kept = [&](const std::string& operands) {
    return get(
        UInt32, 0,
        r0_after("vreducev2.b32 0x0, 0x1000, 0x2000, repeat=2, " + operands + "\nget_rsvd_cnt r0"));
  };
  EXPECT_EQ(kept("pattern=1"), ramp(64, 0, 2));
  EXPECT_EQ(kept("pattern=2"), ramp(64, 1, 2));
  EXPECT_EQ(kept("pattern=3"), ramp(32, 0, 4));
  EXPECT_EQ(kept("pattern=6"), ramp(32, 3, 4));
  EXPECT_EQ(kept("pattern=7"), ramp(128));
  put(UInt8, 0x2000, {0b110, 1});
  put(UInt8, 0x2020, {1});
  EXPECT_THAT(kept("src1_rep=0"), ElementsAre(1, 2, 8, 65, 66, 72));
  EXPECT_THAT(kept("src1_rep=1"), ElementsAre(1, 2, 8, 64));
  run("set_mask_count\nset_vector_mask 0, 3");
  EXPECT_THAT(kept("pattern=7, src0_rep=1"), ElementsAre(0, 1, 2, 8, 9, 10));
}

class Transpose : public BenchCore {
 protected:
  // Points VA register `va` and the next at 16 blocks.
  void point(int va, int start, int step) {
    std::string text;
    for (int block = 0; block < 16; ++block) {
      if (block % 8 == 0) text += "\nset_va_reg_sb " + std::to_string(va + block / 8);
      text += ", " + std::to_string(start + block * step);
    }
    run(text);
  }
};

TEST_F(Transpose, ASquareInPlace) {
  put(UInt16, 0, ramp(256));
  run("vtranspose.b16 0x0, 0x0");
  for (int row = 0; row < 16; ++row) EXPECT_EQ(get(UInt16, 32 * row, 16), ramp(16, row, 16));
}

TEST_F(Transpose, ScatteredBlocksOfEachWidth) {
  point(0, 0, 64);
  point(2, 0x1000, 32);
  put(UInt16, 0x1000, ramp(512));
  run("scatter_vnchwconv_b16 0, 2, repeat=2, dst_rep=1, src_rep=16");
  for (int e = 0; e < 16; ++e) EXPECT_EQ(get(UInt16, 64 * e, 32), ramp(32, e, 16));
  EXPECT_EQ(footprint.count, 2U);

  put(UInt32, 0x1000, ramp(128));
  run("scatter_vnchwconv_b32 0, 2");
  for (int e = 0; e < 8; ++e) {
    EXPECT_EQ(get(UInt32, 64 * 2 * e, 8), ramp(8, e, 8));
    EXPECT_EQ(get(UInt32, 64 * (2 * e + 1), 8), ramp(8, 64 + e, 8));
  }

  for (int k = 0; k < 16; ++k) put(UInt8, 0x1000 + 32 * k + 16, ramp(16, 16 * k));
  run("vector_dup.u32 0x0, 0, repeat=4\nscatter_vnchwconv_b8 0, 2, src_high=1");
  for (int e = 0; e < 16; ++e) {
    EXPECT_EQ(get(UInt8, 64 * e, 16), ramp(16, e, 16));
    EXPECT_THAT(get(UInt8, 64 * e + 16, 16), Each(0));
  }
}

TEST_F(Transpose, ASingleRepeatStepsFirst) {
  point(0, 0, 32);
  point(2, 0x1000, 32);
  put(UInt16, 0x1000, ramp(512));
  run("scatter_vnchwconv_b16 0, 2, repeat=1, dst_rep=1, src_rep=16");
  EXPECT_EQ(get(UInt16, 32, 16), ramp(16, 256, 16));
}

class Sort : public BenchCore {
 protected:
  Numbers indices_at(uint64_t address, size_t count) {
    Numbers indices;
    for (size_t i = 0; i < count; ++i) indices.push_back(get(UInt32, address + 8 * i + 4, 1)[0]);
    return indices;
  }
};

TEST_F(Sort, SortingAndMergingTwiceIsAStableSort) {
  std::mt19937 random(3);
  Numbers scores(512);
  for (double& score : scores) score = static_cast<double>(random() % 100) - 50;
  Numbers order = ramp(512);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return scores[a] > scores[b]; });
  for (const DType dtype : {Float16, Float32}) {
    put(dtype, 0x4000, scores);
    put(UInt32, 0x5000, ramp(512));
    run(fmt::format(R"(vbitsort.{0} 0x0, 0x4000, 0x5000, repeat=16
                       vmrgsort4.{0} 0x1000, 0x0, 0x100, 0x200, 0x300, 4, 32, 32, 32, 32
                       vmrgsort4.{0} 0x2000, 0x1000, 0x1400, 0x1800, 0x1C00, 1, 128, 128, 128, 128)",
                    suffix_of(dtype)));
    EXPECT_EQ(indices_at(0x2000, 512), order);
    EXPECT_EQ(get(dtype, 0x2000, 1)[0], *std::max_element(scores.begin(), scores.end()));
  }
}

TEST_F(Sort, AMergeCanStopWhenAListRunsOut) {
  put(Float32, 0x1000, {9, 0, 5, 0, 1, 0});
  put(Float32, 0x1018, {NAN, 0, 4, 0});
  const std::string merge = "vmrgsort4.f32 0x0, 0x1000, 0x1018, len0=3, len1=2, ";
  EXPECT_EQ(r0_after(merge + "valid_bits=3, stop_when_exhausted=1\nget_vms4_sr r0"), 0x00020002U);
  EXPECT_THAT(get(Float32, 0, 10), same_numbers({NAN, 0, 9, 0, 5, 0, 4, 0, 0, 0}));
  EXPECT_THAT(running(merge + "valid_bits=5"), faults(Fault::Kind::Illegal, "3, 7 or 15"));
  EXPECT_THAT(running(merge + "repeat=2"), faults(Fault::Kind::Illegal, "adjacent"));
}

}  // namespace
}  // namespace aicsim::isa
