// Every call of the DSL, in every type that it takes, against the same thing in plain C++.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/kernels/naive.h"

namespace aicsim::kernels::testing {
namespace {

using dsl::ImplMode;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using In = const Elements&;

using TypeOnChip = std::tuple<DType, std::string>;

class DslTypes : public ::testing::TestWithParam<TypeOnChip> {
 protected:
  static DType type() { return std::get<DType>(GetParam()); }
  bool chip_has(DType dtype) const {
    return dtype != DType::BFloat16 || chip.vector_cores().runs("vconv_bf162f32");
  }
  Twin random(const Shape& shape, double low = -100, double high = 100) {
    return computation.input(dice.array(type(), shape, low, high));
  }
  static double rounded(double value) { return round_to(type(), value); }

  configs::Chip chip = configs::load_chip(std::get<std::string>(GetParam()));
  Computation computation{chip};
  Dice dice{7};
};

class DslNumbers : public DslTypes {};
class DslFloats : public DslTypes {};
class DslIntegers : public DslTypes {};
class DslCasts : public DslTypes {};

TEST_P(DslNumbers, Arithmetic) {
  const Twin a = random({5, 37});
  const Twin b = random({5, 1}, 1, 9);
  const bool whole = !is_float(type());
  computation.check({
      mapped(vadd(a.tensor, b.tensor), {a, b}, [](In x) { return x[0] + x[1]; }),
      mapped(vsub(b.tensor, a.tensor), {a, b}, [](In x) { return x[1] - x[0]; }),
      mapped(vmul(a.tensor, b.tensor), {a, b}, [](In x) { return x[0] * x[1]; }),
      mapped(vdiv(a.tensor, b.tensor), {a, b},
             [&](In x) { return whole ? std::trunc(x[0] / x[1]) : x[0] / x[1]; }),
      mapped(vmax(a.tensor, b.tensor), {a, b}, [](In x) { return std::max(x[0], x[1]); }),
      mapped(vmin(a.tensor, b.tensor), {a, b}, [](In x) { return std::min(x[0], x[1]); }),
      mapped(vadds(a.tensor, -3), {a}, [](In x) { return x[0] - 3; }),
      mapped(vsub(a.tensor, dsl::broadcast(3, {}, type())), {a}, [](In x) { return x[0] - 3; }),
      mapped(vmuls(a.tensor, 5), {a}, [](In x) { return x[0] * 5; }),
      mapped(clip(a.tensor, 50, 7), {a}, [](In x) { return std::clamp(x[0], 7.0, 50.0); }),
      mapped(vabs(a.tensor), {a}, [](In x) { return std::abs(x[0]); }),
      mapped(vrelu(a.tensor), {a}, [](In x) { return std::max(x[0], 0.0); }),
      mapped(broadcast(b.tensor, {5, 37}), {b}, [](In x) { return x[0]; }),
      mapped(dsl::broadcast(9, {5, 37}, type()), {}, [](In) { return 9; }),
  });
}

TEST_P(DslNumbers, ModuloHasTheSignOfTheDivisor) {
  const Twin a = computation.input({type(), {4}, {7, rounded(-7), 7, 6}});
  const Twin b = computation.input({type(), {4}, {4, 4, type() == DType::UInt8 ? 5.0 : -4.0, 3}});
  computation.check({mapped(vmod(a.tensor, b.tensor), {a, b},
                            [](In x) { return x[0] - std::floor(x[0] / x[1]) * x[1]; })});
}

TEST_P(DslNumbers, ComparesAndSelectsEveryType) {
  const Twin a = random({3, 150}, -3, 3);
  const Twin b = random({150}, -3, 3);
  const std::map<std::string, std::function<bool(double, double)>> conditions{
      {"eq", std::equal_to<>()}, {"ne", std::not_equal_to<>()}, {"lt", std::less<>()},
      {"gt", std::greater<>()},  {"le", std::less_equal<>()},   {"ge", std::greater_equal<>()}};
  std::vector<Twin> outputs;
  outputs.reserve(conditions.size());
  for (const auto& condition : conditions) {
    outputs.push_back(mapped(vcmp(a.tensor, b.tensor, condition.first), {a, b},
                             [&](In x) { return condition.second(x[0], x[1]); }));
  }
  for (const DType dtype : {DType::Float16, DType::BFloat16, DType::Float32, DType::Int8,
                            DType::Int16, DType::Int32, DType::Int64, DType::Bool}) {
    if (!chip_has(dtype)) continue;
    const Twin c = computation.input(dice.array(dtype, {3, 1}, -100, 100));
    const Twin less = outputs[4];
    outputs.push_back(mapped(vcmpsel(a.tensor, 1.0, "ge", c.tensor, 1.0), {a, c},
                             [](In x) { return x[0] >= 1 ? x[1] : 1; }));
    outputs.push_back(mapped(vsel(less.tensor, 0.0, c.tensor), {less, c},
                             [](In x) { return x[0] != 0 ? 0 : x[1]; }));
  }
  computation.check(outputs);
}

TEST_P(DslNumbers, Reductions) {
  const Twin drawn = computation.input(dice.array(DType::Int8, {3, 70, 90}, -3, 4));
  const Twin x = mapped(cast_to(drawn.tensor, type()), {drawn}, [](In v) { return v[0]; });
  const Twin signs =
      computation.input(mapped(dsl::broadcast(0, {3, 70, 90}, type()), {drawn}, [](In v) {
                          return v[0] < 0 ? -1 : 1;
                        }).expected);
  const auto total = [](In v) { return std::accumulate(v.begin(), v.end(), 0.0); };
  for (const dsl::Axes& axes : {dsl::Axes{-1}, {1}, {0, 2}}) {
    const Twin product = reduced(reduce_prod(signs.tensor, axes), signs, axes, [](In v) {
      return std::count(v.begin(), v.end(), 1.0) % 2 == std::ssize(v) % 2 ? 1 : -1;
    });
    computation.check({
        reduced(reduce_sum(x.tensor, axes), x, axes, total),
        reduced(dsl::tuple_sum({x.tensor, signs.tensor}, axes, true)[1], signs, axes, total),
        reduced(reduce_max(x.tensor, axes), x, axes,
                [](In v) { return *std::max_element(v.begin(), v.end()); }),
        reduced(reduce_min(x.tensor, axes), x, axes,
                [](In v) { return *std::min_element(v.begin(), v.end()); }),
        product,
    });
  }
}

TEST_P(DslFloats, Functions) {
  const Twin x = random({300}, 0.1, 8);
  const double ulps = type() == DType::Float32 ? 3e-7 : type() == DType::Float16 ? 2e-3 : 1.6e-2;
  computation.check(
      {
          mapped(vexp(x.tensor), {x}, [](In v) { return std::exp(v[0]); }),
          mapped(vlog(x.tensor), {x}, [](In v) { return std::log(v[0]); }),
          mapped(vsqrt(x.tensor), {x}, [](In v) { return std::sqrt(v[0]); }),
          mapped(vrec(x.tensor), {x}, [](In v) { return 1 / v[0]; }),
          mapped(vrsqrt(x.tensor), {x}, [](In v) { return 1 / std::sqrt(v[0]); }),
          reduced(reduce_mean(x.tensor, {0}), x, {0},
                  [](In v) { return std::accumulate(v.begin(), v.end(), 0.0) / 300; }),
      },
      {}, ulps);
  computation.check(
      {
          mapped(vrec(x.tensor, ImplMode::HighPerformance), {x}, [](In v) { return 1 / v[0]; }),
          mapped(vrsqrt(x.tensor, ImplMode::HighPerformance), {x},
                 [](In v) { return 1 / std::sqrt(v[0]); }),
      },
      {}, std::max(ulps, 1.0 / 200));
}

TEST_P(DslFloats, CompoundCalls) {
  const Twin a = random({200});
  const Twin b = random({200});
  const Twin c = random({200});
  const auto relu = [](double v) { return std::max(v, 0.0); };
  computation.check({
      mapped(vlrelu(a.tensor, 0.25), {a}, [](In x) { return x[0] < 0 ? x[0] / 4 : x[0]; }),
      mapped(vaddrelu(a.tensor, b.tensor), {a, b}, [&](In x) { return relu(x[0] + x[1]); }),
      mapped(vsubrelu(a.tensor, b.tensor), {a, b}, [&](In x) { return relu(x[0] - x[1]); }),
      mapped(vaxpy(a.tensor, b.tensor, 3), {a, b}, [](In x) { return rounded(3 * x[0]) + x[1]; }),
      mapped(vmla(a.tensor, b.tensor, c.tensor), {a, b, c},
             [](In x) { return rounded(x[0] * x[1]) + x[2]; }),
      mapped(vmadd(a.tensor, b.tensor, c.tensor), {a, b, c},
             [](In x) { return rounded(x[0] * x[2]) + x[1]; }),
      mapped(vmaddrelu(a.tensor, b.tensor, c.tensor), {a, b, c},
             [&](In x) { return relu(rounded(x[0] * x[2]) + x[1]); }),
  });
}

TEST_P(DslFloats, RoundingToIntegers) {
  const Twin x = computation.input({type(), {8}, {-2.5, -1.5, -0.25, 0, 0.5, 1.5, 2.5, 2.75}});
  computation.check({
      mapped(dsl::ceil(x.tensor), {x}, [](In v) { return std::ceil(v[0]); }),
      mapped(dsl::floor(x.tensor), {x}, [](In v) { return std::floor(v[0]); }),
      mapped(dsl::trunc(x.tensor), {x}, [](In v) { return std::trunc(v[0]); }),
      mapped(dsl::round(x.tensor), {x}, [](In v) { return std::nearbyint(v[0]); }),
      mapped(dsl::round_half_up(x.tensor), {x}, [](In v) { return std::round(v[0]); }),
  });
}

TEST_P(DslFloats, NanIsUnequalToEverything) {
  const Twin x = computation.input({type(), {4}, {kNan, 0, kInf, 1}});
  computation.check({
      mapped(vcmp(x.tensor, x.tensor, "ne"), {x}, [](In v) { return std::isnan(v[0]); }),
      mapped(vcmp(x.tensor, 1.0, "le"), {x}, [](In v) { return v[0] <= 1; }),
      reduced(reduce_max(x.tensor, {0}), x, {0}, [](In) { return kNan; }),
  });
}

TEST_P(DslIntegers, Bitwise) {
  const Twin a = random({6, 50}, -1e9, 1e9);
  const Twin b = random({6, 1});
  const auto whole = [](double v) { return static_cast<int64_t>(v); };
  computation.check({
      mapped(vand(a.tensor, b.tensor), {a, b}, [&](In x) { return whole(x[0]) & whole(x[1]); }),
      mapped(vor(a.tensor, b.tensor), {a, b}, [&](In x) { return whole(x[0]) | whole(x[1]); }),
      mapped(vnot(a.tensor), {a}, [&](In x) { return ~whole(x[0]); }),
  });
}

TEST_P(DslIntegers, DivisionByZeroGivesZero) {
  const Twin a = random({9});
  const Twin zero = random({9}, 0, 0);
  computation.check({mapped(vdiv(a.tensor, zero.tensor), {}, [](In) { return 0; }),
                     mapped(vmod(a.tensor, zero.tensor), {}, [](In) { return 0; })});
}

TEST_P(DslCasts, ToEveryType) {
  Array drawn = dice.array(type(), {400}, -300, 300);
  const Elements edges{0,    0.999,  -0.999,  127,   127.999, 128,    -128,  -129,
                       255,  256,    2049,    32767, 32768,   -32769, 65504, 1e5,
                       -1e5, 0x1p31, -0x1p33, kInf,  -kInf,   kNan};
  for (size_t i = 0; i < edges.size() && type() != DType::Bool; ++i) {
    // A double cannot hold the ends of int64.
    if (std::isfinite(edges[i]) || type() != DType::Int64) drawn.values[i] = rounded(edges[i]);
  }
  const Twin x = computation.input(drawn);
  for (const DType to : {DType::Float16, DType::BFloat16, DType::Float32, DType::Int8, DType::UInt8,
                         DType::Int16, DType::Int32, DType::Int64, DType::Bool}) {
    if (!chip_has(to)) continue;
    const bool saturates = is_float(type()) && to != DType::Bool;
    Twin y = mapped(cast_to(x.tensor, to), {x}, [](In v) { return v[0]; });
    for (size_t i = 0; saturates && i < drawn.values.size(); ++i) {
      y.expected.values[i] = round_to(to, drawn.values[i]);
    }
    computation.check({y});
  }
}

std::string dtype_label(const ::testing::TestParamInfo<TypeOnChip>& info) {
  return std::string(name_of(std::get<DType>(info.param))) + "_" +
         std::get<std::string>(info.param);
}

// The 910A lacks the most instructions, and the 310P has only some of those for int16.
auto on_each_chip(const std::vector<DType>& dtypes) {
  std::vector<TypeOnChip> cases;
  for (const DType dtype : dtypes) {
    cases.emplace_back(dtype, "ascend910b1");
    if (dtype != DType::BFloat16) cases.emplace_back(dtype, "ascend910a");
    if (dtype == DType::Int16 || dtype == DType::Float16) cases.emplace_back(dtype, "ascend310p");
  }
  return ::testing::ValuesIn(cases);
}

INSTANTIATE_TEST_SUITE_P(All, DslFloats,
                         on_each_chip({DType::Float16, DType::BFloat16, DType::Float32}),
                         dtype_label);
INSTANTIATE_TEST_SUITE_P(All, DslIntegers,
                         on_each_chip({DType::Int8, DType::UInt8, DType::Int16, DType::Int32,
                                       DType::Int64}),
                         dtype_label);
INSTANTIATE_TEST_SUITE_P(All, DslNumbers,
                         on_each_chip({DType::Float16, DType::BFloat16, DType::Float32, DType::Int8,
                                       DType::UInt8, DType::Int16, DType::Int32, DType::Int64}),
                         dtype_label);
INSTANTIATE_TEST_SUITE_P(All, DslCasts,
                         on_each_chip({DType::Float16, DType::BFloat16, DType::Float32, DType::Int8,
                                       DType::UInt8, DType::Int16, DType::Int32, DType::Int64,
                                       DType::Bool}),
                         dtype_label);

TEST(Dsl, WhatAChipCannotDoIsRefusedByName) {
  Computation computation(configs::load_chip("ascend910a"));
  const Twin x = computation.input({DType::BFloat16, {1}, {1}});
  EXPECT_THAT(
      [&] {
        computation.check({{vabs(x.tensor), x.expected}});
      },
      ThrowsMessage<KeyError>(AllOf(HasSubstr("bfloat16"), HasSubstr("vconv_bf162f32"))));
}

TEST(Dsl, Logic) {
  Computation computation;
  Dice dice(3);
  const Twin a = computation.input(dice.array(DType::Bool, {200, 3}, 0, 1));
  const Twin b = computation.input(dice.array(DType::Bool, {3}, 0, 1));
  computation.check({
      mapped(vlogic(a.tensor, b.tensor, "logic_and"), {a, b}, [](In x) { return x[0] * x[1]; }),
      mapped(vlogic(a.tensor, b.tensor, "logic_or"), {a, b}, [](In x) { return x[0] + x[1]; }),
      mapped(vlogic(a.tensor, std::nullopt, "logic_not"), {a}, [](In x) { return 1 - x[0]; }),
      reduced(reduce_all(a.tensor, {1}), a, {1}, [](In x) { return x[0] * x[1] * x[2]; }),
      reduced(reduce_any(a.tensor, {1}), a, {1}, [](In x) { return x[0] + x[1] + x[2]; }),
  });
}

TEST(Dsl, MistakesNameTheCallersLine) {
  const dsl::Tensor x = dsl::placeholder({2, 3}, DType::Float32, "x");
  const dsl::Tensor n = dsl::placeholder({2}, DType::Int32, "n");
  const auto says = [](const char* cause) {
    return ThrowsMessage<InputError>(AllOf(HasSubstr("dsl_test.cpp:"), HasSubstr(cause)));
  };
  EXPECT_THAT([&] { vadd(x, n); }, says("float32 and int32"));
  EXPECT_THAT([&] { vadd(x, cast_to(n, DType::Float32)); },
              says("[2, 3] and [2] do not broadcast"));
  EXPECT_THAT([&] { broadcast(x, {3}); }, says("does not broadcast to [3]"));
  EXPECT_THAT([&] { vexp(n); }, says("takes a float"));
  EXPECT_THAT([&] { vnot(x); }, says("takes an integer"));
  EXPECT_THAT([&] { sum(x, {2}); }, says("has no axis 2"));
  EXPECT_THAT([&] { vcmp(x, x, "lte"); }, says("did you mean 'lt'?"));
  EXPECT_THAT([&] { cast_to(x, DType::Float64); }, says("cannot convert float32 to float64"));
  EXPECT_THAT([&] { dsl::placeholder({0}, DType::Float32, "e"); }, says("empty axis"));
}

}  // namespace
}  // namespace aicsim::kernels::testing
