// The cube's calls, the Matmul class and its host tiling, against a naive product.
#include <lib/matmul_intf.h>
#include <tiling/tiling_api.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "tests/ascendc/bench.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;

// Small whole numbers, so that every type's product is exact.
struct Problem {
  int m;
  int n;
  int k;
  Floats a = whole_numbers(m * k, 1);
  Floats b = whole_numbers(k * n, 2);
  Floats bias = whole_numbers(n, 3);

  static Floats whole_numbers(int count, unsigned seed) {
    Floats values = random_floats(count, -3, 3, seed);
    for (float& value : values) value = std::round(value);
    return values;
  }
  Floats product(bool with_bias) const {
    Floats c(static_cast<size_t>(m) * n);
    float* to = c.data();
    for (const float* row = a.data(); row != a.data() + a.size(); row += k, to += n) {
      if (with_bias) std::ranges::copy(bias, to);
      const float* from = b.data();
      for (int p = 0; p < k; ++p, from += n) {
        for (int j = 0; j < n; ++j) to[j] += row[p] * from[j];
      }
    }
    return c;
  }
};

Floats transposed(const Floats& values, int rows) {
  Floats turned(values.size());
  const size_t columns = values.size() / rows;
  for (size_t i = 0; i < values.size(); ++i) turned[i % columns * rows + i / columns] = values[i];
  return turned;
}

Floats as_nz(const Floats& values, int rows) {
  Floats nz(values.size());
  const size_t columns = values.size() / rows;
  for (size_t i = 0; i < values.size(); ++i) {
    nz[(i % columns / 16 * rows + i / columns) * 16 + i % 16] = values[i];
  }
  return nz;
}

TCubeTiling tiling_of(const Problem& problem, int base_m, int base_n, int base_k) {
  const int m = problem.m;
  const int n = problem.n;
  const int k = problem.k;
  TCubeTiling tiling{1, m, n, k, k, m, n, k, base_m, base_n, base_k};
  tiling.stepKa = 2;
  tiling.stepKb = 3;
  return tiling;
}

TEST(Cube, LoadsMultipliesAndDrainsThroughQueues) {
  const Problem problem{32, 48, 64};
  Bench bench;
  bench.definition.type = KernelType::Cube;
  const auto a = bench.global(converted<half>(problem.a));
  const auto b = bench.global(converted<half>(problem.b));
  const auto bias = bench.global(problem.bias);
  const auto c = bench.zeros<half>(32 * 48);
  bench.run_clean([&] {
    TPipe pipe;
    TQue<TPosition::A1, 3> l1;
    TQue<TPosition::A2, 1> l0a;
    TQue<TPosition::B2, 1> l0b;
    TQue<TPosition::C2, 1> table;
    TQue<TPosition::CO1, 1> l0c;
    const auto through = [](auto& queue, auto tensor) {
      queue.EnQue(tensor);
      queue.DeQue(tensor);
      return tensor;
    };
    pipe.InitBuffer(l1, 3, 8192);
    pipe.InitBuffer(l0a, 1, 4096);
    pipe.InitBuffer(l0b, 1, 6144);
    pipe.InitBuffer(table, 1, 192);
    pipe.InitBuffer(l0c, 1, 6144);
    const auto a1 = l1.AllocTensor<half>();
    const auto b1 = l1.AllocTensor<half>();
    const auto bias1 = l1.AllocTensor<float>();
    DataCopy(a1, a, Nd2NzParams(1, 32, 64, 0, 64, 32, 1, 0));
    DataCopy(b1, b, Nd2NzParams(1, 64, 48, 0, 48, 64, 1, 0));
    DataCopy(bias1, bias, 48);
    const auto a2 = l0a.AllocTensor<half>();
    const auto b2 = l0b.AllocTensor<half>();
    const auto bias2 = table.AllocTensor<float>();
    LoadData(
        a2, through(l1, a1),
        LoadData3DParamsV2<half>({}, 1, 32, 64, 64, 32, 0, 0, 1, 1, 1, 1, 1, 1, false, false, 0));
    for (uint16_t row = 0; row < 4; ++row) {
      LoadData(b2[row * 768], b1, LoadData2DParams(row, 3, 4, 0, 0, true, 0));
    }
    DataCopy(bias2, bias1, 48);
    const auto sums = l0c.AllocTensor<float>();
    Mmad(sums, through(l0a, a2), through(l0b, b2), through(table, bias2),
         {32, 48, 64, 0, true, false});
    Fixpipe(c, through(l0c, sums), FixpipeParamsV220(48, 32, 32, 48, true, F322F16, 0, 1, 0, 0, 0));
    for (const auto& tensor : {a1, b1, bias1.ReinterpretCast<half>()}) l1.FreeTensor(tensor);
    l0a.FreeTensor(a2);
    l0b.FreeTensor(b2);
    table.FreeTensor(bias2);
    l0c.FreeTensor(sums);
  });
  Floats expected = problem.product(true);
  for (float& value : expected) value = std::max(value, 0.0F);
  EXPECT_EQ(converted<float>(values_of(c)), expected);
}

template <typename T, CubeFormat kFormat = CubeFormat::ND>
using InGm = MatmulType<TPosition::GM, kFormat, T>;

template <typename In, typename Sum>
void check_on_cube_core(Bench& bench, const Problem& problem, const TCubeTiling& tiling) {
  const Floats expected = problem.product(true);
  for (int turns = 0; turns < 4; ++turns) {
    const bool turns_a = turns % 2 != 0;
    const bool turns_b = turns / 2 != 0;
    const auto a =
        bench.global(converted<In>(turns_a ? transposed(problem.a, problem.m) : problem.a));
    const auto b =
        bench.global(converted<In>(turns_b ? transposed(problem.b, problem.k) : problem.b));
    const auto bias = bench.global(converted<Sum>(problem.bias));
    const auto c = bench.zeros<Sum>(expected.size());
    bench.run_clean([&] {
      const TPipe pipe;
      MatmulImpl<InGm<In>, InGm<In>, InGm<Sum>> matmul;
      matmul.Init(&tiling);
      matmul.SetTensorA(a, turns_a);
      matmul.SetTensorB(b, turns_b);
      matmul.SetBias(bias);
      matmul.IterateAll(c);
      matmul.End();
    });
    EXPECT_TRUE(are_near(converted<float>(values_of(c)), expected, 0))
        << sizeof(In) << " bytes, " << problem.m << " rows, transposes " << turns;
  }
}

TEST(Matmul, TakesEveryTypeAndTransposeWithTails) {
  Bench bench;
  bench.definition.type = KernelType::Cube;
  for (const Problem& problem : {Problem{1, 7, 3}, Problem{83, 101, 237}}) {
    const TCubeTiling tiling = tiling_of(problem, 32, 64, 32);
    check_on_cube_core<half, float>(bench, problem, tiling);
    check_on_cube_core<float, float>(bench, problem, tiling);
    check_on_cube_core<int8_t, int32_t>(bench, problem, tiling);
  }
  // One tile fills L0C, so that unit flags take the place of the others.
  const Problem large{144, 272, 40};
  check_on_cube_core<bfloat16_t, float>(bench, large, tiling_of(large, 128, 256, 16));
}

TEST(Matmul, TakesNzAddsPartsAndScales) {
  const Problem problem{32, 48, 64};
  Bench bench;
  bench.definition.type = KernelType::Cube;
  const auto a = bench.global(converted<half>(as_nz(problem.a, 32)));
  const auto b = bench.global(converted<half>(as_nz(problem.b, 64)));
  const auto c = bench.global(Floats(32 * 48, 1));
  const auto bytes_a = bench.global(converted<int8_t>(problem.a));
  const auto bytes_b = bench.global(converted<int8_t>(problem.b));
  const auto scaled = bench.zeros<half>(32 * 48);
  std::vector<uint64_t> words(48);
  for (size_t j = 0; j < 48; ++j) words[j] = std::bit_cast<uint32_t>(j % 5 == 0 ? 0.5F : 2.0F);
  const auto scales = bench.global(words);
  bench.run_clean([&] {
    const TPipe pipe;
    Matmul<InGm<half, CubeFormat::NZ>, InGm<half, CubeFormat::NZ>, InGm<float, CubeFormat::NZ>>
        parts;
    Matmul<InGm<int8_t>, InGm<int8_t>, InGm<half>, InGm<int32_t>> quantised;
    const TCubeTiling one_tile = tiling_of(problem, 32, 48, 16);
    const TCubeTiling many = tiling_of(problem, 16, 32, 32);
    REGIST_MATMUL_OBJ(&pipe, nullptr, parts, &one_tile, quantised, &many);
    for (const int k : {0, 32}) {
      parts.SetSingleShape(32, 48, 32);
      parts.SetTensorA(a[k * 32]);
      parts.SetTensorB(b[k * 16]);
      parts.Iterate(k > 0);
    }
    parts.GetTensorC(c, 1);
    quantised.SetTensorA(bytes_a);
    quantised.SetTensorB(bytes_b);
    quantised.SetQuantVector(scales);
    while (quantised.Iterate()) quantised.GetTensorC(scaled);
  });
  Floats expected = problem.product(false);
  Floats got = values_of(c);
  for (float& value : got) --value;
  EXPECT_EQ(got, as_nz(expected, 32));
  for (size_t i = 0; i < expected.size(); ++i) expected[i] *= i % 48 % 5 == 0 ? 0.5F : 2.0F;
  EXPECT_EQ(converted<float>(values_of(scaled)), expected);
}

const matmul_tiling::PlatformInfo kPlatform{
    platform_ascendc::SocVersion::ASCEND910B, 512 << 10, 128 << 10, 192 << 10, 64 << 10, 64 << 10};

TEST(Matmul, ServesVectorCoresThatPostProcessItsTiles) {
  const Problem problem{100, 192, 72};
  matmul_tiling::MultiCoreMatmulTiling planner(kPlatform);
  planner.SetDim(5);
  planner.SetShape(100, 192, 72);
  planner.SetFixSplit(32, 32);
  planner.SetTraverse(matmul_tiling::MatrixTraverse::FIRSTN);
  optiling::TCubeTiling tiling;
  ASSERT_EQ(planner.GetTiling(tiling), 0);
  ASSERT_LT(tiling.get_usedCoreNum(), 6);

  Bench bench;
  bench.definition.type = KernelType::Mixed1To2;
  const auto a = bench.global(converted<half>(problem.a));
  const auto b = bench.global(converted<half>(problem.b));
  const auto bias = bench.global(converted<half>(problem.bias));
  const auto c = bench.zeros<float>(100 * 192);
  const uint64_t workspace = bench.device.allocate(RESERVED_WORKSPACE, "workspace");
  std::ranges::fill(bench.device.bytes_to_write(workspace).first(4096), std::byte{7});
  bench.launch.arguments = {workspace};
  bench.definition.workspace_argument = 0;
  const auto body = [&] {
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> out;
    TBuf<> own_bias;
    Matmul<InGm<half>, InGm<half>, MatmulType<TPosition::VECIN, CubeFormat::ND, float>,
           MatmulType<TPosition::VECOUT, CubeFormat::ND, half>>
        matmul;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), matmul, &tiling);
    if (GetBlockIdx() >= tiling.usedCoreNum) return;
    const int along_m = CeilDivision(100, tiling.singleCoreM);
    const int row = static_cast<int>(GetBlockIdx()) % along_m * tiling.singleCoreM;
    const int column = static_cast<int>(GetBlockIdx()) / along_m * tiling.singleCoreN;
    const int rows = min(tiling.singleCoreM, 100 - row);
    pipe.InitBuffer(out, 2, 32 * 32 * sizeof(float));
    pipe.InitBuffer(own_bias, tiling.singleCoreN * sizeof(half));
    DataCopy(own_bias.Get<half>(), bias[column], tiling.singleCoreN);
    matmul.SetTail(rows);
    matmul.SetTensorA(a[row * 72]);
    matmul.SetTensorB(b[column]);
    matmul.SetBias(own_bias.Get<half>());
    const bool runs_ahead = GetSubBlockIdx() == 1 && matmul.Iterate<false>();
    const int tiles = CeilDivision(rows, 32) * tiling.singleCoreN / 32;
    for (int tile = 0; runs_ahead ? tile < tiles : matmul.Iterate(); ++tile) {
      const int m = tile / (tiling.singleCoreN / 32) * 32;
      const int n = tile % (tiling.singleCoreN / 32) * 32;
      const auto sums = out.AllocTensor<float>();
      matmul.GetTensorC(sums, 0, true);
      Relu(sums, sums, 32 * 32);
      out.EnQue(sums);
      DataCopy(c[(row + m) * 192 + column + n], out.DeQue<float>(),
               {static_cast<uint16_t>(min(32, rows - m)), 4, 0, 20});
      out.FreeTensor(sums);
    }
    matmul.End();
  };
  bench.run_clean(body, 3);
  Floats expected = problem.product(true);
  for (float& value : expected) value = std::max(value, 0.0F);
  EXPECT_TRUE(are_near(values_of(c), expected, 0));

  bench.definition.workspace_argument.reset();
  EXPECT_NE(bench.only_finding(body).message.find("needs the system workspace"), std::string::npos);
}

TEST(MatmulTiling, CoversTheProblemAndFitsTheBuffers) {
  using matmul_tiling::DataType;
  const Floats dice = random_floats(900, 0, 12);
  for (size_t i = 0; i < dice.size(); i += 3) {
    const auto size = [&](size_t which) { return static_cast<int>(std::exp2(dice[i + which])); };
    const int bytes = 1 << i % 9 / 3;
    const int cores = static_cast<int>(i % 48) + 1;
    matmul_tiling::MultiCoreMatmulTiling planner(kPlatform);
    planner.SetAType({}, {},
                     bytes == 1   ? DataType::DT_INT8
                     : bytes == 2 ? DataType::DT_BF16
                                  : DataType::DT_FLOAT);
    planner.SetDim(cores);
    planner.SetOrgShape(size(0), size(1), size(2));
    TCubeTiling t;
    ASSERT_EQ(planner.GetTiling(t), 0);
    EXPECT_EQ(t.usedCoreNum, CeilDivision(t.M, t.singleCoreM) * CeilDivision(t.N, t.singleCoreN));
    EXPECT_TRUE(t.usedCoreNum <= cores && t.singleCoreK == size(2) && t.baseK * bytes % 32 == 0);
    EXPECT_LE(std::max(t.baseM * t.dbL0A, t.baseN * t.dbL0B) * t.baseK * bytes, 64 << 10);
    EXPECT_LE(t.baseM * t.baseN * 4 * t.dbL0C, 128 << 10);
    EXPECT_LE((t.baseM * t.depthA1 + t.baseN * t.depthB1) * t.baseK * bytes, 512 << 10);
  }
  matmul_tiling::MatmulApiTiling planner(kPlatform);
  planner.SetShape(512, 512, 512);
  planner.SetFixSplit(256, 256);
  TCubeTiling tiling;
  EXPECT_EQ(planner.GetTiling(tiling), -1);
  static_assert(sizeof(optiling::TCubeTiling) == 200 && sizeof(SoftMaxTiling) == 64);
}

}  // namespace
}  // namespace aicsim::testing
