// The low-level vector and copy calls, against naive references.
#include <tiling/tiling_api.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "tests/ascendc/bench.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;
using Tensor = LocalTensor<float>;

// One launch for each test, in which the test's own checks run too.
void in_kernel(const std::function<void(Ub&)>& body, bool auto_sync = true) {
  Bench bench;
  bench.definition.auto_sync = auto_sync;
  bench.run_clean([&] {
    Ub ub;
    body(ub);
  });
}

Floats each(size_t count, const std::function<double(size_t)>& value) {
  Floats values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<float>(value(i));
  return values;
}

TEST(Vector, ThreeFormsChooseTheirLanes) {
  in_kernel([](Ub& ub) {
    const Floats x = random_floats(512);
    const Tensor a = ub.from(x);
    const Tensor d = ub.empty<float>(512);
    const auto expect = [&](const std::function<double(size_t)>& value) {
      EXPECT_TRUE(are_near(Ub::read(d, 512), each(512, value), 0));
      Duplicate(d, 9, 512);
    };
    Duplicate(d, 9, 512);
    Add(d, a, a, 301);
    expect([&](size_t i) { return i < 301 ? 2 * x[i] : 9; });
    Sub(d, a, a[8], 10, 3, {1, 1, 0, 16, 8, 0});
    expect([&](size_t i) {
      return i % 128 < 10 && i < 384 ? x[i / 128 * 64 + i % 128] - x[8 + i % 8] : 9;
    });
    const std::array<uint64_t, 2> odd{0xAAAAAAAAAAAAAAAA, 0};
    Muls(d, a, 4, odd.data(), 2, {});
    expect([&](size_t i) { return i % 2 == 1 && i < 128 ? 4 * x[i] : 9; });
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(70);
    Abs<float, false>(d, a, MASK_PLACEHOLDER, 1, {});
    SetMaskNorm();
    expect([&](size_t i) { return i < 70 ? std::fabs(x[i]) : 9; });
    d = a * a;
    expect([&](size_t i) { return x[i] * x[i]; });
  });
}

TEST(Vector, EachArithmeticCall) {
  in_kernel([](Ub& ub) {
    constexpr int kCount = 100;
    const Floats x = random_floats(kCount);
    const Floats y = random_floats(kCount, 0.5, 3, 2);
    const Tensor a = ub.from(x);
    const Tensor b = ub.from(y);
    const Tensor d = ub.empty<float>(kCount);
#define CHECK(Call, formula, ...)                                     \
  Duplicate(d, 3, kCount);                                            \
  Call(d, __VA_ARGS__, kCount);                                       \
  EXPECT_TRUE(are_near(Ub::read(d, kCount),                           \
                       each(kCount,                                   \
                            [&](size_t i) {                           \
                              [[maybe_unused]] const double p = x[i]; \
                              [[maybe_unused]] const double q = y[i]; \
                              return formula;                         \
                            }),                                       \
                       tolerance))                                    \
      << #Call
    double tolerance = 1e-6;
    CHECK(Div, p / q, a, b);
    CHECK(Max, std::max(p, q), a, b);
    CHECK(Min, std::min(p, q), a, b);
    CHECK(AddRelu, std::max(p + q, 0.0), a, b);
    CHECK(SubRelu, std::max(p - q, 0.0), a, b);
    CHECK(FusedMulAdd, p * 3 + q, a, b);
    CHECK(FusedMulAddRelu, std::max(p * 3 + q, 0.0), a, b);
    CHECK(MulAddDst, p * q + 3, a, b);
    CHECK(Axpy, p * 5 + 3, a, 5);
    CHECK(Axpy, p * 6 + 3, a, 6, ub.empty<uint8_t>(32));
    CHECK(Maxs, std::max(p, 1.0), a, 1);
    CHECK(Mins, std::min(p, 1.0), a, 1);
    CHECK(LeakyRelu, p < 0 ? p / 4 : p, a, 0.25);
    CHECK(Relu, std::max(p, 0.0), a);
    CHECK(Exp, std::exp(p), a);
    CHECK(Ln, std::log(q), b);
    CHECK(Sqrt, std::sqrt(q), b);
    tolerance = 4e-3;
    CHECK(Rsqrt, 1 / std::sqrt(q), b);
    CHECK(Reciprocal, 1 / q, b);
#undef CHECK
    const auto words = ub.from(std::vector<int16_t>{-6, 5, 0x70});
    const auto other = ub.empty<int16_t>(16);
    ShiftLeft(other, words, 2, 3);
    Or(other, other, words, 3);
    Not(other, other, 3);
    ShiftRight(other, other, 1, 3);
    EXPECT_EQ(Ub::read(other, 3), (std::vector<int16_t>{2, ~21 >> 1, ~0x1F0 >> 1}));
  });
}

TEST(Vector, CastsRoundAsTheyAreTold) {
  in_kernel([](Ub& ub) {
    using Ints = std::vector<int32_t>;
    const Tensor x = ub.from(Floats{-2.5, 0.5, 1.5, 2.7, 300, -1, 0, 0});
    const auto whole = ub.empty<int32_t>(8);
    const auto rounded = [&](RoundMode mode) {
      Cast(whole, x, mode, 4);
      return Ub::read(whole, 4);
    };
    EXPECT_EQ(rounded(RoundMode::CAST_RINT), (Ints{-2, 0, 2, 3}));
    EXPECT_EQ(rounded(RoundMode::CAST_FLOOR), (Ints{-3, 0, 1, 2}));
    EXPECT_EQ(rounded(RoundMode::CAST_CEIL), (Ints{-2, 1, 2, 3}));
    EXPECT_EQ(rounded(RoundMode::CAST_TRUNC), (Ints{-2, 0, 1, 2}));
    EXPECT_EQ(rounded(RoundMode::CAST_ROUND), (Ints{-3, 1, 2, 3}));
    const auto halves = ub.empty<half>(16);
    SetDeqScale(half(0.5));
    Cast(halves, whole, RoundMode::CAST_NONE, 4);
    EXPECT_EQ(Ub::floats(halves, 4), (Floats{-1.5, 0.5, 1, 1.5}));
    Cast(halves, x, RoundMode::CAST_NONE, 6, 1, {1, 1, 4, 8});
    const auto nibbles = ub.empty<int4b_t>(32);
    Cast(nibbles, halves, RoundMode::CAST_RINT, 6);
    nibbles.SetValue(1, -8);
    EXPECT_EQ((Ints{nibbles.GetValue(0), nibbles.GetValue(1), nibbles.GetValue(4)}),
              (Ints{-2, -8, 7}));
    const auto brains = ub.empty<bfloat16_t>(16);
    Cast(brains, x, RoundMode::CAST_RINT, 4);
    EXPECT_EQ(ToFloat(brains.GetValue(3)), 2.703125F);
  });
}

TEST(Vector, ComparesAndSelects) {
  in_kernel([](Ub& ub) {
    constexpr int kCount = 64 * 260;
    const Floats x = random_floats(kCount);
    const Tensor a = ub.from(x);
    const Tensor d = ub.empty<float>(kCount);
    const auto bits = ub.empty<uint8_t>(kCount / 8);
    Duplicate(d, 0.5, kCount);
    Compare(bits, a, d, CMPMODE::GT, kCount);
    Select(d, bits, a, d, SELMODE::VSEL_TENSOR_TENSOR_MODE, kCount);
    EXPECT_EQ(Ub::read(d, kCount), each(kCount, [&](size_t i) { return std::max(x[i], 0.5F); }));
    CompareScalar(bits, a, 0, CMPMODE::LT, 128);
    Select(d, bits, a, 7, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64, 2, {});
    EXPECT_EQ(Ub::read(d, 128), each(128, [&](size_t i) { return x[i] < 0 ? x[i] : 7; }));
    Select(d, bits, a, a[128], SELMODE::VSEL_CMPMASK_SPR, 128);
    EXPECT_EQ(Ub::read(d, 128),
              each(128, [&](size_t i) { return x[x[i % 64] < 0 ? i : i + 128]; }));
    Compare(a, a[64], CMPMODE::LE, 64, {});
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, a[64], 1, {});
    EXPECT_EQ(Ub::read(d, 64), each(64, [&](size_t i) { return std::min(x[i], x[i + 64]); }));
  });
}

template <class T, class Mask>
void expect_selection_by_bytes(uint32_t columns, uint32_t mask_columns) {
  constexpr uint32_t kRows = 3;
  const Floats x = random_floats(size_t{kRows} * columns);
  std::vector<Mask> mask(size_t{kRows} * mask_columns);
  for (size_t i = 0; i < mask.size(); ++i) mask[i] = static_cast<Mask>(i % 3 * 100 * (i % 5));
  Floats kept = x;
  Floats replaced = x;
  for (size_t i = 0; i < x.size(); ++i) {
    (mask[i / columns * mask_columns + i % columns] != 0 ? kept : replaced)[i] = 7;
  }
  Bench().run_clean([&] {
    Ub ub;
    const auto src = ub.from(converted<T>(x));
    const auto choices = ub.from(mask);
    const auto dst = ub.empty<T>(x.size());
    const auto tmp = ub.empty<uint8_t>(1100);
    SelectWithBytesMask(dst, src, T(7), choices, tmp, {kRows, columns, mask_columns});
    EXPECT_EQ(Ub::floats(dst, x.size()), kept);
    Select(dst, T(7), src, choices, tmp,
           SelectWithBytesMaskShapeInfo{kRows, columns, mask_columns});
    EXPECT_EQ(Ub::floats(dst, x.size()), replaced);
  });
}

TEST(Vector, SelectsByAMaskOfWholeElements) {
  expect_selection_by_bytes<half, uint8_t>(400, 416);
  expect_selection_by_bytes<float, int8_t>(352, 352);
  expect_selection_by_bytes<float, uint16_t>(8, 16);
  expect_selection_by_bytes<half, int32_t>(304, 304);
  const auto with_short_rows = [] {
    Ub ub;
    const Tensor x = ub.from(Floats(128, 1));
    SelectWithBytesMask(x, x, 7, ub.empty<uint8_t>(128), {}, {2, 64, 32});
  };
  EXPECT_EQ(Bench().only_finding(with_short_rows).kind, "illegal");
}

// A call that finds its `tmp` too small works elsewhere, and leaves it as it was.
TEST(Vector, TheLeastTmpThatTheHostAsksForIsEnough) {
  in_kernel([](Ub& ub) {
    const std::array<uint32_t, 2> sides{3, 320};
    const ge::Shape shape({sides[0], sides[1]});
    const Tensor ones = ub.from(Floats(960, 1));
    const Tensor d = ub.empty<float>(960);
    uint32_t most = 0;
    uint32_t least = 0;
    const auto expect_use = [&](const std::function<void(LocalTensor<uint8_t>)>& call) {
      const Floats untouched(least / sizeof(float), -1);
      const Tensor tmp = ub.from(untouched);
      call(tmp.ReinterpretCast<uint8_t>());
      EXPECT_NE(Ub::read(tmp, untouched.size()), untouched);
      EXPECT_GT(most, least);
    };
    GetReduceSumMaxMinTmpSize(shape, ge::DT_FLOAT, ReducePattern::AR, true, false, most, least);
    expect_use(
        [&](auto tmp) { ReduceSum<float, Pattern::Reduce::AR>(d, ones, tmp, sides.data(), true); });
    EXPECT_EQ(Ub::read(d, 3), Floats(3, 320));
    GetSelectMaxMinTmpSize(shape, ge::Shape({1}), 4, shape, 4, false, most, least);
    expect_use([&](auto tmp) {
      SelectWithBytesMask(d, ones, 7, ones.ReinterpretCast<int32_t>(), tmp, {3, 320, 320});
    });
    EXPECT_EQ(Ub::read(d, 960), Floats(960, 7));
  });
}

static_assert(Std::get<1>(Std::make_tuple(1, 2U)) == 2 && Std::tuple_size_v<Std::tuple<int>> == 1);

TEST(Vector, CallsCanBePassedAsPointers) {
  using Tensor = const LocalTensor<float>&;
  void (*const add)(Tensor, Tensor, Tensor, const int32_t&) = Add;
  void (*const sign)(Tensor, Tensor, uint32_t) = Sign<float>;
  void (*const subtract)(Tensor, Tensor, Tensor, uint64_t, uint8_t, const BinaryRepeatParams&) =
      Sub<float, false>;
  Bench().run_clean([&] {
    Ub ub;
    const auto x = ub.from(Floats{1, -2, 3, -4, 5, 6, 7, 8});
    const auto y = ub.from(Floats(8, 0));
    sign(y, x, 4);
    add(y, y, x, 3);
    SetVectorMask<float>(0, 0b10001);
    subtract(y, y, x, 8, 1, {});  // under the mask as it stands
    EXPECT_EQ(Ub::floats(y, 8), (Floats{1, -3, 4, -1, -5, 0, 0, 0}));
  });
}

TEST(Vector, TheToolkitsInnerCallsTakePointers) {
  std::vector<uint16_t> square(256);
  std::iota(square.begin(), square.end(), 0);
  Bench bench;
  const auto x = bench.global(square);
  const auto y = bench.zeros<uint16_t>(256 + 32);
  bench.run_clean([&] {
    Ub ub;
    auto* const first = reinterpret_cast<uint16_t*>(ub.empty<uint16_t>(256).GetPhyAddr());
    auto* const second = reinterpret_cast<uint16_t*>(ub.empty<uint16_t>(256).GetPhyAddr());
    std::array<uint16_t*, 16> from{};
    std::array<uint16_t*, 16> to{};
    for (ptrdiff_t row = 0; row < 16; ++row) {
      from[row] = first + 16 * row;
      to[row] = second + 16 * row;
    }
    DataCopyGM2UBImpl(first, x.GetPhyAddr(), {1, 15, 0, 0});
    DataCopyPadGm2UBImpl(from[15], x.GetPhyAddr(240), {1, 30, 0, 0, 0}, {true, 0, 1, 999});
    PipeBarrier<PIPE_ALL>();
    TransDataTo5HDImpl(to.data(), from.data(), {false, false, 1, 0, 0});
    DuplicateImpl<uint16_t>(first, 5, 16);
    SetMaskCount();
    SetVectorMask<uint16_t, MaskMode::COUNTER>(1);
    DuplicateImpl<uint16_t, false>(first, 6, 16);
    SetMaskNorm();
    PipeBarrier<PIPE_ALL>();
    DataCopyUB2GMImpl(y.GetPhyAddr(), second, {1, 16, 0, 0});
    DataCopyPadUB2GMImpl(y.GetPhyAddr(256), first, {1, 6, 0, 0, 0});
  });
  std::vector<uint16_t> expected(256 + 32);
  for (int i = 0; i < 259; ++i) expected[i] = i > 255 ? 5 : i == 255 ? 999 : i % 16 * 16 + i / 16;
  expected[256] = 6;
  EXPECT_EQ(values_of(y), expected);
}

TEST(Vector, Reduces) {
  in_kernel([](Ub& ub) {
    constexpr int kCount = 9001;
    Floats x = random_floats(kCount);
    x[8000] = x[8500] = 5;
    const Tensor a = ub.from(x);
    const Tensor work = ub.empty<float>(256);
    const Tensor d = ub.empty<float>(64);
    const auto sum = [&](size_t first, size_t count) {
      return std::accumulate(&x[first], &x[first] + count, 0.0);
    };
    ReduceSum(d[1], a, work, kCount);
    EXPECT_NEAR(d.GetValue(1), sum(0, kCount), 1e-3);
    ReduceSum(d, a, work, 10, 2, 4);
    EXPECT_NEAR(GetAccVal<float>(), sum(0, 10) + sum(32, 10), 1e-5);
    ReduceMax(d, a, work, kCount, true);
    EXPECT_EQ(d.GetValue(0), 5);
    EXPECT_EQ(d.ReinterpretCast<uint32_t>().GetValue(1), 8000U);
    for (const int count : {5, 65, kCount}) {
      ReduceMin(d[3], a, work, count);
      EXPECT_EQ(d.GetValue(3), *std::min_element(x.begin(), x.begin() + count));
    }
    WholeReduceSum(d, a, 20, 3, 1, 1, 8);
    EXPECT_TRUE(are_near(Ub::read(d, 3), each(3, [&](size_t i) { return sum(64 * i, 20); }), 1e-6));
    BlockReduceSum(d, a, 2, 64, 1, 1, 8);
    EXPECT_TRUE(are_near(Ub::read(d, 16), each(16, [&](size_t i) { return sum(8 * i, 8); }), 1e-6));
    PairReduceSum(d, a, 1, 64, 1, 1, 8);
    EXPECT_EQ(Ub::read(d, 32), each(32, [&](size_t i) { return sum(2 * i, 2); }));
    WholeReduceMax(d, a[8000 - 8], 64, 1, 1, 1, 8, ReduceOrder::ORDER_INDEX_VALUE);
    EXPECT_EQ(d.ReinterpretCast<uint32_t>().GetValue(0), 8U);
  });
}

TEST(Vector, GathersAndTransposes) {
  in_kernel([](Ub& ub) {
    const Tensor a = ub.empty<float>(256);
    const Tensor d = ub.empty<float>(256);
    const auto offsets = ub.empty<int32_t>(100);
    ArithProgression(offsets, 396, -4, 100);
    CreateVecIndex(a, 0, 256);
    Gather(d, a, offsets.ReinterpretCast<uint32_t>(), 8, 100);
    EXPECT_EQ(Ub::read(d, 100), each(100, [](size_t i) { return 101 - i; }));
    Brcb(d, a, 2, {1, 8});
    EXPECT_EQ(Ub::read(d, 128), each(128, [](size_t i) { return i / 8; }));
    uint64_t kept = 0;
    GatherMask(d, a, 2, false, 0, {1, 2, 8, 0}, kept);
    EXPECT_EQ(Ub::read(d, kept), each(64, [](size_t i) { return 2 * i + 1; }));
    GatherMask(d, a, ub.from(std::vector<uint32_t>{0b10101}), true, 4, {1, 2, 1, 0}, kept);
    EXPECT_EQ(Ub::read(d, kept), (Floats{0, 2, 8, 10}));

    const auto square = ub.empty<half>(256);
    const auto turned = ub.empty<half>(256);
    const Floats expected = each(256, [](size_t i) { return i % 16 * 16 + i / 16; });
    Cast(square, a, RoundMode::CAST_NONE, 256);
    Transpose(turned, square);
    EXPECT_EQ(Ub::floats(turned, 256), expected);
    Duplicate(turned, 0, 256);
    std::array<uint64_t, 16> to{};
    std::array<uint64_t, 16> from{};
    for (uint32_t i = 0; i < 16; ++i) {
      to[i] = turned[16 * i].GetPhyAddr();
      from[i] = square[16 * i].GetPhyAddr();
    }
    TransDataTo5HD<half>(to.data(), from.data(), {});
    EXPECT_EQ(Ub::floats(turned, 256), expected);
    Transpose(d, a, ub.empty<uint8_t>(512), {2, 3, 4, 10, TransposeType::TRANSPOSE_NCHW2NHWC});
    EXPECT_EQ(Ub::read(d, 240),
              each(240, [](size_t i) { return i / 120 * 120 + i % 3 * 40 + i % 120 / 3; }));
  });
}

template <typename T>
void check_sort(Ub& ub, int groups) {
  const size_t count = 32 * groups;
  const Floats x = random_floats(count);
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto scores = ub.from(converted<T>(x));
  const auto indices = ub.from(order);
  const auto records = ub.empty<T>(GetSortLen<T>(count));
  Sort<T, true>(records, scores, indices, ub.empty<T>(GetSortLen<T>(count)), groups);
  PipeBarrier<PIPE_V>();
  Extract(scores, indices, records, groups);
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) { return x[a] > x[b]; });
  EXPECT_EQ(Ub::read(indices, count), order);
  EXPECT_EQ(Ub::floats(scores, count), each(count, [&](size_t i) { return x[order[i]]; }));
}

TEST(Vector, IntrinsicsTransposeAndReadTheAccumulatorsBits) {
  Floats square(256);
  std::iota(square.begin(), square.end(), 0.F);
  Bench().run_clean([&] {
    Ub ub;
    const auto src = ub.from(converted<half>(square));
    const auto dst = ub.empty<half>(256);
    for (const ub_addr8_t va : {VA0, VA1, VA2, VA3}) {
      std::array<uint64_t, 8> rows{};
      for (int i = 0; i < 8; ++i)
        rows[i] = (va < VA2 ? dst : src)[va % 2 * 128 + 16 * i].GetPhyAddr();
      set_va_reg_sb(va, rows.data());
    }
    scatter_vnchwconv_b16(VA0, VA2, 1, 0, 0);
    EXPECT_EQ(Ub::floats(dst, 3), (Floats{0, 16, 32}));

    const auto numbers = ub.from(square);
    AscendCUtils::SetMaskCount<float>();
    SetVectorMask<float>(0, 5);
    ReduceSum<float, false>(numbers, numbers, numbers, 1);
    EXPECT_EQ(static_cast<uint32_t>(GetAccVal()), std::bit_cast<uint32_t>(10.F));
    AscendCUtils::SetMaskNorm<float>();
  });
}

TEST(Vector, Sorts) {
  in_kernel(
      [](Ub& ub) {
        for (const int groups : {1, 3, 5, 16, 23}) check_sort<float>(ub, groups);
        check_sort<half>(ub, 9);
      },
      false);
}

TEST(Copies, PadStrideAndChangeLayout) {
  Bench bench;
  const auto x = bench.global(each(600, [](size_t i) { return i; }));
  const auto y = bench.zeros<float>(600);
  const auto wide = bench.zeros<int64_t>(50);
  bench.run_clean([&] {
    Ub ub;
    const Tensor d = ub.empty<float>(512);
    DataCopyPad(d, x[1], {2, 12, 4, 0, 0}, {true, 1, 4, -1});
    EXPECT_EQ(Ub::read(d, 16), (Floats{-1, 1, 2, 3, -1, -1, -1, -1, -1, 5, 6, 7, -1, -1, -1, -1}));
    DataCopyPad(y[1], d, {2, 8, 0, 4});
    PipeBarrier<PIPE_ALL>();
    EXPECT_EQ(Floats(y.GetPhyAddr(), y.GetPhyAddr(7)), (Floats{0, -1, 1, 0, -1, 5, 0}));
    DataCopy(d, x, {3, 1, 2, 0});
    EXPECT_EQ(Ub::read(d, 24), each(24, [](size_t i) { return i / 8 * 24 + i % 8; }));
    Copy(d[64], d, 64, 1, {1, 0, 8, 8});
    EXPECT_EQ(Ub::read(d[64], 64), each(64, [](size_t i) { return i % 8; }));
    DataCopy(d, x, Nd2NzParams(1, 3, 10, 0, 20, 3, 1, 0));
    EXPECT_EQ(Ub::read(d, 48), each(48, [](size_t i) {
                const size_t column = i / 24 * 8 + i % 8;
                return column < 10 ? i / 8 % 3 * 20 + column : 0;
              }));
    const std::array<SliceInfo, 2> packed{{{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}}};
    const std::array<SliceInfo, 2> spread{{{3, 20, 2, 1, 50}, {1, 3, 1, 1, 12}}};
    DataCopy(d, x, packed.data(), spread.data(), 2);
    EXPECT_EQ(Ub::read(d, 32),
              each(32, [](size_t i) { return 53 + i / 16 * 100 + i / 8 % 2 * 10 + i % 8; }));
    DataCopy(d, x, 512);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, d, Nz2NdParamsFull(1, 16, 32, 1, 16, 32, 1));
    InitOutput(wide, 49, -0x100000002);
  });
  EXPECT_EQ(Floats(y.GetPhyAddr(), y.GetPhyAddr(512)),
            each(512, [](size_t i) { return i % 32 / 16 * 256 + i / 32 * 16 + i % 16; }));
  std::vector<int64_t> filled(50, -0x100000002);
  filled.back() = 0;
  EXPECT_EQ(values_of(wide), filled);
}

// The high-level calls. They run without automatic synchronisation, which they must not need.

using Bytes = LocalTensor<uint8_t>;

TEST(HighLevel, Functions) {
  in_kernel(
      [](Ub& ub) {
        constexpr int kCount = 1001;
        const Tensor a = ub.empty<float>(kCount);
        const auto halves = ub.empty<half>(kCount);
        const Bytes tmp = ub.empty<uint8_t>(4000);
        const auto check = [&](const char* name, float low, float high, double (*reference)(double),
                               const std::function<void()>& in_float,
                               const std::function<void()>& in_half) {
          const Floats x = random_floats(kCount, low, high);
          const Floats expected = each(kCount, [&](size_t i) { return reference(x[i]); });
          std::ranges::copy(x, reinterpret_cast<float*>(a.GetPhyAddr()));
          std::ranges::copy(x, reinterpret_cast<half*>(halves.GetPhyAddr()));
          in_float();
          EXPECT_TRUE(are_near(Ub::read(a, kCount), expected, 2e-6)) << name;
          in_half();
          EXPECT_TRUE(are_near(Ub::floats(halves, kCount), expected, 1e-3)) << name;
        };
#define CHECK(Call, low, high, formula)                             \
  check(                                                            \
      #Call, low, high, [](double x) -> double { return formula; }, \
      [&] { Call(a, a, tmp, kCount); }, [&] { Call(halves, halves, kCount); })
        CHECK(Sigmoid, -20, 20, 1 / (1 + std::exp(-x)));
        CHECK(Tanh, -12, 12, std::tanh(x));
        CHECK(Gelu, -12, 12, x / 2 * (1 + std::tanh(0.7978845608 * (x + 0.044715 * x * x * x))));
        CHECK(FasterGelu, -9, 9, x / (1 + std::exp(-1.702 * x)));
        CHECK(Silu, -9, 9, x / (1 + std::exp(-x)));
        CHECK(Sin, -9000, 9000, std::sin(x));
        CHECK(Cos, -9000, 9000, std::cos(x));
        CHECK(Tan, -7, 7, std::tan(x));
        CHECK(Asin, -1, 1, std::asin(x));
        CHECK(Acos, -1, 1, std::acos(x));
        CHECK(Atan, -50, 50, std::atan(x));
        CHECK(Sinh, -8, 8, std::sinh(x));
        CHECK(Cosh, -8, 8, std::cosh(x));
        CHECK(Asinh, -50, 50, std::asinh(x));
        CHECK(Acosh, 1, 50, std::acosh(x));
        CHECK(Atanh, -0.99, 0.99, std::atanh(x));
        CHECK(Erf, -5, 5, std::erf(x));
        CHECK(Erfc, -5, 5, std::erfc(x));
        CHECK(Log, 0, 50, std::log(x));
        CHECK(Log2, 0, 50, std::log2(x));
        CHECK(Log10, 0, 50, std::log10(x));
        CHECK(Floor, -900, 900, std::floor(x));
        CHECK(Ceil, -900, 900, std::ceil(x));
        CHECK(Round, -900, 900, std::rint(x));
        CHECK(Trunc, -900, 900, std::trunc(x));
        CHECK(Frac, -900, 900, x - std::trunc(x));
        CHECK(Sign, -1e-6, 1e-6, x == 0 ? 0 : std::copysign(1, x));
#undef CHECK
      },
      false);
}

TEST(HighLevel, FunctionsOfTwo) {
  in_kernel(
      [](Ub& ub) {
        const Floats x{2, -2, -2, -2, 0, 0, 9, 0.5};
        const Floats y{3, 3, 2, 0.5, 0, 2, -0.5, -3};
        const Tensor a = ub.from(x);
        const Tensor b = ub.from(y);
        const Tensor d = ub.empty<float>(8);
        const auto expect = [&](const std::function<double(double, double)>& value) {
          EXPECT_TRUE(
              are_near(Ub::read(d, 8), each(8, [&](size_t i) { return value(x[i], y[i]); }), 2e-6));
        };
        Power(d, a, b);
        expect([](double p, double q) { return std::pow(p, q); });
        Power(d, 3.0F, b, 8);
        expect([](double, double q) { return std::pow(3, q); });
        Power(d, a, 3.0F, 8);
        expect([](double p, double) { return p * p * p; });
        Fmod(d, a, b, 8);
        expect([](double p, double q) { return q == 0 ? NAN : std::fmod(p, q); });
        SwiGLU(d, a, b, 2.0F);
        expect([](double p, double q) { return p * q / (1 + std::exp(-2 * q)); });
        ClampMax(d, a, Bytes(), 1, 8);
        expect([](double p, double) { return std::min(p, 1.0); });

        const auto ints = ub.from(std::vector<int32_t>{3, -2, 7, 0, 0, 0, 0, 0});
        AscendDequant(d, ints, b, {1, 8, 3});
        EXPECT_EQ(Ub::read(d, 3), (Floats{9, -6, 14}));
        Power(ints, ints, ub.from(std::vector<int32_t>{19, 5, 0}), 3);
        EXPECT_EQ(Ub::read(ints, 3), (std::vector<int32_t>{1162261467, -32, 1}));
        const auto small = ub.empty<int8_t>(32);
        AscendQuant(small, a, 20.0F, 1.0F, 8);
        EXPECT_EQ(Ub::floats(small, 8), (Floats{41, -39, -39, -39, 1, 1, 127, 11}));
        const auto words = ub.from(std::vector<int16_t>{0b1100});
        Xor(words, words, ub.from(std::vector<int16_t>{0b1010}), 1);
        EXPECT_EQ(Ub::read(words, 1)[0], 0b0110);
      },
      false);
}

struct Matrix {
  uint32_t rows;
  uint32_t length;
  uint32_t pitch = (length + 15) / 16 * 16;
  Floats values = random_floats(size_t{rows} * pitch);

  double fold(size_t row, const std::function<double(double)>& term) const {
    double sum = 0;
    for (size_t i = 0; i < length; ++i) sum += term(values[row * pitch + i]);
    return sum;
  }
  double max(size_t row) const {
    return *std::max_element(&values[row * pitch], &values[row * pitch] + length);
  }
  // Of `got`, which is laid out as this is.
  Floats without_padding(const Floats& got) const {
    return each(size_t{rows} * length,
                [&](size_t i) { return got[i / length * pitch + i % length]; });
  }
  Floats map(const std::function<double(size_t, size_t, double)>& value) const {
    return each(size_t{rows} * length, [&](size_t i) {
      return value(i / length, i % length, values[i / length * pitch + i % length]);
    });
  }
};

// Wide and narrow, one group of rows and several.
void for_each_matrix(const std::function<void(Ub&, const Matrix&)>& body) {
  for (const Matrix& matrix : {Matrix{1, 5}, Matrix{260, 16}, Matrix{9, 203}, Matrix{2, 4200}}) {
    SCOPED_TRACE(matrix.length);
    in_kernel([&](Ub& ub) { body(ub, matrix); }, false);
  }
}

TEST(HighLevel, BroadcastsAndReducesAxes) {
  for_each_matrix([](Ub& ub, const Matrix& x) {
    const Tensor a = ub.from(x.values);
    const Tensor d = ub.empty<float>(x.values.size());
    const std::array shape{x.rows, x.length};
    Broadcast<float, 2, 1>(d, a, shape.data(), std::array{x.rows, 1U}.data());
    EXPECT_EQ(Ub::read(d, size_t{x.rows} * x.length),
              x.map([&](size_t row, size_t, double) { return x.values[row]; }));
    BroadCast<float, 2, 0>(d, a, shape.data(), std::array{1U, x.length}.data());
    EXPECT_EQ(Ub::read(d, size_t{x.rows} * x.length),
              x.map([&](size_t, size_t column, double) { return x.values[column]; }));

    const Floats sums = each(x.rows, [&](size_t row) { return x.fold(row, std::identity()); });
    Sum(d, a, SumParams{x.rows, x.pitch, x.length});
    EXPECT_TRUE(are_near(Ub::read(d, x.rows), sums, 1e-5));
    const auto means = ub.empty<half>(x.rows);
    Mean<half, float>(means, ub.from(converted<half>(x.values)), {x.rows, x.pitch, x.length});
    EXPECT_TRUE(are_near(Ub::floats(means, x.rows),
                         each(x.rows, [&](size_t row) { return sums[row] / x.length; }), 1e-3));
    const std::array padded{x.rows, x.pitch};
    ReduceMax<float, Pattern::Reduce::AR>(d, a, padded.data(), true);
    const Matrix whole{x.rows, x.pitch};
    EXPECT_EQ(Ub::read(d, x.rows), each(x.rows, [&](size_t row) { return whole.max(row); }));
    ReduceSum<float, Pattern::Reduce::RA>(d, a, padded.data(), true);
    EXPECT_TRUE(are_near(Ub::read(d, x.pitch),
                         each(x.pitch,
                              [&](size_t column) {
                                double sum = 0;
                                for (size_t row = 0; row < x.rows; ++row) {
                                  sum += x.values[row * x.pitch + column];
                                }
                                return sum;
                              }),
                         1e-5));
  });
}

template <typename T>
void check_softmax(Ub& ub, const Matrix& x, double tolerance) {
  constexpr size_t kBlock = 32 / sizeof(T);
  const auto a = ub.from(converted<T>(x.values));
  const auto d = ub.empty<T>(x.values.size());
  const auto sum = ub.empty<T>(x.rows * kBlock);
  const auto max = ub.empty<T>(x.rows * kBlock);
  const auto correction = ub.empty<T>(x.rows * kBlock);
  const SoftMaxShapeInfo shape{x.rows, x.pitch, x.rows, x.length};
  const Floats maxima = each(x.rows, [&](size_t row) { return x.max(row); });
  const Floats sums = each(x.rows, [&](size_t row) {
    return x.fold(row, [&](double value) { return std::exp(value - maxima[row]); });
  });
  const auto expect_rows = [&](const LocalTensor<T>& got,
                               const std::function<double(size_t)>& value) {
    EXPECT_TRUE(are_near(Ub::floats(got, x.rows * kBlock),
                         each(x.rows * kBlock, [&](size_t i) { return value(i / kBlock); }),
                         tolerance));
  };
  SoftMax<T>(d, sum, max, a, ub.empty<uint8_t>(6000), {}, shape);
  const Floats expected = x.map(
      [&](size_t row, size_t, double value) { return std::exp(value - maxima[row]) / sums[row]; });
  EXPECT_TRUE(
      are_near(x.without_padding(Ub::floats(d, x.values.size())), expected, tolerance, 1e-4));
  expect_rows(sum, [&](size_t row) { return sums[row]; });
  expect_rows(max, [&](size_t row) { return maxima[row]; });

  // As if it were the second part of rows whose first was 1 lower.
  Adds(max, max, -1, x.rows * kBlock);
  PipeBarrier<PIPE_V>();
  SoftmaxFlashV2<T, true>(d, sum, max, a, correction, sum, max, {}, shape);
  tolerance *= 2;
  expect_rows(correction, [](size_t) { return std::exp(-1); });
  expect_rows(sum, [&](size_t row) { return sums[row] * (1 + std::exp(-1)); });

  SoftmaxGrad<T>(d, a, a, {}, false, shape);
  const Floats squares = each(
      x.rows, [&](size_t row) { return x.fold(row, [](double value) { return value * value; }); });
  EXPECT_TRUE(are_near(x.without_padding(Ub::floats(d, x.values.size())),
                       x.map([&](size_t row, size_t, double v) { return (v - squares[row]) * v; }),
                       tolerance));
}

TEST(HighLevel, SoftMax) {
  for_each_matrix([](Ub& ub, const Matrix& x) { check_softmax<float>(ub, x, 2e-6); });
  for_each_matrix([](Ub& ub, const Matrix& x) { check_softmax<half>(ub, x, 1e-3); });
}

template <typename T>
void check_norms(Ub& ub, const Matrix& x, double tolerance) {
  const Floats scales = random_floats(x.pitch, 0.5, 2, 7);
  const auto a = ub.from(converted<T>(x.values));
  const auto gamma = ub.from(converted<T>(scales));
  const auto d = ub.empty<T>(x.values.size());
  const auto mean = ub.empty<T>(x.rows);
  const auto variance = ub.empty<T>(x.rows);
  const Floats means =
      each(x.rows, [&](size_t row) { return x.fold(row, std::identity()) / x.length; });
  const Floats variances = each(x.rows, [&](size_t row) {
    return x.fold(row, [&](double value) { return std::pow(value - means[row], 2); }) / x.length;
  });
  const auto expect = [&](const std::function<double(size_t, size_t, double)>& value) {
    EXPECT_TRUE(
        are_near(x.without_padding(Ub::floats(d, x.values.size())), x.map(value), tolerance));
  };
  LayerNorm(d, mean, variance, a, gamma, gamma, 0.25, {1, x.rows, x.pitch, x.length});
  expect([&](size_t row, size_t column, double value) {
    return ((value - means[row]) / std::sqrt(variances[row] + 0.25) + 1) * scales[column];
  });
  EXPECT_TRUE(are_near(Ub::floats(mean, x.rows), means, tolerance));
  EXPECT_TRUE(are_near(Ub::floats(variance, x.rows), variances, tolerance));
  RmsNorm(d, a, gamma, 0.25, {x.rows, 1, x.pitch, x.length});
  expect([&](size_t row, size_t column, double value) {
    return value * scales[column] / std::sqrt(variances[row] + means[row] * means[row] + 0.25);
  });
}

TEST(HighLevel, LayerNormAndRmsNorm) {
  for_each_matrix([](Ub& ub, const Matrix& x) { check_norms<float>(ub, x, 2e-6); });
  for_each_matrix([](Ub& ub, const Matrix& x) { check_norms<half>(ub, x, 1e-3); });
}

constexpr CumSumConfig kDownColumns{false, false, true};

template <typename T>
void check_running_sums(uint32_t rows, uint32_t columns, size_t tmp_bytes) {
  const Floats x = random_floats(size_t{rows} * columns);
  Floats along = x;
  Floats down = x;
  for (size_t i = 0; i < x.size(); ++i) {
    if (i % columns > 0) along[i] += along[i - 1];
    if (i >= columns) down[i] += down[i - columns];
  }
  const auto rounded = [](const Floats& sums) { return converted<float>(converted<T>(sums)); };
  Bench().run_clean([&] {
    Ub ub;
    const auto src = ub.from(converted<T>(x));
    const auto dst = ub.empty<T>(x.size());
    const auto last = ub.empty<T>(columns);
    CumSum<T, kDownColumns>(dst, last, src, ub.empty<uint8_t>(512), {rows, columns});
    EXPECT_EQ(Ub::floats(dst, x.size()), rounded(down));
    EXPECT_EQ(Ub::floats(last, columns), rounded({down.end() - columns, down.end()}));
    CumSum(src, last, src, ub.empty<uint8_t>(tmp_bytes), {rows, columns});
    EXPECT_EQ(Ub::floats(src, x.size()), rounded(along));
  });
}

TEST(HighLevel, CumSum) {
  check_running_sums<float>(1, 8, 0);
  check_running_sums<float>(70, 40, 5000);
  check_running_sums<half>(3, 208, 0);
  check_running_sums<half>(130, 80, 14000);
}

// The scores have many ties. With its own indices, row 1 is finished.
template <typename T, TopKMode kMode, bool kHasIndices>
void check_top_k(int rows, int inner, int k, bool is_largest) {
  constexpr bool kIsSmall = kMode == TopKMode::TOPK_NSMALL;
  Floats x = random_floats(static_cast<size_t>(rows) * inner, 1, 40);
  for (float& score : x) score = std::round(score) - 20.5F;
  std::vector<int32_t> labels(x.size());
  std::iota(labels.begin(), labels.end(), 1000);
  const size_t pitch = kIsSmall ? k : AlignUp(k, 32 / sizeof(T));
  const size_t index_pitch = kIsSmall ? k : AlignUp(k, 8);
  Floats values;
  std::vector<int32_t> indices;
  Bench().run_clean([&] {
    Ub ub;
    const auto best = ub.empty<T>(rows * pitch);
    const auto where = ub.empty<int32_t>(rows * index_pitch);
    const auto finish = ub.from(std::vector<uint8_t>{0, 1, 0}).ReinterpretCast<bool>();
    TopK<T, kHasIndices, kHasIndices, false, kMode>(
        best, where, ub.from(converted<T>(x)), ub.from(labels), finish, ub.empty<uint8_t>(24000), k,
        {}, {rows, inner, inner}, is_largest);
    values = Ub::floats(best, rows * pitch);
    indices = Ub::read(where, rows * index_pitch);
  });
  ASSERT_FALSE(values.empty());
  for (int row = 0; row < rows; ++row) {
    std::vector<int> order(inner);
    std::iota(order.begin(), order.end(), 0);
    const auto score = [&](int column) { return x[row * inner + column]; };
    std::ranges::stable_sort(order, {}, [&](int i) { return is_largest ? -score(i) : score(i); });
    for (int i = 0; i < k; ++i) {
      const int label = kHasIndices ? labels[(kIsSmall ? row * inner : 0) + order[i]] : order[i];
      ASSERT_EQ(values[row * pitch + i], score(order[i])) << row << ", " << i;
      ASSERT_EQ(indices[row * index_pitch + i],
                kHasIndices && !kIsSmall && row == 1 ? inner : label)
          << row << ", " << i;
    }
  }
}

TEST(HighLevel, TopK) {
  check_top_k<float, TopKMode::TOPK_NORMAL, false>(2, 4096, 300, true);
  check_top_k<half, TopKMode::TOPK_NORMAL, true>(3, 160, 21, false);
  check_top_k<half, TopKMode::TOPK_NSMALL, false>(70, 32, 3, false);
  check_top_k<float, TopKMode::TOPK_NSMALL, true>(41, 32, 32, true);
}

}  // namespace
}  // namespace aicsim::testing
