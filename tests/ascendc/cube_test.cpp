// The cube's calls, the Matmul class and its host tiling, against a naive product.
#include <lib/matmul_intf.h>
#include <tiling/tiling_api.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <map>
#include <set>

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

template <const auto& kConfig>
sim::LaunchResult multiply_with(Bench& bench, const Problem& problem, const TCubeTiling& tiling) {
  bench.definition.type = KernelType::Cube;
  const auto a = bench.global(converted<half>(problem.a));
  const auto b = bench.global(converted<half>(problem.b));
  const auto c = bench.zeros<float>(static_cast<size_t>(problem.m) * problem.n);
  sim::LaunchResult result = bench.run_clean([&] {
    const TPipe pipe;
    Matmul<InGm<half>, InGm<half>, InGm<float>, InGm<float>, kConfig> matmul;
    REGIST_MATMUL_OBJ(&pipe, nullptr, matmul, &tiling);
    matmul.SetTensorA(a);
    matmul.SetTensorB(b);
    matmul.IterateAll(c);
  });
  EXPECT_EQ(values_of(c), problem.product(false));
  return result;
}

TEST(Matmul, HasOnlyTheBuffersThatItsTilingGivesIt) {
  using Counts = std::array<size_t, 3>;  // in L1, L0A and L0B together, and L0C
  const Problem problem{128, 256, 384};
  const auto buffers_with = [&](int32_t TCubeTiling::*field, int32_t value) {
    TCubeTiling tiling = tiling_of(problem, 64, 128, 32);
    tiling.*field = value;
    Bench bench;
    bench.keeps_listing = true;
    multiply_with<CFG_MDL>(bench, problem, tiling);
    std::map<Pipe, std::set<std::string>> destinations;
    for (const auto& [pipe, text] : bench.listing) {
      if (text.find("_flag ") == std::string::npos)
        destinations[pipe].insert(text.substr(0, text.find(',')));
    }
    return Counts{destinations[Pipe::MTE2].size(), destinations[Pipe::MTE1].size(),
                  destinations[Pipe::M].size()};
  };
  EXPECT_EQ(buffers_with(&TCubeTiling::depthA1, 0), (Counts{4, 4, 2}));
  EXPECT_EQ(buffers_with(&TCubeTiling::depthA1, 4), (Counts{4, 4, 2}));
  EXPECT_EQ(buffers_with(&TCubeTiling::depthA1, 2), (Counts{3, 4, 2}));
  EXPECT_EQ(buffers_with(&TCubeTiling::depthB1, 3), (Counts{3, 4, 2}));
  EXPECT_EQ(buffers_with(&TCubeTiling::dbL0B, 1), (Counts{4, 2, 2}));
  EXPECT_EQ(buffers_with(&TCubeTiling::dbL0C, 1), (Counts{4, 4, 1}));
}

TEST(Matmul, UsesUnitFlagsIfItsConfigurationDoes) {
  static constexpr MatmulConfig kAsked = GetMDLConfig(false, false, 0, false, false, false, true);
  const Problem problem{128, 512, 64};
  const TCubeTiling tiling = tiling_of(problem, 128, 256, 32);
  Bench bench;
  const auto waits = [](const sim::LaunchResult& result) {
    return result.counters.cores.at(0).pipes[index_of(Pipe::FIX)].unit_wait_cycles > 0;
  };
  EXPECT_TRUE(waits(multiply_with<CFG_NORM>(bench, problem, tiling)));
  EXPECT_FALSE(waits(multiply_with<CFG_MDL>(bench, problem, tiling)));
  EXPECT_TRUE(waits(multiply_with<kAsked>(bench, problem, tiling)));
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

  bench.run_clean(body, 3);  // after this, L2 stays as it is
  const Cycle warm = bench.run_clean(body, 3).cycles;
  bench.launch.timing_only = true;
  EXPECT_EQ(bench.run_clean(body, 3).cycles, warm);

  bench.definition.workspace_argument.reset();
  EXPECT_NE(bench.only_finding(body).message.find("needs the system workspace"), std::string::npos);
}

// Two calls, each of two matrices of A and four of B.
struct Batches {
  static constexpr int kM = 20, kN = 40, kK = 24;
  Floats a = Problem::whole_numbers(4 * kM * kK, 1);
  Floats b = Problem::whole_numbers(8 * kK * kN, 2);
  Floats bias = Problem::whole_numbers(8 * kN, 3);

  static Floats part(const Floats& all, int index, int size) {
    return {all.begin() + index * size, all.begin() + (index + 1) * size};
  }
  Floats products(bool has_bias_for_each) const {
    Floats c;
    for (int i = 0; i < 8; ++i) {
      const Problem one{kM,
                        kN,
                        kK,
                        part(a, i / 2, kM * kK),
                        part(b, i, kK * kN),
                        part(bias, has_bias_for_each ? i : 0, kN)};
      std::ranges::copy(one.product(true), std::back_inserter(c));
    }
    return c;
  }
  // From [2, G, S, D].
  static Floats laid_out(const Floats& values, LayoutMode mode, size_t rows, size_t columns) {
    const size_t groups = values.size() / (2 * rows * columns);
    Floats result(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t s = i / columns % rows;
      const size_t g = i / columns / rows % groups;
      const size_t outer = i / columns / rows / groups;
      const size_t row = mode == LayoutMode::BSNGD   ? (outer * rows + s) * groups + g
                         : mode == LayoutMode::SBNGD ? (s * 2 + outer) * groups + g
                                                     : i / columns;
      result[row * columns + i % columns] = values[i];
    }
    return result;
  }
  static TCubeTiling tiling() {
    matmul_tiling::BatchMatmulTiling planner(kPlatform);
    planner.SetShape(kM, kN, kK);
    planner.SetFixSplit(16, 32);
    planner.SetALayout(2, kM, 1, 2, kK);
    planner.SetBLayout(2, kK, 1, 4, kN);
    planner.SetCLayout(2, kM, 1, 4, kN);
    planner.SetBatchNum(4);
    TCubeTiling tiling;
    EXPECT_EQ(planner.GetTiling(tiling), 0);
    return tiling;
  }
};

template <typename T, LayoutMode kMode, TPosition kPosition = TPosition::GM>
using Laid = MatmulType<kPosition, CubeFormat::ND, T, false, kMode>;

template <LayoutMode kMode>
void check_batches_on_cube_core() {
  using P = Batches;
  const Batches problem;
  const TCubeTiling tiling = Batches::tiling();
  Bench bench;
  bench.definition.type = KernelType::Cube;
  const auto a = bench.global(converted<half>(P::laid_out(problem.a, kMode, P::kM, P::kK)));
  const auto b = bench.global(converted<half>(P::laid_out(problem.b, kMode, P::kK, P::kN)));
  const auto bias = bench.global(problem.bias);
  const auto c = bench.zeros<float>(8 * P::kM * P::kN);
  bench.run_clean([&] {
    const TPipe pipe;
    MatmulImpl<Laid<half, kMode>, Laid<half, kMode>, Laid<float, kMode>> matmul;
    matmul.Init(&tiling);
    matmul.SetTensorA(a);
    matmul.SetTensorB(b);
    matmul.SetBias(bias);
    matmul.SetWorkspace(c);
    matmul.IterateNBatch(2, 2, 4, false);
    PipeBarrier<PIPE_ALL>();
    matmul.IterateBatch(c, false, 0, false);  // the first four again, by the tiling's counts
  });
  EXPECT_EQ(values_of(c), P::laid_out(problem.products(true), kMode, P::kM, P::kN));
}

TEST(Matmul, RunsBatchesInEachLayout) {
  check_batches_on_cube_core<LayoutMode::BSNGD>();
  check_batches_on_cube_core<LayoutMode::SBNGD>();
  check_batches_on_cube_core<LayoutMode::BNGS1S2>();
}

constexpr MatmulConfig kOneBias = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(
    MatmulBatchParams{false, BatchMode::BATCH_LESS_THAN_L1, false});

TEST(Matmul, ServesABatchIntoUb) {
  const Batches problem;
  const TCubeTiling tiling = Batches::tiling();
  Bench bench;
  bench.definition.type = KernelType::Mixed1To1;
  const auto a = bench.global(converted<half>(problem.a));
  const auto b = bench.global(converted<half>(problem.b));
  const auto bias = bench.global(problem.bias);
  bench.launch.arguments = {bench.device.allocate(RESERVED_WORKSPACE, "workspace")};
  bench.definition.workspace_argument = 0;
  Floats got;
  uint32_t of_a = 4;
  const auto body = [&] {
    constexpr LayoutMode kMode = LayoutMode::NORMAL;
    Ub ub;
    Matmul<Laid<half, kMode>, Laid<half, kMode>, Laid<float, kMode, TPosition::VECIN>, InGm<float>,
           kOneBias>
        matmul;
    REGIST_MATMUL_OBJ(&ub.pipe, GetSysWorkSpacePtr(), matmul, &tiling);
    const auto c = ub.empty<float>(8 * Batches::kM * Batches::kN);
    matmul.SetTensorA(a);
    matmul.SetTensorB(b);
    matmul.SetBias(bias);
    matmul.IterateBatch(c, of_a, 8, true);
    got = Ub::read(c, c.GetSize());
  };
  bench.run_clean(body);
  EXPECT_EQ(got, problem.products(false));
  of_a = 3;
  EXPECT_NE(bench.only_finding(body).message.find("a multiple of the other"), std::string::npos);
}

// The matrices' rows are twice as far apart as the Matmul thinks, and base tiles are 32 x 32.
void load_spaced_tile(const LocalTensor<int8_t>& l1, const void* gm, int row, int column, int rows,
                      int columns, uint64_t pitch, uint64_t /*data*/) {
  GlobalTensor<half> matrix;
  matrix.SetGlobalBuffer(static_cast<half*>(const_cast<void*>(gm)));
  DataCopy(l1.ReinterpretCast<half>(), matrix[32 * (row * pitch + column)],
           Nd2NzParams(1, rows, columns, 0, pitch, AlignUp(rows, 16), 1, 0));
}

void store_with_relu(const void* gm, const LocalTensor<int8_t>& l0c, const void* params,
                     uint64_t /*pitch*/, uint64_t tiles) {
  const auto& tile = *static_cast<const DataCopyOutParams*>(params);
  GlobalTensor<float> c;
  c.SetGlobalBuffer(static_cast<float*>(const_cast<void*>(gm)));
  const auto rows = static_cast<uint16_t>(tile.burstLen / 2);
  Fixpipe(c, l0c.ReinterpretCast<float>(),
          FixpipeParamsV220(tile.oriNSize, rows, AlignUp(rows, 16), tile.dstStride, true));
  reinterpret_cast<std::vector<int>*>(tiles)->push_back(10 * tile.curM + tile.curN);
}

TEST(Matmul, LeavesItsCopiesToCallbacks) {
  const Problem problem{40, 70, 70};
  const auto spaced = [](const Floats& values) {
    Floats result(2 * values.size(), 9);
    for (size_t i = 0; i < values.size(); ++i) result[i / 70 * 140 + i % 70] = values[i];
    return converted<half>(result);
  };
  Bench bench;
  bench.definition.type = KernelType::Cube;
  const auto a = bench.global(spaced(problem.a));
  const auto b = bench.global(spaced(problem.b));
  const auto c = bench.zeros<float>(40 * 70);
  const TCubeTiling tiling = tiling_of(problem, 32, 32, 32);
  std::vector<int> tiles;
  bench.run_clean([&] {
    const TPipe pipe;
    MatmulImpl<InGm<half>, InGm<half>, InGm<float>, InGm<float>, CFG_NORM,
               MatmulCallBackFunc<store_with_relu, load_spaced_tile, load_spaced_tile>>
        matmul;
    matmul.Init(&tiling);
    matmul.SetUserDefInfo(140);
    matmul.SetSelfDefineData(reinterpret_cast<uintptr_t>(&tiles));
    matmul.SetTensorA(a);
    matmul.SetTensorB(b);
    matmul.IterateAll(c);
  });
  Floats expected = problem.product(false);
  for (float& value : expected) value = std::max(value, 0.0F);
  EXPECT_EQ(values_of(c), expected);
  EXPECT_EQ(tiles, (std::vector{0, 10, 1, 11, 2, 12}));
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
