// `mad`, and the ways out of L0C.
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

using enum DType;
using enum Space;

class Mad : public BenchCore {
 protected:
  Numbers small_numbers(size_t count) {
    Numbers values(count);
    for (double& value : values) value = static_cast<double>(random() % 15) - 7;
    return values;
  }

  // Lays out row-major A and B, with padding that would spoil any sum that it got into.
  void load(DType dtype, const Numbers& a, const Numbers& b, int m, int k, int n, int k_unit) {
    const int k0 = 32 / bytes_of(dtype);
    const int a_k1 = (k + k_unit - 1) / k_unit * k_unit / k0;
    const int n1 = (n + 15) / 16;
    Numbers zz((m + 15) / 16 * a_k1 * 16 * k0, dtype == Int8 ? 99 : NAN);
    Numbers nz(a_k1 * n1 * 16 * k0, zz[0]);
    for (int p = 0; p < k; ++p) {
      for (int i = 0; i < m; ++i)
        zz[m == 1 ? p : (i / 16 * a_k1 + p / k0) * 16 * k0 + i % 16 * k0 + p % k0] = a[i * k + p];
      for (int j = 0; j < n; ++j)
        nz[(p / k0 * n1 + j / 16) * 16 * k0 + j % 16 * k0 + p % k0] = b[p * n + j];
    }
    put(dtype, 0, zz, L0A);
    put(dtype, 0, nz, L0B);
  }

  Numbers result(DType dtype, int m, int n) {
    const int height = (m + 15) / 16 * 16;
    const Numbers nz = get(dtype, 0, height * ((n + 15) / 16 * 16), L0C);
    Numbers c;
    for (int at = 0; at < m * n; ++at)
      c.push_back(nz[(at % n / 16 * height + at / n) * 16 + at % n % 16]);
    return c;
  }

  std::mt19937_64 random{31};
};

TEST_F(Mad, StartsFromZeroTheBiasOrC) {
  for (const DType dtype : {Float16, BFloat16, Float32, Int8}) {
    for (const auto& [m, k, n] : {std::array{16, 32, 16}, {1, 70, 40}, {33, 17, 5}, {2, 1, 17}}) {
      const DType sum = dtype == Int8 ? Int32 : Float32;
      const Numbers a = small_numbers(m * k);
      const Numbers b = small_numbers(k * n);
      const Numbers bias = small_numbers(n);
      const bool aligned = dtype == Float32 && m == 33;
      load(dtype, a, b, m, k, n, aligned ? 16 : 32 / bytes_of(dtype));
      put(sum, 128, bias, BT);
      const auto expect = [&, m = m, k = k, n = n](const char* start, double products,
                                                   double biases) {
        const std::string text = fmt::format("mad.{} 0, 0, 0, {}, {}, {}, {}, k_align={:d}",
                                             suffix_of(dtype), m, k, n, start, aligned);
        run(text);
        Numbers c(m * n);
        for (int at = 0; at < m * n; ++at) {
          for (int p = 0; p < k; ++p) c[at] += products * a[at / n * k + p] * b[p * n + at % n];
          c[at] += biases * bias[at % n];
        }
        EXPECT_EQ(result(sum, m, n), c) << text;
      };
      expect("init=0, use_bias=1, bias=128", 1, 1);
      expect("init=0", 2, 1);
      expect("init=1, use_bias=1, bias=128", 1, 0);
    }
  }
}

TEST_F(Mad, FusesEachProductInTheOrderOfK) {
  load(Float32, {0x1p24, 1, 1, -0x1p24}, {1, 1, 1, 1}, 1, 4, 1, 8);
  run("mad.f32 0, 0, 0, 1, 4, 1, 1");
  EXPECT_EQ(result(Float32, 1, 1), Numbers{0});
  load(Float32, {-1, 1 + 0x1p-13}, {1, 1 - 0x1p-13}, 1, 2, 1, 8);
  run("mad.f32 0, 0, 0, 1, 2, 1, 1");
  EXPECT_EQ(result(Float32, 1, 1), Numbers{-0x1p-26});
}

TEST_F(Mad, Hf32RoundsTheInputs) {
  load(Float32, {1}, {1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x3p-12}, 1, 1, 3, 8);
  run("set_ctrl 1 << 46\nmad.f32 0, 0, 0, 1, 1, 3, 1");
  EXPECT_EQ(result(Float32, 1, 3), (Numbers{1, 1 + 0x1p-9, 1 + 0x1p-10}));
  run("set_ctrl 3 << 46\nmad.f32 0, 0, 0, 1, 1, 3, 1");
  EXPECT_EQ(result(Float32, 1, 3), (Numbers{1, 1 + 0x1p-10, 1 + 0x1p-10}));
}

// Past 2^24, where an f32 would round, and with the best kernel as well as the plain row.
TEST_F(Mad, LongIntegerSumsAreExactAndSaturate) {
  constexpr int kDepth = 4095;
  Numbers b;
  for (int p = 0; p < kDepth; ++p) b.insert(b.end(), {127, 127, -128});
  load(Int8, Numbers(kDepth, 127), b, 1, kDepth, 3, 32);
  const Opcode& opcode = *find_opcode("mad.s8");
  for (const ExecuteFunction execute : {opcode.execute_plain, opcode.execute}) {
    put(Int32, 0, {2, 2.1e9, -2.1e9}, L0C);
    execute({.opcode = &opcode, .operands = {0, 0, 0, 1, kDepth, 3}}, state);
    EXPECT_EQ(result(Int32, 1, 3), (Numbers{2 + 127 * 127 * kDepth, INT32_MAX, INT32_MIN}));
  }
}

TEST_F(Mad, S4TakesTheLowNibbleFirst) {
  put(UInt8, 0, {0x2F, 0x78}, L0A);  // -1, 2, -8, 7
  put(UInt8, 0, {0x31, 0x1E}, L0B);  // 1, 3, -2, 1
  run("mad.s4 0, 0, 0, 1, 4, 1, 1");
  EXPECT_EQ(result(Int32, 1, 1), Numbers{-1 + 6 + 16 + 7});
  EXPECT_THAT(running("mad.s4 0, 0, 0, 1, 3, 1, 1"), faults(Fault::Kind::Illegal, "k is 3"));
}

TEST_F(Mad, CountsItsFractals) {
  run("mad.f32 0, 0, 0, 17, 33, 48, 1, unit_flag=3");
  const Work& work = footprint.work;
  EXPECT_EQ((std::array{work.m, work.k, work.n}), (std::array{2U, 5U, 3U}));
  EXPECT_EQ(work.unit_flag, UnitFlag::WaitAndFlip);
  EXPECT_THAT(running("mad.f16 0, 0, 0, 16, 16, 16, 1, unit_flag=1"),
              faults(Fault::Kind::Illegal, "0, 2 or 3"));
  EXPECT_THAT(running("mad.f16 512, 0, 0, 16, 16, 16, 1"), faults(Fault::Kind::Misaligned, ""));
}

class FixPipeRows : public BenchCore {
 protected:
  // C is 32 x 48, and holds these.
  static double sum_at(int i, int j) { return 3 * i - j; }

  void fill_c(DType dtype) {
    Numbers nz;
    for (int at = 0; at < 32 * 48; ++at)
      nz.push_back(sum_at(at / 16 % 32, at / 512 * 16 + at % 16));
    put(dtype, 0, nz, L0C);
  }

  // One row, through `copy_matrix_cc_to_gm.TYPES`.
  Numbers converted(const std::string& types, const Numbers& sums, DType result,
                    const std::string& rest = "") {
    put(find_opcode("copy_matrix_cc_to_gm." + types)->dtype, 0, sums, L0C);
    run(fmt::format("copy_matrix_cc_to_gm.{} 0, 0, {}, 1, 16, 16, nz2nd=1{}", types, sums.size(),
                    rest));
    return get(result, 0, sums.size(), GM);
  }
};

TEST_F(FixPipeRows, WritesRowMajorMatrices) {
  fill_c(Float32);
  run(R"(set_nd_para 2 | 1 << 16 | 300 << 32
         copy_matrix_cc_to_gm.f322f16 2, 0, n=21, m=5, dst_stride=23, src_stride=32, nz2nd=1)");
  Numbers expected(600);
  for (int at = 0; at < 2 * 5 * 21; ++at) {
    const int matrix = at / 105;
    const int i = at / 21 % 5;
    expected[matrix * 300 + i * 23 + at % 21] = sum_at(16 * matrix + i, at % 21);
  }
  EXPECT_EQ(get(Float16, 2, 600, GM), expected);
}

TEST_F(FixPipeRows, GroupsOfColumnsAreAsWideAsTheTypeSays) {
  fill_c(Float32);
  gm.resize(16384);
  struct Case {
    const char* instruction;
    DType dtype;
    Space space;
    int width;
  };
  for (const Case& test : {Case{"cbuf.f322bf16", BFloat16, L1, 16}, Case{"gm.f32", Float32, GM, 16},
                           Case{"gm.f32", Float32, GM, 8}, Case{"gm.f322b8", Int8, GM, 32}}) {
    run(
        fmt::format("set_quant_pre f32(1) | 1 << 46\n"
                    "copy_matrix_cc_to_{} 0, 0, 48, 20, 50, 32, channel_split={:d}",
                    test.instruction, test.width == 8));
    for (int at = 0; at < 20 * 48; ++at) {
      const int i = at / 48;
      const int j = at % 48;
      const int width = j >= 32 ? std::min(test.width, 16) : test.width;
      const int address = j / test.width * 50 * 32 + (i * width + j % width) * bytes_of(test.dtype);
      ASSERT_EQ(get(test.dtype, address, 1, test.space)[0], sum_at(i, j))
          << test.instruction << " " << at;
    }
  }
}

TEST_F(FixPipeRows, NarrowsAsCtrlSays) {
  EXPECT_THAT(converted("f322f16", {2049, 2051, 1e6, NAN}, Float16),
              same_numbers({2048, 2052, INFINITY, NAN}));
  run("set_ctrl 0");
  EXPECT_THAT(converted("f322f16", {-1e6, NAN}, Float16), same_numbers({-65504, 0}));
}

TEST_F(FixPipeRows, RectifiesInFourWays) {
  EXPECT_THAT(converted("f32", {-4, 4, -0.0}, Float32, ", relu=1"), same_numbers({0, 4, 0}));
  EXPECT_EQ(converted("s32", {-4, 2e9}, Int32, ", relu=1"), (Numbers{0, 2e9}));
  run("set_lrelu_alpha f32(0.25)\nset_fpc 3");
  EXPECT_EQ(converted("f322f16", {-4, 4}, Float16, ", relu=2"), (Numbers{-1, 4}));
  put(Float32, 0, {0.5, 9, 2}, L1);
  run("copy_cbuf_to_fbuf 384, 0, len_burst=1");
  EXPECT_EQ(converted("f32", {-4, 4, -4}, Float32, ", relu=3"), (Numbers{-2, 4, -8}));
}

TEST_F(FixPipeRows, Quantises) {
  run("set_quant_pre f32(0.5) | 0x1FFF | 0x1F6 << 37 | 1 << 46");  // an offset of -10, to s8
  EXPECT_EQ(converted("s322b8", {1, 3, 5, 270, 1000, -1000}, Int8),
            (Numbers{-10, -8, -8, 125, 127, -128}));
  EXPECT_EQ(converted("s322f16", {3, -5}, Float16), (Numbers{1.5, -2.5}));
  run("set_quant_pre f32(2) | 0x1F6 << 37");  // 255 is the most before the offset
  EXPECT_EQ(converted("f322b8", {1, 20.25, 500, NAN}, UInt8), (Numbers{0, 30, 245, 0}));
  run("set_quant_pre f32(1.0/16) | 0x13 << 32");  // first a shift by 4
  EXPECT_EQ(converted("s322f16", {47, -1, -1e9}, Float16), (Numbers{2.0 / 16, -1.0 / 16, -2048}));
}

TEST_F(FixPipeRows, EachColumnCanHaveItsOwnScale) {
  fill_c(Int32);
  for (int j = 0; j < 48; ++j) put(Float32, 256 + 8 * j, {1.0 + j % 7}, FB);
  run(R"(set_fpc 2 << 8
         copy_matrix_cc_to_gm.s322f16 0, 0, 48, 4, 48, 32, per_column=1, nz2nd=1
         copy_matrix_cc_to_cbuf.s322f16 0, 0, 48, 4, 4, 32, per_column=1)");
  for (int at = 0; at < 4 * 48; ++at) {
    const int j = at % 48;
    const Numbers expected{sum_at(at / 48, j) * (1 + j % 7)};
    ASSERT_EQ(get(Float16, 2 * at, 1, GM), expected);
    ASSERT_EQ(get(Float16, 2 * ((j / 16 * 4 + at / 48) * 16 + j % 16), 1, L1), expected);
  }
}

TEST_F(FixPipeRows, AddsAtomically) {
  put(Float32, 0, {10, 20, 30}, GM);
  run("set_atomic_add");
  piece_bytes = 4;
  EXPECT_EQ(converted("f32", {1, 2, 3}, Float32), (Numbers{11, 22, 33}));
  EXPECT_EQ(footprint.accesses[0].kind, AccessKind::Atomic);
  EXPECT_THAT([&] { converted("f322f16", {1}, Float16); },
              faults(Fault::Kind::Illegal, "the atomic type has 4 bytes"));
}

TEST_F(FixPipeRows, MeaninglessOperandsAreRefused) {
  for (const auto& [text, why] : std::initializer_list<std::pair<std::string, std::string>>{
           {"f32 0, 0, 20, 1, 2, 16", "n is 20, but must be a multiple of 16"},
           {"f32 0, 0, 16, 1, 2, 8", "src_stride is 8"},
           {"f32 0, 0, 16, 2, 15, 16, nz2nd=1", "rows 60 bytes apart, but each is 64"},
           {"f32 0, 0, 16, 1, 2, 16, per_column=1", "not scaled"},
           {"s32 0, 0, 16, 1, 2, 16, relu=2", "cannot have a slope"},
           {"f322f16 0, 0, 16, 1, 2, 16, channel_split=1", "only for f32"}}) {
    EXPECT_THAT(running("copy_matrix_cc_to_gm." + text), faults(Fault::Kind::Illegal, why));
  }
}

using CoupledResults = BenchCore;

TEST_F(CoupledResults, FractalsGoToUbAndBack) {
  put(Int32, 0, ramp(768, -100), L0C);
  run(R"(set_deqscale f16(0.5)
         copy_matrix_cc_to_ubuf.s322f16 0, 0, n_burst=2, len_burst=1, src_gap=1, dst_gap=3
         copy_matrix_ubuf_to_cc.f162f32 0x1000, 0, n_burst=2, len_burst=1, src_gap=3
         copy_matrix_cc_to_ubuf.f32 0x1000, 0x1000, len_burst=2, relu=1)");
  EXPECT_EQ(get(Float16, 0, 256), ramp(256, -50, 0.5));
  EXPECT_EQ(get(Float16, 512 + 96, 256), ramp(256, 206, 0.5));
  EXPECT_EQ(get(Float32, 0x1000, 100), Numbers(100, 0));
  EXPECT_EQ(get(Float32, 0x1400, 256), ramp(256, 206, 0.5));
}

TEST_F(CoupledResults, ABiasFillsEveryRowOfAFractal) {
  put(Float32, 0, ramp(32));
  run("broadcast_ub_to_cc.f32 0, 0, n_burst=2, len_burst=1, dst_gap=2");
  for (int row = 0; row < 16; ++row) {
    EXPECT_EQ(get(Float32, 64 * row, 16, L0C), ramp(16));
    EXPECT_EQ(get(Float32, 3072 + 64 * row, 16, L0C), ramp(16, 16));
  }
}

}  // namespace
}  // namespace aicsim::isa
