// The cube side's timing rules, to the cycle, on round_cube_chip.yaml.
#include <gmock/gmock.h>

#include "isa/element.h"
#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

constexpr int kCubeCore = 4;
constexpr int kCoupledCore = 6;

class Cube : public ::testing::Test {
 protected:
  sim::LaunchResult run(const std::string& text) { return rig.run(".core cube\n" + text); }
  Rig::Spans spans(Pipe pipe) const { return rig.spans_of(pipe, kCubeCore); }
  // Of the last instruction on the pipe.
  Cycle duration(Pipe pipe) const { return spans(pipe).back().second - spans(pipe).back().first; }

  Rig rig{round_cube_chip()};
};

TEST_F(Cube, TakesAStepForEachPairOfFractalsAndOverlapsItsLatency) {
  const auto result = run(R"(mad.f16 0, 0, 0, m=32, k=64, n=48, init=1
                             mad.f32 0, 0, 0, m=17, k=9, n=16, init=1
                             mad.s8 0, 0, 0, m=1, k=64, n=1, init=1
                             mad.f16 0, 0, 0, m=0, k=64, n=16, init=1)");
  // 2 x 4 x 3 steps, 2 x 2 x 1 slow ones, 1 x 2 x 1, and none.
  EXPECT_THAT(spans(Pipe::M),
              ElementsAre(Pair(1, 27 + 20), Pair(27, 37 + 20), Pair(37, 41 + 20), Pair(41, 41)));
  EXPECT_EQ(counters_of(result, Pipe::M).busy_cycles, 60);
}

TEST_F(Cube, Hf32DoublesTheRateOfFloat32) {
  run("set_ctrl 1 << 46\n mad.f32 0, 0, 0, m=32, k=32, n=32, init=1");
  EXPECT_EQ(duration(Pipe::M), 2 + 16 + 20);
}

TEST_F(Cube, AMoveGoesAtTheWidthOfItsPath) {
  const auto result = run(R"(load_cbuf_to_ca 0, 0, repeat=8
                             load_cbuf_to_cb 0, 0, repeat=8
                             create_ca_matrix.b16 0, 0, length=4
                             copy_cbuf_to_bt 0, 0, n_burst=4, len_burst=2, src_gap=1)");
  EXPECT_THAT(spans(Pipe::MTE1), ElementsAre(Pair(1, 19 + 10), Pair(19, 53 + 10), Pair(53, 63 + 10),
                                             Pair(63, 63 + 16 + 6)));
  const auto& from_l1 = result.counters.memory.path_bytes[index_of(Space::L1)];
  EXPECT_EQ(from_l1[index_of(Space::L0A)], 4096);
  EXPECT_EQ(from_l1[index_of(Space::BT)], 512);
}

TEST_F(Cube, AMoveAndALoadHoldEachOtherUpOnlyInOneBankOfL1) {
  const auto ends = [](int source) {
    Rig banked(
        round_cube_chip({"cores.cube.buffers.L1={bytes: 65536, banks_per_group: 2, read_stall: "
                         "0.5, write_stall: 1}"}));
    banked.tensor("X", 8192);
    banked.defines["SOURCE"] = source;
    const std::string text =
        ".core cube\n copy_gm_to_cbuf 0, X, len_burst=256\n load_cbuf_to_cb 0, SOURCE, repeat=8";
    banked.run(text);  // warms L2
    banked.run(text);
    return std::pair(banked.spans_of(Pipe::MTE2, kCubeCore).at(0).second,
                     banked.spans_of(Pipe::MTE1, kCubeCore).at(0).second);
  };
  EXPECT_THAT(ends(32768), Pair(1 + 4 + 128 + 100, 2 + 34 + 10));
  EXPECT_THAT(ends(8192), Pair(1 + 4 + 128 + 34 + 100, 2 + 34 + 17 + 10));
}

TEST_F(Cube, Img2colPaysForItsStrideAndForEachRowOfTheOutput) {
  const auto per_fractal = [&](int width, int stride) {
    rig.defines["W"] = width;
    rig.defines["STRIDE"] = stride;
    run(R"(set_fmatrix W | 8 << 16
           img2colv2_cbuf_to_ca.b16 0, 0, step_k=32, step_m=16, stride_w=STRIDE, channels=32)");
    return (duration(Pipe::MTE1) - 2 - 10) / 2;
  };
  // The vendor's table.
  EXPECT_EQ(per_fractal(16, 1), 2);
  EXPECT_EQ(per_fractal(4, 1), 4 + 2);
  EXPECT_EQ(per_fractal(32, 2), 2 * 2);
  EXPECT_EQ(per_fractal(32, 4), 2 * 4 + 2);
  EXPECT_EQ(per_fractal(32, 8), 16);
  EXPECT_EQ(per_fractal(48, 3), 16);
}

TEST_F(Cube, ALoadFromGmGoesAtTheLesserOfItsPortAndItsPath) {
  rig.tensor("X", 8192);
  const auto warm = [&](const std::string& load) {
    run(load);
    run(load);
    return duration(Pipe::MTE2);
  };
  EXPECT_EQ(warm("copy_gm_to_cbuf 0, X, len_burst=128"), 4 + 64 + 100);
  EXPECT_EQ(warm("load_gm_to_ca 0, X, repeat=8"), 4 + 256 + 100);
  EXPECT_EQ(warm("copy_gm_to_cbuf_multi_nd2nz_b16 0, X, n=16, d=128, src_d=256, dst_c0_stride=16"),
            4 + 6 + 128 + 100 + 7);
  EXPECT_EQ(warm("copy_gm_to_cbuf_multi_nd2nz_b16 0, X, nd_num=2, n=8, d=128, src_d=256, "
                 "src_matrix_stride=2048, dst_c0_stride=16, dst_matrix_stride=128"),
            4 + 6 + 128 + 100 + 7);
}

TEST_F(Cube, FixPipeGoesAtThePaceOfL0CAndWritesThroughL2) {
  rig.tensor("Y", 4096);
  const auto result =
      run("copy_matrix_cc_to_gm.f322f16 Y, 0, n=32, m=32, dst_stride=32, src_stride=32");
  EXPECT_EQ(duration(Pipe::FIX), 4 + 4096 / 64 + 50);
  EXPECT_EQ(result.counters.memory.path_bytes[index_of(Space::L0C)][index_of(Space::GM)], 2048);
  EXPECT_EQ(result.counters.memory.l2_write_misses, 4);
  EXPECT_EQ(result.counters.memory.hbm_read_bytes, 0);
}

TEST_F(Cube, AFillCompletesAfterTheLoadBeforeIt) {
  rig.tensor("X", 512);
  run("copy_gm_to_cbuf 0, X, len_burst=16\n create_cbuf_matrix.b16 512, 0, length=16");
  const Cycle loaded = 1 + 16 + 200 + 100;
  EXPECT_THAT(spans(Pipe::MTE2), ElementsAre(Pair(1, loaded), Pair(1 + 4 + 8, loaded)));
}

TEST_F(Cube, UnitFlagsLetEachSideFollowTheOther) {
  const auto result = run(R"(mad.f16 0, 0, 0, m=64, k=64, n=64, init=1, unit_flag=3
         copy_matrix_cc_to_cbuf.f322f16 0, 0, n=64, m=64, dst_stride=64, src_stride=64, unit_flag=3
         mad.f16 0, 0, 0, m=64, k=64, n=64, init=1, unit_flag=2)");
  // The first of 32 units is full at 1 + 20 + 2, and FixPipe sees that 4 later. It is the slower.
  EXPECT_THAT(spans(Pipe::FIX), ElementsAre(Pair(2, 27 + 128 + 10)));
  EXPECT_EQ(rig.records_of(Pipe::FIX, kCubeCore)[0].delays.blocked, 25);
  // The last is seen to be empty at 159, and the cube comes to it 63 cycles after it begins.
  EXPECT_THAT(spans(Pipe::M), ElementsAre(Pair(1, 87), Pair(67, 159 - 63 + 66 + 20)));

  // The profiler counts the waits, but for the part in which the first `mad` is still at work.
  const auto& pipes = result.counters.cores.at(0).pipes;
  EXPECT_EQ(pipes[index_of(Pipe::FIX)].busy_cycles, 128 + 10);
  EXPECT_EQ(pipes[index_of(Pipe::FIX)].active_cycles(), 25 + 128 + 10);
  EXPECT_EQ(pipes[index_of(Pipe::M)].unit_wait_cycles, 159 - 63 - 87);
}

TEST_F(Cube, UnitsThatNeverFillOrEmptyAreADeadlock) {
  const std::string product = "mad.f16 0, 0, 0, m=16, k=16, n=16, init=1, unit_flag=";
  const auto unfilled = run(product +
                            "2\n copy_matrix_cc_to_cbuf.f32 0, 0, n=16, m=16, "
                            "dst_stride=32, src_stride=16, unit_flag=3");
  EXPECT_EQ(unfilled.findings.at(0).kind, "deadlock");
  EXPECT_THAT(unfilled.findings[0].message, HasSubstr("waits for a `mad` with unit_flag=3"));
  EXPECT_THAT(run(product + "3\n" + product + "3").findings.at(0).message,
              HasSubstr("waits for a FixPipe"));
  EXPECT_TRUE(run(product + "3").completed) << "a launch starts with every unit empty";
}

// Three tiles through one L0C, whose sums are 64, 128 and 192.
TEST_F(Cube, ResultsAreRightOnlyIfSomethingOrdersTheCubeAndFixPipe) {
  rig.tensor("Y", 3 * 64 * 64 * 4);
  const auto is_right = [&](int last_flag, int earlier_flag) {
    rig.defines["LAST"] = last_flag;
    rig.defines["EARLIER"] = earlier_flag;
    const std::string tile = "0, 0, 0, m=64, k=64, n=64, ";
    std::string text = R"(create_ca_matrix.b16 0, 0x3C00, length=16
                          create_cb_matrix.b16 0, 0x3C00, length=16
                          pipe_barrier ALL)";
    for (int i = 0; i < 3; ++i) {
      for (int k = 0; k <= i; ++k) {
        text += "\nmad.f16 " + tile + (k == 0 ? "init=1" : "init=0") +
                (k == i ? ", unit_flag=LAST" : ", unit_flag=EARLIER");
      }
      text += "\ncopy_matrix_cc_to_gm.f32 Y + 16384 * " + std::to_string(i) +
              ", 0, n=64, m=64, dst_stride=64, src_stride=64, unit_flag=LAST, nz2nd=1";
    }
    const Cycle cycles = run(text).cycles;
    const std::vector<float> y = rig.read<float>("Y");
    rig.options.timing_only = true;
    EXPECT_EQ(run(text).cycles, cycles);
    rig.options.timing_only = false;
    for (size_t i = 0; i < y.size(); ++i) {
      const size_t products = 64 * (1 + i / 4096);
      if (y[i] != static_cast<float>(products)) return false;
    }
    return true;
  };
  run("copy_gm_to_cbuf 0, Y, len_burst=1536");  // so that every run finds Y in L2
  EXPECT_FALSE(is_right(0, 0));
  EXPECT_TRUE(is_right(3, 2));
}

TEST_F(Cube, ACoupledCoreSendsResultsThroughTheVectorPipe) {
  rig.tensor("Y", 512);
  const auto result = rig.run(R"(.core coupled
      vector_dup.f16 0, 2.0, repeat=2
      set_flag V, MTE3, 0
      wait_flag V, MTE3, 0
      copy_ubuf_to_cbuf 0, 0, len_burst=16
      set_flag MTE3, MTE1, 0
      wait_flag MTE3, MTE1, 0
      load_cbuf_to_ca 0, 0
      load_cbuf_to_cb 0, 0
      set_flag MTE1, M, 0
      wait_flag MTE1, M, 0
      mad.f16 0, 0, 0, m=16, k=16, n=16, init=1
      set_flag M, V, 0
      wait_flag M, V, 0
      copy_matrix_cc_to_ubuf.f322f16 0, 0, len_burst=1
      set_flag V, MTE3, 1
      wait_flag V, MTE3, 1
      copy_ubuf_to_gm Y, 0, len_burst=16)");
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_THAT(rig.read<uint16_t>("Y"), Each(isa::encode_element(DType::Float16, 64)));
  // Each flag takes 3. The fill ends at 23, the copy at 35, the loads at 58 and `mad` at 84.
  EXPECT_THAT(rig.spans_of(Pipe::V, kCoupledCore).at(3), Pair(87, 87 + 3 + 4 + 12));
}

TEST_F(Cube, WhatACoreLacksIsAFinding) {
  const auto complaint = [&](const std::string& text) {
    const traces::Finding finding = rig.run(text).findings.at(0);
    EXPECT_EQ(finding.kind, "illegal");
    return finding.message;
  };
  EXPECT_THAT(complaint(".core cube\n mad.bf16 0, 0, 0, 16, 16, 16, 1"),
              HasSubstr("cannot multiply bfloat16"));
  EXPECT_THAT(complaint(".core cube\n copy_cbuf_to_fbuf 0, 0, len_burst=1"),
              HasSubstr("no path from L1 to FB"));
  EXPECT_THAT(complaint(".core coupled\n mov r1, 2\n vsel.f16 0, 0, 0, mode=r1"),
              HasSubstr("takes mode 0 only, not 2"));
}

}  // namespace
}  // namespace aicsim::testing
