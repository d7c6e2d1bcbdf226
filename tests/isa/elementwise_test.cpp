#include <cmath>
#include <random>

#include "isa/element.h"
#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

using enum DType;
using testing::Each;
using testing::ElementsAre;
using Elementwise = BenchCore;
using VectorAddressing = BenchCore;

TEST_F(Elementwise, HalfArithmeticIsTheExactResultRoundedOnce) {
  std::mt19937 random(2);
  Numbers a(2048);
  Numbers b(a.size());
  for (double& x : a) x = decode_element(Float16, random());
  for (double& x : b) x = decode_element(Float16, random());
  const auto rounded = [&](auto exact) {
    Numbers results;
    for (size_t i = 0; i < a.size(); ++i) {
      results.push_back(decode_element(Float16, encode_element(Float16, exact(a[i], b[i]))));
    }
    return same_numbers(results);
  };
  EXPECT_THAT(apply("vadd.f16", a, b), rounded(std::plus<>()));
  EXPECT_THAT(apply("vsub.f16", a, b), rounded(std::minus<>()));
  EXPECT_THAT(apply("vmul.f16", a, b), rounded(std::multiplies<>()));
  EXPECT_THAT(apply("vdiv.f16", a, b), rounded(std::divides<>()));
  EXPECT_THAT(apply("vsqrt.f16", a), rounded([](double x, double) { return std::sqrt(x); }));
}

TEST_F(Elementwise, ZerosInfinitiesAndNan) {
  const Numbers a{0.0, -0.0, NAN, 1, -INFINITY};
  const Numbers b{-0.0, 0.0, 1, NAN, -3};
  for (const std::string type : {".f16", ".f32"}) {
    EXPECT_THAT(apply("vmax" + type, a, b), same_numbers({0.0, 0.0, NAN, NAN, -3}));
    EXPECT_THAT(apply("vmin" + type, a, b), same_numbers({-0.0, -0.0, NAN, NAN, -INFINITY}));
    EXPECT_THAT(apply("vrelu" + type, a), same_numbers({0.0, 0.0, NAN, 1, 0.0}));
    EXPECT_THAT(apply("vabs" + type, a), same_numbers({0.0, 0.0, NAN, 1, INFINITY}));
    EXPECT_THAT(apply("vln" + type, a), same_numbers({-INFINITY, -INFINITY, NAN, 0.0, NAN}));
    EXPECT_THAT(apply("vexp" + type, {0, -INFINITY, INFINITY, NAN, 100}),
                same_numbers({1, 0, INFINITY, NAN, INFINITY}));
    EXPECT_THAT(apply("vsqrt" + type, a), same_numbers({0.0, -0.0, NAN, 1, NAN}));
    EXPECT_THAT(apply("vrec" + type, a),
                same_numbers({INFINITY, -INFINITY, NAN, 0.998046875, -0.0}));
    EXPECT_THAT(apply("vrsqrt" + type, a),
                same_numbers({INFINITY, -INFINITY, NAN, 0.998046875, NAN}));
    EXPECT_THAT(apply("vdiv" + type, {1, 0, -1}, {0, 0, 0}),
                same_numbers({INFINITY, NAN, -INFINITY}));
  }
}

TEST_F(Elementwise, EstimatesAtTheEdgesAndByHand) {
  EXPECT_THAT(apply("vrec.f32", {0x1.FFFFFEp127, 3, 1e-39}),
              ElementsAre(0x1p-128, 341.0 / 1024, INFINITY));
  EXPECT_THAT(apply("vrsqrt.f32", {2, 0.5, 4}),
              ElementsAre(361.0 / 512, 361.0 / 256, 511.0 / 1024));
  EXPECT_THAT(apply("vrec.f16", {65504}), ElementsAre(0x1p-16));
}

TEST_F(Elementwise, EveryNanResultHasOnePattern) {
  put(UInt32, 0x1000, {0xFFC12345, 0x7F800001});
  run("vadds.f32 0x0, 0x1000, 1\nvconv_f322f16 0x100, 0x1000\nvconv_f322bf16z 0x200, 0x1000");
  EXPECT_THAT(get(UInt32, 0, 2), Each(0x7FC00000));
  EXPECT_THAT(get(UInt16, 0x100, 2), Each(0x7E00));
  EXPECT_THAT(get(UInt16, 0x200, 2), Each(0x7FC0));
}

TEST_F(Elementwise, SaturatingModeMapsOnlyShortFloatResults) {
  const Numbers a{60000, -INFINITY, INFINITY};
  const Numbers b{60000, 1, -INFINITY};
  EXPECT_THAT(apply("vadd.f16", a, b), same_numbers({INFINITY, -INFINITY, NAN}));
  run("set_ctrl 0");
  EXPECT_THAT(apply("vadd.f16", a, b), same_numbers({65504, -65504, 0}));
  EXPECT_THAT(apply("vadd.f32", a, b), same_numbers({120000, -INFINITY, NAN}));
  EXPECT_THAT(apply("vconv_f322bf16r", {INFINITY, NAN}), same_numbers({0x1.FEp127, 0}));
}

TEST_F(Elementwise, IntegersWrapUnlessCtrlSaysOtherwise) {
  EXPECT_THAT(apply("vadd.s16", {32767, -5}, {1, 2}), ElementsAre(-32768, -3));
  EXPECT_THAT(apply("vmul.s32", {65536, -7}, {65537, 6}), ElementsAre(65536, -42));
  EXPECT_THAT(apply("vaddrelu.s16", {32767, 3}, {1, 4}), ElementsAre(0, 7));
  run("set_ctrl 1 << 53");
  EXPECT_THAT(apply("vsub.s16", {-32768, -5}, {1, 2}), ElementsAre(-32768, -7));
  EXPECT_THAT(apply("vmuls.s32", {65536, -65536}, {}, ", 65537"),
              ElementsAre(INT32_MAX, INT32_MIN));
  EXPECT_THAT(apply("vshl.s16", {0x4001}, {}, ", 1"), ElementsAre(-32766));
  EXPECT_THAT(apply("vnot.u16", {1}), ElementsAre(0xFFFE));
}

TEST_F(Elementwise, LogicAndShifts) {
  EXPECT_THAT(apply("vand.u16", {0xF0F0}, {0xFF00}), ElementsAre(0xF000));
  EXPECT_THAT(apply("vor.s16", {-256}, {1}), ElementsAre(-255));
  EXPECT_THAT(apply("vshl.u32", {0xFFFFFFFF}, {}, ", 32"), ElementsAre(0));
  EXPECT_THAT(apply("vshr.s16", {-7, 6, 5}, {}, ", 2"), ElementsAre(-2, 1, 1));
  EXPECT_THAT(apply("vshr.s16", {-7, -6, 6, 5}, {}, ", 2, round=1"), ElementsAre(-2, -1, 2, 1));
  EXPECT_THAT(apply("vshr.u16", {0xFFFF}, {}, ", 2, round=1"), ElementsAre(0x3FFF));
  EXPECT_THAT(apply("vshr.s32", {-1, 9}, {}, ", 32"), ElementsAre(-1, 0));
}

TEST_F(Elementwise, ScalarAndFusedForms) {
  EXPECT_THAT(apply("vmaxs.s16", {-4, 9}, {}, ", -2"), ElementsAre(-2, 9));
  EXPECT_THAT(apply("vmins.f32", {-4, 9}, {}, ", 2"), ElementsAre(-4, 2));
  EXPECT_THAT(apply("vlrelu.f16", {-4, 9}, {}, ", 0.25"), ElementsAre(-1, 9));
  EXPECT_THAT(apply("vsubrelu.f32", {1, 5}, {3, 3}), ElementsAre(0, 2));
  EXPECT_THAT(apply("vmulconv_f162s8", {2.5, 100, -100}, {1, 2, 2}), ElementsAre(2, 127, -128));
  EXPECT_THAT(apply("vmulconv_f162u8", {3.5, 100, -100}, {1, 2, 2}), ElementsAre(4, 200, 0));
  EXPECT_THAT(apply("vaddreluconv_s162s8", {30000, -5, 5}, {30000, 1, 1}), ElementsAre(127, 0, 6));
  EXPECT_THAT(apply("vsubreluconv_f322f16", {2050, 1}, {1, 2}), ElementsAre(2048, 0));

  const auto onto_ten = [&](const std::string& mnemonic, const Numbers& b,
                            const std::string& rest) {
    put(find_opcode(mnemonic)->result, 0, {10, 10});
    return apply(mnemonic, {2, -3}, b, rest);
  };
  EXPECT_THAT(onto_ten("vmla.f32", {5, 7}, ""), ElementsAre(20, -11));
  EXPECT_THAT(onto_ten("vmla.f162f32", {60000, 7}, ""), ElementsAre(120010, -11));
  EXPECT_THAT(onto_ten("vmadd.f16", {5, 7}, ""), ElementsAre(25, -23));
  EXPECT_THAT(onto_ten("vmaddrelu.f32", {5, 7}, ""), ElementsAre(25, 0));
  EXPECT_THAT(onto_ten("vaxpy.f162f32", {}, ", 0.5"), ElementsAre(11, 8.5));
}

TEST_F(VectorAddressing, StridesPlaceEveryBlock) {
  put(Int32, 0x1000, ramp(2048));
  run("vadds.s32 0x4000, 0x1000, 1, repeat=3, dst_blk=2, src_blk=3, dst_rep=17, src_rep=1");
  Numbers expected(1024);
  for (int r = 0; r < 3; ++r) {
    for (int lane = 0; lane < 64; ++lane) {
      const int block = lane / 8;
      expected[8 * (17 * r + 2 * block) + lane % 8] = 8 * (r + 3 * block) + lane % 8 + 1;
    }
  }
  EXPECT_EQ(get(Int32, 0x4000, 1024), expected);
  EXPECT_EQ(footprint.steps, 3U);
}

TEST_F(VectorAddressing, ANormalMaskChoosesTheSameLanesOfEveryRepeat) {
  run("set_vector_mask 0x8000000000000000, 0b101\nvector_dup.f16 0x0, 7, repeat=2");
  Numbers expected(256);
  for (const int lane : {0, 2, 127, 128, 130, 255}) expected[lane] = 7;
  EXPECT_EQ(get(Float16, 0, 256), expected);
}

TEST_F(VectorAddressing, ACounterIgnoresRepeatAndMayPass255) {
  run("set_mask_count\nset_vector_mask 0, 300 * 64 + 5\nvector_dup.s32 0x0, 9, repeat=0");
  EXPECT_THAT(get(Int32, 0, 300 * 64 + 5), Each(9));
  EXPECT_THAT(get(Int32, 300 * 256 + 20, 64), Each(0));
  EXPECT_EQ(footprint.steps, 301U);
  EXPECT_EQ(footprint.accesses[0].extent, 300U * 256 + 20);
  EXPECT_THAT(running("set_vector_mask -1, -1\nvabs.f32 0, 0, dst_rep=0, src_rep=0"),
              faults(Fault::Kind::Illegal, "counter mode"));
}

TEST_F(VectorAddressing, DisabledLanesMayLieOutsideUb) {
  run("set_vector_mask 0, 0xFF\nvabs.f32 0x1FFE0, 0x1FFE0");
  EXPECT_THAT(running("set_vector_mask 0, 0x1FF\nvabs.f32 0x1FFE0, 0x0"),
              faults(Fault::Kind::OutOfBounds, ""));
}

TEST_F(VectorAddressing, ANoOpAsksNothingOfItsOperands) {
  for (const char* text :
       {"vadd.f32 -1, 3, 1 << 40, repeat=0", "copy_gm_to_ubuf 7, -1, len_burst=0",
        "copy_ubuf_to_gm_align_b32 -1, 7, n_burst=0, len_burst=3",
        "set_vector_mask -1, 0\nvsel.f32 1, 2, 3, mode=2",
        "set_mask_count\nset_vector_mask 0, 0\nvcadd.f16 1, 1"}) {
    run(text);
    EXPECT_EQ(footprint.count, 0U) << text;
  }
}

TEST_F(VectorAddressing, DstMayAccumulateThroughSrc1) {
  put(Float32, 0x1000, ramp(256));
  run("vadd.f32 0x0, 0x1000, 0x0, repeat=4, dst_rep=0, src1_rep=0");
  EXPECT_EQ(get(Float32, 0, 64), ramp(64, 0 + 64 + 128 + 192, 4));
}

}  // namespace
}  // namespace aicsim::isa
