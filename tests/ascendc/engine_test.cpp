// Queues, synchronisation, scalar access, printing, and what a kernel can do wrong.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "isa/element.h"
#include "isa/support/input_error.h"
#include "tests/ascendc/bench.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;
using Lines = std::vector<std::string>;
using traces::Severity;

// Runs a statement, and notes its line.
#define AT(line, ...) line = __LINE__, __VA_ARGS__

Lines on_pipe(const Bench& bench, Pipe pipe) {
  Lines lines;
  for (const auto& [where, text] : bench.listing) {
    const bool is_flag = text.find("_flag") != std::string::npos;
    if (where == pipe) lines.push_back(is_flag ? text : text.substr(0, text.find(' ')));
  }
  return lines;
}

void expect_finding(const traces::Finding& finding, const std::string& kind, int line,
                    const std::string& words, Severity severity = Severity::Error) {
  EXPECT_EQ(finding.kind, kind) << finding.message;
  EXPECT_EQ(finding.severity, severity) << finding.message;
  EXPECT_TRUE(finding.source.file.ends_with("engine_test.cpp")) << finding.message;
  EXPECT_EQ(finding.source.line, line) << finding.message;
  EXPECT_NE(finding.message.find(words), std::string::npos) << finding.message;
}

void double_in_tiles(const GlobalTensor<float>& y, const GlobalTensor<float>& x, int tiles) {
  constexpr int kTile = 256;
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, 2, kTile * sizeof(float));
  pipe.InitBuffer(out, 2, kTile * sizeof(float));
  for (int64_t i = GetBlockIdx() * tiles; i < (GetBlockIdx() + 1) * tiles; ++i) {
    LocalTensor<float> a = in.AllocTensor<float>();
    DataCopy(a, x[i * kTile], kTile);
    in.EnQue(a);
    a = in.DeQue<float>();
    LocalTensor<float> b = out.AllocTensor<float>();
    Add(b, a, a, kTile);
    out.EnQue(b);
    in.FreeTensor(a);
    b = out.DeQue<float>();
    DataCopy(y[i * kTile], b, kTile);
    out.FreeTensor(b);
  }
}

TEST(Queues, BecomeTheFlagsOfTheirPositions) {
  Bench bench;
  bench.keeps_listing = true;
  bench.launch.checks.audit = true;
  const auto x = bench.global(random_floats(768));
  const auto y = bench.zeros<float>(768);
  bench.run_clean([&] { double_in_tiles(y, x, 3); });
  EXPECT_EQ(on_pipe(bench, Pipe::MTE2),
            (Lines{"copy_gm_to_ubuf", "set_flag MTE2, V, 0", "copy_gm_to_ubuf",
                   "set_flag MTE2, V, 0", "wait_flag V, MTE2, 0", "copy_gm_to_ubuf",
                   "set_flag MTE2, V, 0", "wait_flag V, MTE2, 0", "wait_flag V, MTE2, 1"}));
  // The third add overwrites the first one's result, but the queue's flags order those.
  EXPECT_EQ(std::ranges::count(on_pipe(bench, Pipe::V), "pipe_barrier"), 0);
}

TEST(Queues, ServeMoreBlocksThanCoresAndTimeTheSameWithoutValues) {
  Bench bench;
  Floats expected = random_floats(size_t{100} * 40 * 256);
  const auto x = bench.global(expected);
  const auto y = bench.zeros<float>(expected.size());
  const Cycle cycles = bench.run_clean([&] { double_in_tiles(y, x, 40); }, 100).cycles;
  for (float& value : expected) value *= 2;
  EXPECT_TRUE(are_near(values_of(y), expected, 0));
  bench.device.flush_l2();
  bench.launch.timing_only = true;
  EXPECT_EQ(bench.run_clean([&] { double_in_tiles(y, x, 40); }, 100).cycles, cycles);
}

TEST(Queues, ReuseAFlagBeforeItsWaitHasRun) {
  Bench bench;
  const auto x = bench.global(Floats(8, 1));
  float sum = 0;
  bench.run_clean([&] {
    Ub ub;
    const auto total = ub.from(Floats(32768));
    TQue<TPosition::VECIN, 1> in;
    ub.pipe.InitBuffer(in, 4, 32);
    for (int i = 0; i < 8; ++i) {
      const auto tile = in.AllocTensor<float>();
      DataCopy(tile, x, 8);
      in.EnQue(tile);
      Add(total, total, in.DeQue<float>(), 8);
      in.FreeTensor(tile);
      Abs(total, total, 32768);
    }
    sum = total.GetValue(0);
  });
  EXPECT_EQ(sum, 8);
  int line = 0;
  const auto finding = bench.only_finding([&] {
    SetFlag<HardEvent::V_MTE3>(EVENT_ID2);
    AT(line, SetFlag<HardEvent::V_MTE3>(EVENT_ID2));
    for (int i = 0; i < 2; ++i) WaitFlag<HardEvent::V_MTE3>(EVENT_ID2);
  });
  expect_finding(finding, "flag", line, "set again with no wait");
}

TEST(Queues, PoolsOverlayAndPipesReset) {
  Bench().run_clean([] {
    TPipe pipe;
    TBuf<> first;
    TBuf<> second;
    TBufPool<TPosition::VECCALC> one;
    TBufPool<TPosition::VECCALC> other;
    pipe.InitBuffer(first, 33);
    pipe.InitBufPool(one, 1024);
    pipe.InitBufPool(other, 512, one);
    one.InitBuffer(first, 64);
    other.InitBuffer(second, 96);
    EXPECT_EQ(first.Get<float>().local().address, 64U);
    EXPECT_EQ(second.Get<float>().local().address, 64U);
    EXPECT_EQ(second.Get<half>().GetSize(), 48U);
    LocalTensor<float> rest;
    PopStackBuffer<float, TPosition::LCM>(rest);
    EXPECT_EQ(rest.local().address, 1088U);
    EXPECT_EQ(pipe.AllocEventID<HardEvent::V_S>(), 0);
    EXPECT_EQ(GetTPipePtr()->FetchEventID(HardEvent::V_S), 1);
    pipe.Reset();
    EXPECT_EQ(pipe.FetchEventID<HardEvent::V_S>(), 0);
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 2> queue;
    pipe.InitBuffer(queue, 1, 32);
    const auto tensor = queue.AllocTensor<float>();
    EXPECT_EQ(tensor.local().address, 0U);
    tensor.SetUserTag(7);
    queue.EnQue(tensor[4]);
    EXPECT_TRUE(queue.HasTensorInQue() && queue.VacantInQue() && !queue.HasIdleBuffer());
    const auto again = queue.DeQue<half>();
    EXPECT_EQ(again.GetSize(), 16U);
    EXPECT_EQ(again.GetUserTag(), 7);
    queue.FreeTensor(again);
  });
}

TEST(AutomaticSync, OrdersTheVectorAndScalarUnitsAndNothingElse) {
  Bench bench;
  const auto x = bench.global(Floats(64, 3));
  const auto y = bench.zeros<float>(64);
  const auto chain = [&] {
    Ub ub;
    const auto a = ub.empty<float>(64);
    DataCopy(a, x, 64);
    a.SetValue(1, a.GetValue(0) + 1);
    Muls(a, a, 2, 64);
    Adds(a, a, 1, 64);
    a(2) += a(1);
    DataCopy(y, a, 8);
  };
  bench.run_clean(chain);
  EXPECT_TRUE(are_near(Floats(y.GetPhyAddr(), y.GetPhyAddr(4)), {7, 9, 16, 7}, 0));
  bench.definition.auto_sync = false;
  EXPECT_GE(bench.run(chain).findings.size(), 4U);

  bench.definition.auto_sync = true;
  int line = 0;
  const auto finding = bench.only_finding([&] {
    Ub ub;
    const auto a = ub.empty<float>(64);
    const auto b = ub.empty<float>(64);
    DataCopy(a, x, 64);
    AT(line, Abs(b, a, 64));
  });
  EXPECT_EQ(finding.kind, "race");
  EXPECT_EQ(finding.source.line + finding.other_source.line, 2 * line - 1);
}

TEST(AutomaticSync, LeavesNoRaceInRandomKernels) {
  Bench bench;
  const Floats dice = random_floats(size_t{3} * 600 * 8, 0, 255);
  bench.run_clean(
      [&] {
        Ub ub;
        const auto all = ub.from(Floats(8192, 1));
        for (size_t i = 0; i < 600; ++i) {
          const float* roll = &dice[3 * (GetBlockIdx() * 600 + i)];
          const auto a = all[static_cast<int>(roll[0]) * 24];
          const auto b = all[static_cast<int>(roll[1]) * 24];
          if (roll[2] < 4) {
            a.SetValue(3, b.GetValue(5));
          } else if (roll[2] < 12) {
            b.SetValue(1, 2);
          } else {
            Abs(a, b, 8);
          }
        }
      },
      8);
}

// A line's first instruction is remembered, and its later ones are told by how they differ.
TEST(AutomaticSync, FollowsALineWhoseAddressesLengthsAndStridesChange) {
  struct Fill {
    int first;
    int count;
    uint8_t stride;
  };
  const auto barriers = [](const std::vector<Fill>& fills) {
    Bench bench;
    bench.keeps_listing = true;
    bench.run_clean([&] {
      Ub ub;
      const auto all = ub.empty<float>(1024);
      for (const Fill& fill : fills) Duplicate(all[fill.first], 1.F, fill.count, 2, 1, fill.stride);
    });
    return std::ranges::count(on_pipe(bench, Pipe::V), "pipe_barrier");
  };
  EXPECT_EQ(barriers({{0, 8, 1}, {16, 8, 1}, {32, 8, 1}}), 0);
  EXPECT_EQ(barriers({{0, 8, 1}, {32, 8, 1}, {24, 8, 1}}), 1);
  EXPECT_EQ(barriers({{64, 8, 1}, {0, 8, 8}}), 1);
  EXPECT_EQ(barriers({{64, 8, 1}, {0, 64, 1}}), 1);
  EXPECT_EQ(barriers({{64, 64, 1}, {48, 8, 1}}), 0);
}

TEST(Scalars, ShortFloatsRoundAsTheCoreDoes) {
  static_assert(half(1.5).val == 0x3E00 && bfloat16_t(-2).val == 0xC000 && half(1) + half(2) == 3);
  static_assert(std::is_trivial_v<half> && std::is_same_v<decltype(half() * 2), float>);
  for (uint32_t bits = 0; bits < 0x7C00; ++bits) {
    const float value = isa::f16_to_float(bits);
    ASSERT_EQ(std::bit_cast<half>(static_cast<uint16_t>(bits)), value);
    const double middle = (value + std::min(65536.0F, isa::f16_to_float(bits + 1))) / 2.0;
    for (const double number : {-middle, std::nextafter(middle, 0), std::nextafter(middle, 1e9)}) {
      ASSERT_EQ(half(number).val, isa::encode_element(DType::Float16, number));
      ASSERT_EQ(bfloat16_t(number).val, isa::encode_element(DType::BFloat16, number));
    }
  }
  EXPECT_EQ((ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(-2.5F)), -3);
  EXPECT_EQ((ScalarCast<float, half, RoundMode::CAST_ODD>(1.0001F).val), 0x3C01);
}

TEST(Scalars, GoThroughTheScalarUnitAtTheirStatedCost) {
  Bench bench;
  const auto cycles_of = [&](int loads) {
    return bench
        .run_clean([&] {
          const LocalTensor<int32_t> tensor(TPosition::VECCALC, 0, 8);
          for (int i = 0; i < loads; ++i) tensor.GetValue(0);
        })
        .cycles;
  };
  const Cycle load = bench.device.chip().vector_cores().scalar_unit.buffer_load;
  EXPECT_EQ(cycles_of(110) - cycles_of(10), 100 * (5 + load));
}

TEST(Scalars, TilingDataKeysListsAndPointers) {
  struct Tiling {
    uint16_t small;
    float scale;
    int64_t count;
  };
  Bench bench;
  const auto tiling = bench.global(std::vector<Tiling>{{3, 0.5F, -7}});
  const auto x = bench.global(Floats{1, 2, 3, 4, 5, 6, 7, 8});
  const auto list =
      bench.global(std::vector<uint64_t>{32, 2, 2, 4, reinterpret_cast<uintptr_t>(x.GetPhyAddr())});
  const auto y = bench.zeros<float>(8);
  bench.definition.tiling_key = 12;
  bench.run_clean([&] {
    REGISTER_TILING_DEFAULT(Tiling);
    GET_TILING_DATA(data, tiling.GetPhyAddr());
    GET_TILING_DATA_MEMBER(Tiling, count, count, tiling.GetPhyAddr());
    EXPECT_TRUE(data.small == 3 && count == -7 && TILING_KEY_IS(12) && !TILING_KEY_IS(1));
    const ListTensorDesc tensors(list.GetPhyAddr());
    EXPECT_EQ(tensors.GetSize(), 1U);

    auto* ub = reinterpret_cast<float*>(get_imm(64));
    copy_gm_to_ubuf(ub, tensors.GetDataPtr<float>(0), 0, 1, 1, 0, 0);
    set_flag(PIPE_MTE2, PIPE_S, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_S, EVENT_ID0);
    set_vector_mask(0, 0xFF);
    vmuls(ub, ub, ub[5] * data.scale, 1, 1, 1, 8, 8);
    pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm(y.GetPhyAddr(), ub, 0, 1, 1, 0, 0);
  });
  EXPECT_TRUE(are_near(values_of(y), {3, 6, 9, 12, 15, 18, 21, 24}, 0));
}

TEST(Scalars, ATimingOnlyRunRefusesValuesThatItSkipped) {
  Bench bench;
  bench.launch.timing_only = true;
  const auto known = bench.global(std::vector<int32_t>{5});
  const auto sum = [&](bool reads) {
    Ub ub;
    const auto a = ub.empty<float>(64);
    ReduceSum(a, a, a, known.GetValue(0));
    if (reads) a.GetValue(0);
  };
  bench.run_clean([&] { sum(false); });
  EXPECT_THROW(bench.run([&] { sum(true); }), InputError);
}

TEST(Cores, MeetAtBarriersAndAddAtomically) {
  for (const bool in_software : {false, true}) {
    Bench bench;
    const auto total = bench.zeros<float>(8);
    const auto seen = bench.zeros<float>(6 * 16);
    const auto counts = bench.zeros<int32_t>(6 * 8);
    bench.run_clean(
        [&] {
          Ub ub;
          const auto own = ub.from(Floats(8, static_cast<float>(block_idx + 1)));
          SetAtomicAdd<float>();
          DataCopy(total, own, 8);
          SetAtomicNone();
          if (in_software) {
            SyncAll(counts, ub.empty<int32_t>(6 * 8));
          } else {
            SyncAll();
          }
          seen.SetValue(GetBlockIdx() * 16, total.GetValue(3));
        },
        6);
    for (size_t core = 0; core < 6; ++core) EXPECT_EQ(values_of(seen)[core * 16], 21);
  }
}

TEST(Cores, SignalEachOtherThroughMemory) {
  Bench bench;
  const auto x = bench.zeros<float>(100);
  const auto words = bench.zeros<int32_t>(2 * 8);
  float got = 0;
  bench.run_clean(
      [&] {
        Ub ub;
        if (block_idx == 1) {
          InitGlobalMemory(x, 99, 4.5F);
          IBSet(words, {}, 1, 0);
        } else {
          IBWait(words, {}, 1, 0);
          got = x.GetValue(98) + x.GetValue(99);
        }
      },
      2);
  EXPECT_EQ(got, 4.5F);
}

TEST(Cores, TakeTurnsInOrder) {
  Bench bench;
  const auto digits = bench.zeros<int32_t>(1);
  const auto counts = bench.global(std::vector<int32_t>(32, 9));
  bench.run_clean(
      [&] {
        InitDetermineComputeWorkspace(counts, {});
        WaitPreBlock(counts, {});
        digits(0) = digits(0) * 10 + static_cast<int32_t>(block_idx) + 1;
        DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(digits);
        NotifyNextBlock(counts, {});
      },
      4);
  EXPECT_EQ(values_of(digits)[0], 1234);
}

TEST(Cores, OfAMixedKernelEachDoTheirOwnWork) {
  for (const int64_t ratio : {1, 2}) {
    Bench bench;
    bench.definition.type = ratio == 1 ? KernelType::Mixed1To1 : KernelType::Mixed1To2;
    const auto y = bench.zeros<float>(3 * ratio * 8);
    std::array<int, 3> starts{};
    bench.run_clean(
        [&] {
          ++starts[g_coreType];
          EXPECT_EQ(GetTaskRatio(), ASCEND_IS_AIC ? 1 : ratio);
          TPipe pipe;
          TQue<TPosition::VECOUT, 1> out;
          pipe.InitBuffer(out, 1, 32);
          const auto tensor = out.AllocTensor<float>();
          Duplicate(tensor, GetBlockIdx(), 8);
          out.EnQue(tensor);
          DataCopy(y[GetBlockIdx() * 8], out.DeQue<float>(), 8);
          out.FreeTensor(tensor);
          SyncAll<false>();
          if ASCEND_IS_AIC {
            EXPECT_EQ(y.GetValue(3 * ratio * 8 - 1), 3 * ratio - 1);
          }
        },
        3);
    EXPECT_EQ(starts[AIC], 3);
    EXPECT_EQ(starts[AIV], 3 * ratio);
  }
}

TEST(Printing, TakesTheDevicesTypesAndKeepsBlocksApart) {
  Bench bench;
  const auto body = [] {
    Ub ub;
    printf("%d: %5.2f %f|", GetBlockIdx(), half(1.5), bfloat16_t(-2));
    const auto ramp = ub.empty<int16_t>(16);
    CreateVecIndex(ramp, -1, 16);
    PRINTF("%s %lx %u 100%%\n", "text", 255, 7U);
    const std::array<uint32_t, 2> shape{2, 2};
    DumpTensor(ramp, 9, 4, ShapeInfo(2, shape.data()));
  };
  const Cycle cycles = bench.run_clean(body, 2).cycles;
  const std::string rest =
      ":  1.50 -2.000000|text ff 7 100%\n"
      "DumpTensor: desc=9, addr=0x0, data_type=int16, position=UB, dump_size=4\n[-1, 0]\n[1, 2]\n";
  EXPECT_EQ(bench.printed, "0" + rest + "1" + rest);
  bench.printed.clear();
  const ascendc::Silence silence;
  EXPECT_EQ(bench.run_clean(body, 2).cycles, cycles);
  EXPECT_EQ(bench.printed, "");
}

TEST(BadKernel, OverflowsTheUnifiedBuffer) {
  Bench bench;
  int line = 0;
  auto finding = bench.only_finding([&] {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    AT(line, pipe.InitBuffer(queue, 2, 100000));
  });
  expect_finding(finding, "out_of_bounds", line, "wants 100000 bytes, and 100000 of 196608");
  finding = bench.only_finding([&] {
    Ub ub;
    const auto small = ub.empty<float>(8);
    ub.empty<float>(64);
    AT(line, Duplicate(small, 0, 10));
  });
  expect_finding(finding, "out_of_bounds", line, "8 bytes past the end", Severity::Warning);
}

TEST(BadKernel, StraysFromATensor) {
  Bench bench;
  const auto x = bench.zeros<float>(1024);
  bench.zeros<float>(1024);
  int line = 0;
  auto finding = bench.only_finding([&] {
    Ub ub;
    AT(line, DataCopy(ub.empty<float>(8), x[2048], 8));
  });
  expect_finding(finding, "out_of_bounds", line, "4128 bytes past the end");
  finding = bench.only_finding([&] {
    Ub ub;
    AT(line, DataCopy(ub.empty<float>(16), x, 10));
  });
  expect_finding(finding, "misaligned", line, "DataCopyPad", Severity::Warning);
}

TEST(BadKernel, MisusesAQueue) {
  Bench bench;
  int line = 0;
  int earlier = 0;
  using Queue = TQue<TPosition::VECIN, 1>;
  const auto with_queue = [&](const std::function<void(Queue&)>& body) {
    return bench.only_finding(
        [&] {
          TPipe pipe;
          Queue queue;
          pipe.InitBuffer(queue, 2, 64);
          body(queue);
        },
        3);
  };
  auto finding = with_queue([&](Queue& queue) {
    AT(earlier, queue.AllocTensor<float>());
    for (;;) AT(line, queue.AllocTensor<float>());
  });
  expect_finding(finding, "queue", line,
                 "without a FreeTensor since line " + std::to_string(earlier));
  finding = with_queue([&](Queue& queue) { AT(line, queue.DeQue<float>()); });
  expect_finding(finding, "queue", line, "empty queue");
  finding = with_queue([&](Queue& queue) {
    for (;;) AT(line, queue.EnQue(queue.AllocTensor<float>()));
  });
  expect_finding(finding, "queue", line, "full queue");
  finding = with_queue([&](Queue& queue) { AT(line, queue.AllocTensor<float>()); });
  expect_finding(finding, "leak", line, "needs a FreeTensor", Severity::Warning);
  EXPECT_EQ(finding.count, 3U);
  finding = with_queue([&](Queue&) { AT(line, Queue().AllocTensor<float>()); });
  expect_finding(finding, "queue", line, "no InitBuffer");
}

TEST(BadKernel, AsksForWhatTheChipLacks) {
  Bench bench;
  int line = 0;
  const LocalTensor<bfloat16_t> brains(TPosition::VECCALC, 0, 16);
  auto finding = bench.only_finding([&] { AT(line, Add(brains, brains, brains, 16)); });
  expect_finding(finding, "illegal", line, "no `vadd` for bfloat16");
  finding = bench.only_finding([&] { AT(line, Abs(LocalTensor<half>(), {}, 16)); });
  expect_finding(finding, "illegal", line, "never given a buffer");
  const LocalTensor<half> halves(TPosition::VECCALC, 0, 16);
  finding = bench.only_finding([&] { AT(line, WholeReduceSum(halves, halves, 1, 300, 1, 1, 8)); });
  expect_finding(finding, "illegal", line, "is 300, but must be 0 to 255");
  finding = bench.only_finding([&] {
    for (const int repeats : {1, 1, 256})
      AT(line, WholeReduceSum(halves, halves, 1, repeats, 0, 1, 0));
  });
  expect_finding(finding, "illegal", line, "is 256, but must be 0 to 255");
  finding = bench.only_finding([&] { AT(line, Mmad(halves, halves, halves, {})); });
  expect_finding(finding, "wrong_core", line, "vector cores only", Severity::Warning);
  finding = bench.only_finding([&] { AT(line, ascendc_assert(block_num == 2, "%d", block_num)); });
  expect_finding(finding, "assertion", line, "`block_num == 2` fails: 1");
}

int recursion_line = 0;

[[gnu::no_sanitize_address]] int recurse(int depth) {
  return AT(recursion_line, depth < 0 ? 0 : recurse(depth + 1) + depth);
}

[[gnu::no_sanitize_address]] void write_through(float* pointer, int& line) {
  AT(line, *pointer = 1);
}

TEST(BadKernel, CrashesAndLeavesTheDeviceUsable) {
  Bench bench;
  const auto x = bench.global(Floats(512, 1));
  const auto y = bench.zeros<float>(512);
  int line = 0;
  auto finding = bench.only_finding(
      [&] {
        double_in_tiles(y, x, 1);
        if (block_idx == 1) write_through(x.GetPhyAddr(100000), line);
      },
      2);
  expect_finding(finding, "crash", line, "to byte 400000 of a tensor of 2048 bytes");
  finding = bench.only_finding([] { recurse(0); });
  EXPECT_NE(finding.message.find("overflows its stack"), std::string::npos) << finding.message;
  EXPECT_NEAR(finding.source.line, recursion_line, 1);
  finding = bench.only_finding([&] { AT(line, std::abort()); });
  expect_finding(finding, "crash", line, "aborts");
  finding = bench.only_finding([&] {
    AT(line, PipeBarrier<PIPE_V>());
    throw std::runtime_error("why");
  });
  expect_finding(finding, "crash", line, "why");
  bench.run_clean([&] { double_in_tiles(y, x, 2); });
  EXPECT_EQ(values_of(y), Floats(512, 2));
}

TEST(BadKernel, NeverEnds) {
  Bench bench;
  bench.definition.patience_seconds = 0.1;
  bench.launch.max_cycles = 100000;
  int line = 0;
  auto finding = bench.only_finding([&] {
    for (line = __LINE__; *static_cast<volatile int*>(&line) != 0;) continue;
  });
  expect_finding(finding, "endless", line, "without a call");
  const auto flag = bench.zeros<int32_t>(1);
  finding = bench.only_finding([&] {
    while (AT(line, flag.GetValue(0)) == 0) continue;
  });
  expect_finding(finding, "max_cycles", line, "still running");
  finding = bench.only_finding([&] { AT(line, WaitFlag<HardEvent::MTE2_S>(EVENT_ID1)); });
  expect_finding(finding, "deadlock", line, "waits for flag 1");
}

// The audit begins at the first flag or barrier of the kernel's own, with queues' flags under way.
TEST(Checkers, AuditOnlyWhatTheAuthorWrote) {
  Bench bench;
  bench.launch.checks.audit = true;
  const auto x = bench.zeros<float>(4 * 64);
  const auto y = bench.zeros<float>(4 * 64);
  enum class Last : uint8_t { Queue, QueueAndFlag, Flag, Nothing };
  const auto findings = [&](Last last) {
    const auto body = [&] {
      Ub ub;
      TQue<TPosition::VECIN, 1> queue;
      ub.pipe.InitBuffer(queue, 2, 256);
      for (int tile = 0; tile < 4; ++tile) {
        const Last how = tile == 3 && GetBlockIdx() == 2 ? last : Last::Queue;
        const auto a = queue.AllocTensor<float>();
        DataCopy(a, x[64 * tile], 64);
        const bool queues = how == Last::Queue || how == Last::QueueAndFlag;
        if (queues) queue.EnQue(a);
        if (queues) queue.DeQue<float>();
        if (how == Last::Flag || how == Last::QueueAndFlag) {
          SetFlag<HardEvent::MTE2_V>(EVENT_ID3);
          WaitFlag<HardEvent::MTE2_V>(EVENT_ID3);
        }
        Abs(a, a, 64);
        queue.FreeTensor(a);
      }
    };
    std::string kinds;
    for (const traces::Finding& finding : bench.run(body, 4).findings) kinds += finding.kind;
    return kinds;
  };
  EXPECT_EQ(findings(Last::Queue), "");
  EXPECT_EQ(findings(Last::QueueAndFlag), "needless_sync");
  EXPECT_EQ(findings(Last::Flag), "");
  EXPECT_EQ(findings(Last::Nothing), "race");

  const auto store_unwritten = [&] { DataCopy(y[64 * GetBlockIdx()], Ub().empty<float>(64), 64); };
  EXPECT_TRUE(bench.run(store_unwritten, 4).read_unwritten_buffer);
}

TEST(Checkers, ALoopOverSeveralFlagsIsAPoll) {
  for (const bool waits : {true, false}) {
    Bench bench;
    auto flags = bench.zeros<int32_t>(3 * 16);
    const auto body = [&] {
      const auto clean = [&](int64_t block) {
        DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flags[16 * block]);
      };
      for (int64_t i = 0; i < 200 * GetBlockIdx(); ++i) clean(GetBlockIdx());
      flags.SetValue(16 * GetBlockIdx(), 1);
      clean(GetBlockIdx());
      for (int ready = 0; GetBlockIdx() == 0 && ready < 3;) {
        ready = waits ? 0 : 3;
        for (int block = 0; block < 3; ++block) {
          clean(block);
          ready += flags.GetValue(16 * block);
        }
      }
    };
    if (waits) {
      bench.run_clean(body, 3);
    } else {
      EXPECT_NE(bench.only_finding(body, 3).message.find("CrossCoreSetFlag"), std::string::npos);
    }
  }
}

}  // namespace
}  // namespace aicsim::testing
