#include <fmt/format.h>

#include <cmath>

#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

using enum DType;
using testing::ElementsAre;
using Comparison = BenchCore;
using Reduction = BenchCore;

TEST_F(Comparison, EveryConditionIsFalseForNan) {
  for (const DType dtype : {Float16, Float32}) {
    put(dtype, 0x1000, {1, 2, 3, NAN});
    put(dtype, 0x2000, Numbers(4, 2));
    for (const auto& [condition, bits] : {std::pair{"eq", 0b0010},
                                          {"ne", 0b0101},
                                          {"lt", 0b0001},
                                          {"gt", 0b0100},
                                          {"le", 0b0011},
                                          {"ge", 0b0110}}) {
      const std::string suffix = fmt::format("_{}.{}", condition, suffix_of(dtype));
      run(fmt::format(R"(vcmpv{0} 0x0, 0x1000, 0x2000
                         vcmpvs{0} 0x20, 0x1000, 2
                         vcmp{0} 0x1000, 0x2000
                         get_cmpmask 0x40)",
                      suffix));
      for (const size_t at : {0x0, 0x20, 0x40})
        EXPECT_EQ(static_cast<int>(ub[at]) & 15, bits) << suffix;
    }
  }
}

TEST_F(Comparison, StreamsAreContiguousAndIgnoreTheMask) {
  put(Int32, 0x1000, ramp(128, 1 << 24));
  run("set_vector_mask 0, 1\nvcmpvs_eq.s32 0x0, 0x1000, (1 << 24) + 73, repeat=2");
  EXPECT_THAT(get(UInt32, 0, 4), ElementsAre(0, 0, 1 << 9, 0));
}

TEST_F(Comparison, DisabledLanesKeepTheirBitOfCmpmask) {
  put(UInt8, 0x100, {0xF0});
  run("set_cmpmask 0x100\nset_vector_mask 0, 0x3C\nvcmp_ne.f32 0x0, 0x0");
  EXPECT_EQ(state.vector.compare_mask[0], 0xC0U);
}

TEST_F(Comparison, SelectHasThreeModes) {
  put(Float32, 0x1000, ramp(128, 100));
  put(Float32, 0x2000, ramp(128, 500));
  put(UInt8, 0x3000, {0b01, 0, 0, 0, 0, 0, 0, 0, 0b10});
  const auto first_two_of_each_repeat = [&](const std::string& text) {
    run(text);
    const Numbers all = get(Float32, 0, 66);
    return Numbers{all[0], all[1], all[64], all[65]};
  };
  EXPECT_THAT(
      first_two_of_each_repeat("set_cmpmask 0x3000\nvsel.f32 0x0, 0x1000, 0x2000, repeat=2"),
      ElementsAre(100, 501, 164, 565));
  EXPECT_THAT(first_two_of_each_repeat("st_ub.f32 0x4000, -7\nset_cmpmask 0x4000\n"
                                       "vsel.f32 0x0, 0x1000, 0x3000, repeat=2, mode=1"),
              ElementsAre(100, -7, -7, 165));
  EXPECT_THAT(first_two_of_each_repeat("vector_dup.u32 0x4000, 0x3000\nset_cmpmask 0x4000\n"
                                       "vsel.f32 0x0, 0x1000, 0x2000, repeat=2, mode=2"),
              ElementsAre(100, 501, 564, 165));
  EXPECT_THAT(running("st_ub.u32 0x4000, 0x20000\nset_cmpmask 0x4000\nvsel.f32 0, 0, 0, mode=2"),
              faults(Fault::Kind::OutOfBounds, "CMPMASK"));
}

TEST_F(Reduction, SumsFormATreeThatRoundsAtEachLevel) {
  // From left to right these would give 2048 and infinity.
  EXPECT_EQ(apply("vcadd.f16", {2048, 1, 1, 1})[0], 2050);
  EXPECT_EQ(apply("vcadd.f16", {60000, 0, 60000, -60000})[0], 60000);
  EXPECT_TRUE(std::isnan(apply("vcadd.f16", {60000, 60000, -60000, -60000})[0]));
  EXPECT_TRUE(std::signbit(apply("vcadd.f32", {-0.0})[0]));
}

TEST_F(Reduction, DstRepCountsResults) {
  put(Float32, 0x1000, ramp(192));
  run("vcadd.f32 0x4, 0x1000, repeat=3, dst_rep=2");
  EXPECT_THAT(get(Float32, 0, 6), ElementsAre(0, 2016, 0, 2016 + 4096, 0, 2016 + 8192));
}

TEST_F(Reduction, ModeOneSumsIntoARegister) {
  put(Float32, 0x1000, Numbers(200, 1));
  state.vector.accumulator = 0x3F800000;
  EXPECT_EQ(r0_after("set_mask_count\nset_vector_mask 0, 130\nvcadd.f32 0x0, 0x1000, mode=1\n"
                     "get_acc_val r0\ncvt_f322s64 r0, r0"),
            130U);
  EXPECT_THAT(get(Float32, 0, 1), ElementsAre(0));
}

TEST_F(Reduction, ExtremesComeInFourOrders) {
  put(Float16, 0x1000, {1, 2, -3, 2});
  put(Float16, 0x1100, {0, 0, 0, 0, 0, 4});
  const auto words = [&](const std::string& text) {
    put(UInt16, 0, Numbers(4, 9));
    run(text);
    return get(UInt16, 0, 4);
  };
  EXPECT_THAT(words("vcmax.f16 0, 0x1000, repeat=2"), ElementsAre(0x4000, 1, 0x4400, 5));
  EXPECT_EQ(r0_after("get_max_min_cnt r0"), uint64_t{133} << 32 | 0x4400);
  EXPECT_THAT(words("vcmin.f16 0, 0x1000, repeat=2, order=1"), ElementsAre(2, 0xC200, 0, 0));
  EXPECT_THAT(words("vcmax.f16 0, 0x1000, repeat=2, order=2"), ElementsAre(0x4000, 0x4400, 9, 9));
  EXPECT_THAT(words("vcmax.f16 0, 0x1000, repeat=2, order=3"), ElementsAre(1, 0, 5, 0));
}

TEST_F(Reduction, ExtremesSeeOnlyEnabledLanesAndPropagateNan) {
  put(Float32, 0x1000, {5, -INFINITY, -INFINITY, NAN, NAN});
  run("set_vector_mask 0, 0b110\nvcmax.f32 0, 0x1000\nset_vector_mask 0, -1\nvcmin.f32 8, 0x1000");
  EXPECT_THAT(get(UInt32, 0, 4), ElementsAre(0xFF800000, 1, 0x7FC00000, 3));
}

TEST_F(Reduction, GroupsWithNoEnabledLaneWriteNothing) {
  put(Float32, 0x1000, ramp(64, 1));
  run(R"(vector_dup.f32 0x0, -1, repeat=4
         set_vector_mask 0, 0x0600FD
         vcgadd.f32 0x0, 0x1000
         vcgmax.f32 0x20, 0x1000
         vcgmin.f32 0x40, 0x1000
         vcpadd.f32 0x80, 0x1000)");
  EXPECT_THAT(get(Float32, 0x0, 4), ElementsAre(34, -1, 37, -1));
  EXPECT_THAT(get(Float32, 0x20, 4), ElementsAre(8, -1, 19, -1));
  EXPECT_THAT(get(Float32, 0x40, 4), ElementsAre(1, -1, 18, -1));
  EXPECT_THAT(get(Float32, 0x80, 11), ElementsAre(1, 7, 11, 15, -1, -1, -1, -1, 18, 19, -1));
}

}  // namespace
}  // namespace aicsim::isa
