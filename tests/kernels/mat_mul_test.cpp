#include <gmock/gmock.h>

#include "configs/chip.h"
#include "tests/kernels/cube_cases.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;

// 1, primes, and either side of the edges of fractals and of the tiles of random_cube_tiling.
int64_t matrix_extent(Dice& dice) {
  return dice.pick<int64_t>({1, 2, 7, 15, 16, 17, 31, 32, 33, 49, 64, 65, 97, 128, 129, 161});
}

Shape matrix_shape(Shape batch, int64_t rows, int64_t columns, bool is_transposed) {
  batch.insert(batch.end(), {is_transposed ? columns : rows, is_transposed ? rows : columns});
  return batch;
}

class MatMulOn : public ::testing::TestWithParam<CubeTarget> {};

TEST_P(MatMulOn, RandomShapesAndTilingsMatchTheReference) {
  Dice dice(seed_of(GetParam()));
  for (uint64_t round = 0; round < seeds_to_try(8); ++round) {
    const bool is_batched = round % 3 == 2;
    Checker checker = cube_checker(is_batched ? "BatchMatMul" : "MatMul", GetParam());
    const bool transpose_x1 = (round & 1) != 0;
    const bool transpose_x2 = (round & 2) != 0;
    checker.set_attr(is_batched ? "adj_x1" : "transpose_x1", transpose_x1)
        .set_attr(is_batched ? "adj_x2" : "transpose_x2", transpose_x2)
        .set_tiling(random_cube_tiling(dice));
    const auto batch = [&] {
      return is_batched ? dice.pick<Shape>({{}, {1}, {3}, {2, 1}, {2, 3}}) : Shape{};
    };
    const int64_t m = matrix_extent(dice);
    const int64_t n = matrix_extent(dice);
    const int64_t k = matrix_extent(dice);
    Checker::Tensors inputs{{"x1", matrix_shape(batch(), m, k, transpose_x1)},
                            {"x2", matrix_shape(batch(), k, n, transpose_x2)}};
    if (dice.one_in(2)) inputs.push_back({"bias", {n}});
    ASSERT_TRUE(checker.run(inputs));
    EXPECT_EQ(checker.results().size(), k > 32 ? 2U : 1U);
  }
}

TEST_P(MatMulOn, OnePastTheDefaultTilesMatchesTheReference) {
  Checker checker = cube_checker("MatMul", GetParam());
  checker.set_algorithm("plain").set_tiling({{"cores", 1}, {"tile_m", 128}, {"tile_n", 256}});
  EXPECT_TRUE(checker.run({{"x1", {129, 257}}, {"x2", {257, 257}}, {"bias", {257}}}));
}

TEST_P(MatMulOn, TakesFractalOperands) {
  const int64_t c0 = kBlockBytes / bytes_of(GetParam().dtype);
  const auto fractal = [&](int64_t rows, int64_t columns) {
    return Shape{columns / c0, rows / 16, 16, c0};
  };
  Checker checker = cube_checker("MatMul", GetParam());
  checker.set_tiling({{"tile_m", 32}, {"tile_n", 64}, {"l1_k", 64}});
  checker.set_format("x2", Format::FractalNZ).set_attr("transpose_x2", true);
  EXPECT_TRUE(checker.run({{"x1", {37, 96}}, {"x2", fractal(80, 96)}, {"bias", {80}}}));
  checker.set_format("x1", Format::FractalNZ);
  EXPECT_TRUE(checker.run({{"x1", fractal(48, 96)}, {"x2", fractal(80, 96)}, {"bias", {80}}}));
  checker.set_attr("transpose_x1", true).set_attr("transpose_x2", false);
  EXPECT_TRUE(checker.run({{"x1", fractal(80, 64)}, {"x2", fractal(80, 96)}}));
}

INSTANTIATE_TEST_SUITE_P(Chips, MatMulOn, ::testing::ValuesIn(cube_targets()),
                         ::testing::PrintToStringParamName());

TEST(MatMul, GivesWhatAHandCalculationDoes) {
  Checker checker("MatMul");
  checker.set_dtype(DType::Float16);
  const Checker::Tensor x1{"x1", {2, 3}, {1, 2, 3, 4, 5, 6}};
  EXPECT_TRUE(checker.expect({x1, {"x2", {3, 2}, {7, 8, 9, 10, 11, 12}}, {"bias", {2}, {1, -1}}},
                             {{"y", {2, 2}, {59, 63, 140, 153}}}));
  checker.set_attr("transpose_x1", true);
  EXPECT_TRUE(checker.expect({x1, {"x2", {2, 1}, {1, 10}}}, {{"y", {3, 1}, {41, 52, 63}}}));
}

TEST(MatMul, TakesAWideBiasAndWideFractals) {
  Checker checker("MatMul");
  checker.set_dtype(DType::Float16).set_dtype("bias", DType::Float32);
  EXPECT_TRUE(checker.run({{"x1", {20, 40}}, {"x2", {40, 50}}, {"bias", {50}}}));
  checker.set_dtype(DType::Float32).set_format("x1", Format::FractalNZ);
  checker.set_format("x2", Format::FractalNZ).set_tiling({{"l1_k", 32}, {"tile_n", 32}});
  EXPECT_TRUE(checker.run({{"x1", {5, 2, 16, 16}}, {"x2", {3, 5, 16, 16}}}));
}

TEST(MatMul, TakesRowsTooLongForOneLoad) {
  Checker checker("MatMul");
  checker.set_dtype(DType::Float16).set_attr("transpose_x2", true);
  EXPECT_TRUE(checker.run({{"x1", {2, 65537}}, {"x2", {3, 65537}}}));
}

TEST(MatMul, MayKeepEitherOperandInL1) {
  for (const int64_t keep : {1, 2}) {
    for (const bool transposes : {false, true}) {
      Checker checker("MatMul");
      checker.set_dtype(DType::Float16).set_algorithm("plain");
      checker.set_attr("transpose_x1", transposes).set_attr("transpose_x2", transposes);
      checker.set_tiling(
          {{"keep", keep}, {"cores", 3}, {"tile_m", 32}, {"tile_n", 32}, {"l1_k", 32}});
      EXPECT_TRUE(checker.run({{"x1", {75, 75}}, {"x2", {75, 75}}}));
    }
  }
}

TEST(MatMul, SplitsKOnlyWhenCoresWouldIdle) {
  Checker checker("MatMul");
  checker.set_dtype(DType::Float16).set_algorithm("auto");
  const Checker::Tensors deep{{"x1", {16, 32768}}, {"x2", {32768, 16}}};
  ASSERT_TRUE(checker.run(deep));
  EXPECT_EQ(checker.results()[0].algorithm, "split_k");
  EXPECT_LT(2 * checker.cycles(deep), Checker(checker).set_algorithm("plain").cycles(deep));
  ASSERT_TRUE(checker.run({{"x1", {256, 128}}, {"x2", {128, 256}}}));
  EXPECT_EQ(checker.results()[0].algorithm, "plain");

  checker.set_algorithm("split_k").set_workspace_limit(1024);
  EXPECT_THAT(checker.refusal(deep), HasSubstr("workspace"));
}

TEST(MatMul, GivingTheTilingBackCompilesTheSameKernel) {
  Checker checker("MatMul");
  checker.set_dtype(DType::Float16);
  const Checker::Tensors inputs{{"x1", {150, 333}}, {"x2", {333, 70}}};
  ASSERT_TRUE(checker.run(inputs));
  for (const Checker::Result& result : checker.results()) {
    Checker again = checker;
    ASSERT_TRUE(again.set_algorithm(result.algorithm).set_tiling(result.tiling).run(inputs));
    EXPECT_EQ(again.results()[0].tiling, result.tiling);
    EXPECT_EQ(again.results()[0].cycles, result.cycles);
  }
}

TEST(MatMul, AdaptsToTheBuffersOfAUsersChip) {
  for (const char* name : {"ascend910b1", "ascend310p"}) {
    configs::Chip chip = configs::load_chip(name);
    for (configs::CoreKind& kind : chip.core_kinds) {
      for (const Space space : {Space::L1, Space::L0A, Space::L0B, Space::L0C, Space::UB}) {
        kind.buffers[index_of(space)].bytes /= 16;
      }
    }
    Checker checker("MatMul");
    checker.set_chip(chip).set_dtype(DType::Float16).set_tiling({{"cores", 2}});
    EXPECT_TRUE(checker.run({{"x1", {130, 300}}, {"x2", {300, 140}}, {"bias", {140}}}));
  }
}

TEST(MatMul, UsesTheLargerBuffersOfAUsersChip) {
  configs::Chip chip = default_chip();
  for (configs::CoreKind& kind : chip.core_kinds) {
    for (const Space space : {Space::L1, Space::L0A, Space::L0B, Space::L0C}) {
      kind.buffers[index_of(space)].bytes *= 8;
    }
  }
  Checker checker("MatMul");
  checker.set_chip(chip).set_dtype(DType::Float16).set_algorithm("plain");
  checker.set_tiling({{"cores", 1}, {"tile_m", 256}, {"tile_n", 512}});
  EXPECT_TRUE(checker.run({{"x1", {272, 300}}, {"x2", {300, 528}}}));
  // There is room to keep x2, but no load could fill that room.
  checker.set_tiling({{"cores", 1}, {"tile_m", 16}});
  EXPECT_TRUE(checker.run({{"x1", {48, 17008}}, {"x2", {17008, 16}}}));
}

TEST(MatMul, RepacksLargeOperandsWhoseRowsAreNotWholeBlocks) {
  const Checker::Tensors inputs{{"x1", {1001, 999}}, {"x2", {999, 1003}}};
  Checker checker("MatMul");
  const uint64_t by_default = checker.set_dtype(DType::Float16).cycles(inputs);
  EXPECT_LT(by_default, checker.set_tiling({{"repack", 0}}).cycles(inputs));
}

TEST(MatMul, RefusesWhatItCannotDo) {
  Checker checker("MatMul");
  const auto refusal = [&](const Shape& x1, const Shape& x2) {
    return checker.refusal({{"x1", x1}, {"x2", x2}});
  };
  EXPECT_THAT(refusal({4, 5}, {6, 7}), HasSubstr("x1 is 4 x 5 and x2 is 6 x 7"));
  EXPECT_THAT(refusal({5}, {5, 7}), HasSubstr("two axes"));
  EXPECT_THAT(refusal({2, 4, 5}, {5, 7}), HasSubstr("use BatchMatMul"));
  EXPECT_THAT(refusal({0, 5}, {5, 7}), HasSubstr("empty"));
  EXPECT_THAT(checker.refusal({{"x1", {4, 5}}, {"x2", {5, 7}}, {"bias", {4}}}),
              HasSubstr("it must be [7]"));
  EXPECT_THAT(Checker("BatchMatMul").refusal({{"x1", {2, 4, 5}}, {"x2", {3, 5, 7}}}),
              HasSubstr("do not broadcast"));

  checker.set_tiling({{"tile_m", 256}, {"tile_n", 256}});
  EXPECT_THAT(refusal({512, 64}, {64, 512}), HasSubstr("overflows L0C: it needs 262144 bytes"));
  checker.set_tiling({{"tile_m", 128}, {"tile_n", 256}, {"l1_k", 512}, {"buffers", 2}});
  EXPECT_THAT(refusal({512, 4096}, {4096, 512}), HasSubstr("tiling.l1_k"));
  checker.set_tiling({}).set_chip("ascend310p");
  EXPECT_THAT(refusal({4, 5}, {5, 7}), HasSubstr("ascend310p cannot multiply float32"));
}

TEST(MatMul, FullSizeReachesThreeQuartersOfThePeak) {
  constexpr int64_t kSize = 4096;
  for (const char* name : {"ascend910b1", "ascend910b4"}) {
    const configs::Chip chip = configs::load_chip(name);
    const configs::CoreKind& cores = chip.cube_cores();
    const double at_peak =
        kSize * kSize * kSize / (cores.count * cores.cube.macs_per_cycle(DType::Float16));
    Checker checker("MatMul");
    checker.set_chip(chip).set_dtype(DType::Float16);
    const auto cycles = checker.cycles({{"x1", {kSize, kSize}}, {"x2", {kSize, kSize}}});
    EXPECT_GE(at_peak / static_cast<double>(cycles), 0.75) << name;
    EXPECT_LT(at_peak, static_cast<double>(cycles)) << name;
  }
}

}  // namespace
}  // namespace aicsim::kernels::testing
