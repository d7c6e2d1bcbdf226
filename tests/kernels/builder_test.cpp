// The explicit builder, on the vector cores.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "isa/assembly.h"
#include "kernels/tik/tik.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::ElementsAre;
using tik::Expr;

constexpr DType kF32 = DType::Float32;

TEST(Builder, SharesALoopAmongBlocksAndBuffersIt) {
  constexpr int64_t kRows = 23;
  constexpr int64_t kColumns = 1003;
  const auto run = [&](int64_t buffers) {
    tik::Kernel k("scale_rows", default_chip());
    const tik::Tensor x = k.global("x", kF32, {kRows, kColumns});
    const tik::Tensor y = k.global("y", kF32, {kRows, kColumns});
    k.for_range(kRows,
                [&](const Expr& row) {
                  const tik::Tensor tile = k.tensor("tile", Space::UB, kF32, {kColumns});
                  k.copy(tile, x[row]);
                  k.compute(tik::Op::Mul, tile, {tile, 2});
                  k.compute(tik::Op::Sub, tile, {tile, 0.5});
                  k.copy(y[row], tile);
                },
                {.buffers = buffers, .blocks = 3});
    const Array in = Dice(1).array(kF32, {kRows, kColumns}, -1, 1);
    Arrays out{{"y", {kF32, in.shape}}};
    const Cycle cycles = execute(k.compile(), {{"x", in}}, out);
    std::vector<double> expected;
    for (const double value : in.values) expected.push_back(round_to(kF32, 2 * value - 0.5));
    EXPECT_EQ(out["y"].values, expected);
    return cycles;
  };
  EXPECT_LT(run(2), run(1));
}

TEST(Builder, ScalarsCarryDataIntoBranchesCountsAndAddresses) {
  tik::Kernel k("run_lengths", default_chip());
  const tik::Tensor lengths = k.global("lengths", DType::Int32, {8});
  const tik::Tensor y = k.global("y", DType::Int32, {8});
  const tik::Tensor in = k.tensor("in", Space::UB, DType::Int32, {8});
  const tik::Tensor out = k.tensor("out", Space::UB, DType::Int32, {8});
  k.data_move(in, lengths, 1, 1);
  k.fill(out, -1);
  const tik::Scalar next = k.scalar("next");
  k.for_range(8, [&](const Expr& i) {
    const tik::Scalar left = k.scalar("left", k.load(in[i]));
    k.when(
        is_less(0, left),
        [&] {
          // The count and the condition stay as they were.
          k.for_range(left, [&](const Expr&) {
            k.store(out[next], i * 100 + Expr(60) / left);
            k.set(next, next + 1);
            k.set(left, left - 1);
          });
        },
        [&] { k.store(out[7], next); });
  });
  k.data_move(y, out, 1, 1);
  Arrays outputs{{"y", {DType::Int32, {8}}}};
  execute(k.compile(), {{"lengths", {DType::Int32, {8}, {2, 0, 0, 3, 0, 0, 0, 1}}}}, outputs);
  EXPECT_THAT(outputs["y"].values, ElementsAre(30, 60, 320, 330, 360, 760, -1, 5));
}

TEST(Builder, AVectorResultRegisterWaitsForItsPipe) {
  tik::Kernel k("total", default_chip());
  const tik::Tensor x = k.global("x", kF32, {4096});
  const tik::Tensor y = k.global("y", kF32, {1});
  const tik::Tensor tile = k.tensor("tile", Space::UB, kF32, {4096});
  const tik::Tensor total = k.tensor("total", Space::UB, kF32, {1});
  k.copy(tile, x);
  k.mask_lanes(64);
  k.call("vcadd", {{"dst", tile}, {"src", tile}, {"repeat", 64}, {"mode", 1}});
  k.store(total, k.call("get_acc_val"));
  k.copy(y, total);
  Arrays out{{"y", {kF32, {1}}}};
  execute(k.compile(), {{"x", {kF32, {4096}, std::vector<double>(4096, 0.25)}}}, out);
  EXPECT_THAT(out["y"].values, ElementsAre(1024));
}

TEST(Builder, OwnAddressesAndFlagsAreWrittenExactly) {
  tik::Kernel k("exact", default_chip(), {.own_flags = true});
  const tik::Tensor x = k.global("x", DType::Float16, {128});
  const tik::Tensor tile = k.tensor("tile", Space::UB, DType::Float16, {128}, {.address = 0x7F00});
  k.data_move(tile, x, 1, 8);
  k.set_flag(Pipe::MTE2, Pipe::V, 3);
  k.wait_flag(Pipe::MTE2, Pipe::V, 3);
  k.call("vadds", {{"dst", tile}, {"src", tile}, {"scalar", 1}});
  k.call("vabs", {{"dst", tile + 16}, {"src", tile}});
  k.barrier(Pipe::All);
  isa::Program program = k.compile().launches.at(0).program;
  isa::Program expected = isa::assemble(R"(.kernel exact
      get_arg r0, 0
      copy_gm_to_ubuf 0x7F00, r0, len_burst=8
      set_flag MTE2, V, 3
      wait_flag MTE2, V, 3
      vadds.f16 0x7F00, 0x7F00, 1.0
      vabs.f16 0x7F20, 0x7F00
      pipe_barrier ALL
      end)",
                                        "")[0];
  EXPECT_THAT(program.statements[1].source.file, ::testing::EndsWith("builder_test.cpp"));
  EXPECT_EQ(program.statements[5].source.line, program.statements[1].source.line + 4);
  for (isa::Program* both : {&program, &expected}) {
    for (isa::Statement& statement : both->statements) statement.source = {};
  }
  EXPECT_EQ(isa::disassemble(program), isa::disassemble(expected));
}

TEST(Builder, TransposesThroughAddressRegisters) {
  tik::Kernel k("transpose", default_chip());
  const tik::Tensor x = k.global("x", DType::Float16, {5, 16, 16});
  const tik::Tensor y = k.global("y", DType::Float16, {5, 16, 16});
  k.for_range(5,
              [&](const Expr& i) {
                const tik::Tensor in = k.tensor("in", Space::UB, DType::Float16, {16, 16});
                const tik::Tensor out = k.tensor("out", Space::UB, DType::Float16, {16, 16});
                std::vector<tik::Tensor> in_rows;
                std::vector<tik::Tensor> out_rows;
                for (int row = 0; row < 16; ++row) {
                  in_rows.push_back(in[row]);
                  out_rows.push_back(out[row]);
                }
                k.copy(in, x[i]);
                k.transpose_blocks(out_rows, in_rows);
                k.copy(y[i].as(DType::Int32), out.as(DType::Int32));
              },
              {.buffers = 2});
  const Array in = Dice(2).array(DType::Float16, {5, 16, 16}, -9, 9);
  Arrays out{{"y", {in.dtype, in.shape}}};
  execute(k.compile(), {{"x", in}}, out);
  for (size_t i = 0; i < in.values.size(); ++i) {
    ASSERT_EQ(out["y"].values[i], in.values[i / 256 * 256 + i % 16 * 16 + i / 16 % 16]) << i;
  }
}

TEST(Builder, MisuseNamesTheLineAndTheCause) {
  using Misuse = std::function<void(tik::Kernel&, const tik::Tensor&, const tik::Tensor&)>;
  const auto expect_refusal = [](const std::string& cause, const Misuse& misuse) {
    tik::Kernel k("k", default_chip());
    const tik::Tensor gm = k.global("gm", kF32, {4, 64});
    const tik::Tensor ub = k.tensor("ub", Space::UB, kF32, {4, 64});
    EXPECT_THAT(
        [&] {
          misuse(k, gm, ub);
          k.compile();
        },
        ::testing::ThrowsMessage<InputError>(::testing::AllOf(
            ::testing::HasSubstr("builder_test.cpp:"), ::testing::HasSubstr(cause))));
  };
  using K = tik::Kernel&;
  using T = const tik::Tensor&;
  expect_refusal("did you mean 'set_ctrl'", [](K k, T, T) { k.call("set_ctl"); });
  expect_refusal("no operand 'scr'", [](K k, T, T ub) {
    k.call("vexp", {{"dst", ub}, {"scr", ub}});
  });
  expect_refusal("needs its operand src", [](K k, T, T ub) { k.call("vexp", {{"dst", ub}}); });
  expect_refusal("'gm' is in GM", [](K k, T gm, T ub) {
    k.call("vexp", {{"dst", ub}, {"src", gm}});
  });
  expect_refusal("0 to 4095, not 5000", [](K k, T gm, T ub) { k.data_move(ub, gm, 5000, 1); });
  expect_refusal("does not fit axis 1", [](K, T, T ub) { ub.slice(1, 60, 8); });
  expect_refusal("start on a 32-byte block", [](K k, T, T ub) { k.fill(ub.slice(1, 3, 8), 0); });
  expect_refusal("own_flags", [](K k, T, T) { k.set_flag(Pipe::V, Pipe::MTE3, 0); });
  expect_refusal("never ended", [](K k, T, T) { k.begin_for(3); });
  expect_refusal("must be a number", [](K k, T, T ub) {
    k.compute(tik::Op::LeakyRelu, ub, {ub, ub});
  });
  expect_refusal("cannot be at",
                 [](K k, T, T) { k.tensor("t", Space::UB, kF32, {8}, {.address = 1 << 20}); });
  expect_refusal("which the vector cores of ascend910b1 lack",
                 [](K k, T gm, T) { k.data_move(k.tensor("t", Space::L1, kF32, {8}), gm, 1, 1); });
  expect_refusal("outside the block that defines it", [](K k, T, T ub) {
    const Expr i = k.begin_for(4);
    k.fill(ub[i], 0);
    k.end();
    k.fill(ub[i], 1);
  });
  expect_refusal("outside the loop that declares it", [](K k, T, T) {
    k.begin_for(4);
    const tik::Tensor inner = k.tensor("inner", Space::UB, kF32, {8});
    k.end();
    k.fill(inner, 1);
  });
}

}  // namespace
}  // namespace aicsim::kernels::testing
