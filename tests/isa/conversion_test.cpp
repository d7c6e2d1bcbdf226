#include <bit>
#include <cmath>

#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

using enum DType;
using testing::ElementsAre;
using Conversion = BenchCore;

TEST_F(Conversion, EveryRowToAnIntegerRoundsAsItsLetterSays) {
  const Numbers x{0.5, 1.5, 2.5, -0.5, -1.5, 2.25, -2.75};
  for (const std::string row :
       {"vconv_f322s16", "vconv_f322s32", "vconv_f322s64", "vconv_f322f32", "vconv_f162s8",
        "vconv_f162s16", "vconv_f162s32", "vconv_bf162s32"}) {
    SCOPED_TRACE(row);
    EXPECT_THAT(apply(row + "r", x), same_numbers({0, 2, 2, 0, -2, 2, -3}));
    EXPECT_THAT(apply(row + "a", x), same_numbers({1, 2, 3, -1, -2, 2, -3}));
    EXPECT_THAT(apply(row + "f", x), same_numbers({0, 1, 2, -1, -2, 2, -3}));
    EXPECT_THAT(apply(row + "c", x), same_numbers({1, 2, 3, 0, -1, 3, -2}));
    EXPECT_THAT(apply(row + "z", x), same_numbers({0, 1, 2, 0, -1, 2, -2}));
  }
}

TEST_F(Conversion, EveryRowToAFloatRoundsAsItsLetterSays) {
  // From `big` up, the result type holds only even numbers.
  for (const auto& [name, big] : {std::pair{"vconv_f322f16", 0x1p11},
                                  {"vconv_s162f16", 0x1p11},
                                  {"vconv_f322bf16", 0x1p8},
                                  {"vconv_s322f32", 0x1p24},
                                  {"vconv_s642f32", 0x1p24}}) {
    const std::string row = name;
    SCOPED_TRACE(row);
    const Numbers x{big + 1, big + 3, -big - 1};
    EXPECT_EQ(apply(row + "r", x), Numbers({big, big + 4, -big}));
    EXPECT_EQ(apply(row + "a", x), Numbers({big + 2, big + 4, -big - 2}));
    EXPECT_EQ(apply(row + "f", x), Numbers({big, big + 2, -big - 2}));
    EXPECT_EQ(apply(row + "c", x), Numbers({big + 2, big + 4, -big}));
    EXPECT_EQ(apply(row + "z", x), Numbers({big, big + 2, -big}));
  }
  EXPECT_THAT(apply("vconv_f322f16o", {2049, 2051, 2052, 1e9}),
              ElementsAre(2050, 2050, 2052, 65504));
}

TEST_F(Conversion, IntegerResultsSaturateOrKeepTheLowBits) {
  const Numbers x{70000, -0x1p40, NAN, INFINITY};
  EXPECT_THAT(apply("vconv_f322s16r", x), ElementsAre(32767, -32768, 0, 32767));
  EXPECT_THAT(apply("vconv_f322s64z", {-1e30, 0x1p63}), ElementsAre(-0x1p63, 0x1p63));
  EXPECT_THAT(apply("vconv_f162u8", {-1, 300}), ElementsAre(0, 255));
  EXPECT_THAT(apply("vconv_s642s32", {0x1p40, -5}), ElementsAre(INT32_MAX, -5));
  run("set_ctrl 1 << 59");
  EXPECT_THAT(apply("vconv_f322s16r", x), ElementsAre(70000 - 65536, 0, 0, 32767));
  EXPECT_THAT(apply("vconv_s322s16", {0x18000}), ElementsAre(-32768));
  EXPECT_THAT(apply("vconv_f322s64z", {0x1.8p63}), ElementsAre(-0x1p62));
}

TEST_F(Conversion, WideningIsExactAcrossRepeats) {
  const Numbers x = ramp(200, -100);
  for (const char* row :
       {"vconv_f162f32", "vconv_bf162f32", "vconv_s82f16", "vconv_s162f32", "vconv_s322s64"}) {
    EXPECT_EQ(apply(row, x), x) << row;
  }
  EXPECT_EQ(apply("vconv_u82f16", ramp(256)), ramp(256));
}

TEST_F(Conversion, TwoS4ShareAByteLowNibbleFirst) {
  put(Float16, 0x1000, {1, -2, 9, -9});
  run("set_vector_mask 0, 0xF\nvconv_f162s4 0x0, 0x1000\nvconv_s42f16 0x100, 0x0");
  EXPECT_THAT(get(UInt8, 0, 3), ElementsAre(0xE1, 0x87, 0));
  EXPECT_THAT(get(Float16, 0x100, 4), ElementsAre(1, -2, 7, -8));
  EXPECT_EQ(footprint.accesses[1].runs, 2U);
  EXPECT_THAT(running("set_vector_mask 0, 0x7\nvconv_f162s4 0x0, 0x1000"),
              faults(Fault::Kind::Illegal, "pairs"));
}

TEST_F(Conversion, DeqScalesWithoutOverflowingOnTheWay) {
  run("set_deqscale f16(1 / 1024)");
  EXPECT_THAT(apply("vconv_deq", {1 << 25, -1536}), ElementsAre(32768, -1.5));
}

TEST_F(Conversion, QuantisationFillsHalfOfEachBlock) {
  put(Int16, 0x1000, {5, 7, 1000, -1000});
  put(Int16, 0x1020, {20});
  run(R"(set_deqscale f32(0.5) | (-200 & 0x1FF) << 37
         vconv_deqs162b8l 0x0, 0x1000
         set_deqscale f32(0.5) | (-200 & 0x1FF) << 37 | 1 << 46
         vconv_deqs162b8h 0x0, 0x1000
         set_deqscale f32(0.5) | 3 << 37 | 1 << 46
         vconv_deqs162b8l 0x100, 0x1000)");
  EXPECT_THAT(get(UInt8, 0, 4), ElementsAre(0, 0, 55, 0));
  EXPECT_THAT(get(Int8, 16, 4), ElementsAre(-128, -128, 55, -128));
  EXPECT_THAT(get(Int8, 0x100, 4), ElementsAre(5, 7, 127, -128));
  EXPECT_THAT(get(Int8, 0x120, 1), ElementsAre(13));
}

TEST_F(Conversion, VectorQuantisationHasAWordForEachElementOfABlock) {
  for (int e = 0; e < 16; ++e) {
    put(UInt32, 0x2000 + 8 * e,
        {static_cast<double>(std::bit_cast<uint32_t>(static_cast<float>(e)))});
  }
  put(Int16, 0x1000, Numbers(128, 3));
  run("set_deqscale 0x2000 / 32\nvconv_vdeqs162b8l 0x0, 0x1000");
  EXPECT_EQ(get(UInt8, 7 * 32, 16), ramp(16, 0, 3));
}

}  // namespace
}  // namespace aicsim::isa
