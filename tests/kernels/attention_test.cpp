#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <iostream>

#include "kernels/ops/operator.h"
#include "tests/kernels/harness.h"
#include "tests/kernels/order_oracle.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;

Checker attention_checker(const std::string& chip) {
  return Checker("FlashAttentionScore").set_chip(chip).set_dtype(DType::Float16);
}

TEST(Attention, MatchesAHandCalculation) {
  for (const char* chip : {"ascend910b1", "ascend310p"}) {
    // The second query's scores are 0 and ln 3, so its weights are 1/4 and 3/4.
    Checker checker = attention_checker(chip).set_attr("scale_value", std::log(3.0));
    Checker::Tensors inputs{{"query", {1, 1, 2, 2}, {0, 0, 1, 0}},
                            {"key", {1, 1, 2, 2}, {0, 5, 1, 7}},
                            {"value", {1, 1, 2, 1}, {4, 8}}};
    const auto gives = [](double first, double second) {
      return Checker::Tensors{{"attention_out", {1, 1, 2, 1}, {first, second}}};
    };
    EXPECT_TRUE(checker.expect(inputs, gives(6, 7)));
    EXPECT_TRUE(checker.set_attr("sparse_mode", int64_t{2}).expect(inputs, gives(4, 7)));
    inputs.push_back({"atten_mask", {2, 2}, {1, 1, 1, 0}});
    EXPECT_TRUE(checker.set_attr("sparse_mode", int64_t{0}).expect(inputs, gives(0, 8)));
  }
}

TEST(Attention, ReadsEachLayout) {
  // With one key, each head's output is its value. Both heads of the query share one of them.
  Checker checker = attention_checker("ascend910b1").set_attr("head_num", int64_t{2});
  const auto expect = [&](const std::string& layout, const Shape& query, const Shape& key,
                          const std::vector<double>& out) {
    return checker.set_attr("input_layout", layout)
        .expect({{"query", query}, {"key", key}, {"value", key, {1, 2}}},
                {{"attention_out", query, out}});
  };
  EXPECT_TRUE(expect("BSND", {2, 2, 2, 1}, {2, 1, 1, 1}, {1, 1, 1, 1, 2, 2, 2, 2}));
  EXPECT_TRUE(expect("BSH", {2, 2, 2}, {2, 1, 1}, {1, 1, 1, 1, 2, 2, 2, 2}));
  EXPECT_TRUE(expect("SBH", {2, 2, 2}, {1, 2, 1}, {1, 1, 2, 2, 1, 1, 2, 2}));
}

void check_random_attention(const std::string& chip, const std::vector<DType>& dtypes,
                            uint64_t seed) {
  Dice dice(seed);
  const auto layout = dice.pick<std::string>({"BNSD", "BNSD", "BSND", "BSH", "SBH"});
  const int64_t batch = dice.between(1, 2);
  const int64_t key_heads = dice.between(1, 2);
  const int64_t heads = key_heads * dice.between(1, 2);
  const int64_t queries = dice.extent(70);
  const int64_t keys = dice.extent(130);
  const int64_t depth = dice.extent(50);
  const auto shape = [&](int64_t n, int64_t s, int64_t d) -> Shape {
    if (layout.size() == 4) return layout == "BNSD" ? Shape{batch, n, s, d} : Shape{batch, s, n, d};
    return layout == "BSH" ? Shape{batch, s, n * d} : Shape{s, batch, n * d};
  };
  Checker::Tensors inputs{
      {"query", shape(heads, queries, depth)},
      {"key", shape(key_heads, keys, depth)},
      {"value", shape(key_heads, keys, dice.one_in(2) ? depth : dice.extent(50))}};
  const int64_t mode = dice.between(0, 3);
  if (mode == 1) {
    const auto or_one = [&](int64_t extent) { return dice.one_in(3) ? 1 : extent; };
    inputs.push_back({"atten_mask",
                      dice.one_in(3) ? Shape{queries, keys}
                                     : Shape{or_one(batch), or_one(heads), or_one(queries), keys}});
  }
  Checker::Knobs tiling;
  if (!dice.one_in(4)) tiling["cores"] = dice.between(1, 2);
  if (dice.one_in(2)) tiling["buffers"] = dice.between(1, dtypes.size() > 1 ? 4 : 2);
  if (dice.one_in(3)) tiling["refined_queries"] = dice.between(1, queries);
  for (const char* knob : {"tile_queries", "tile_keys", "tile_head"}) {
    if (dice.one_in(2)) tiling[knob] = dice.pick<int64_t>({16, 32, 48});
  }
  EXPECT_TRUE(attention_checker(chip)
                  .set_dtype(dice.pick(dtypes))
                  .set_seed(seed)
                  .set_attr("input_layout", layout)
                  .set_attr("head_num", heads)
                  .set_attr("sparse_mode", mode)
                  .set_attr("scale_value", dice.pick<double>({1, 0.25, -2}))
                  .set_tiling(tiling)
                  .run(inputs))
      << "seed " << seed;
}

TEST(Attention, RandomShapesOnSplitCores) {
  for (uint64_t seed = 0; seed < 30 && !HasFailure(); ++seed) {
    check_random_attention("ascend910b1", {DType::Float16, DType::BFloat16, DType::Float32}, seed);
  }
}

TEST(Attention, RandomShapesOnCoupledCores) {
  for (uint64_t seed = 100; seed < 120 && !HasFailure(); ++seed) {
    check_random_attention(seed % 2 == 0 ? "ascend310p" : "ascend910a", {DType::Float16}, seed);
  }
}

TEST(Attention, OnePastTheDefaultTilesAndHeadsBeyondTheBuffersAtFullSize) {
  for (const char* chip : {"ascend910b1", "ascend310p"}) {
    Checker checker =
        attention_checker(chip).set_tiling({{"cores", 1}}).set_attr("scale_value", 0.2);
    EXPECT_TRUE(checker.run(
        {{"query", {1, 1, 129, 129}}, {"key", {1, 1, 257, 129}}, {"value", {1, 1, 257, 129}}}));
    EXPECT_TRUE(checker.run(
        {{"query", {1, 1, 3, 66'001}}, {"key", {1, 1, 2, 66'001}}, {"value", {1, 1, 2, 4099}}}));
  }
}

TEST(Attention, ShortRowsOfALongCausalSequenceStayAccurateAtFullSize) {
  const Shape shape{1, 1, 2048, 32};
  const Checker::Tensors inputs{{"query", shape}, {"key", shape}, {"value", shape}};
  Checker checker = attention_checker("ascend910b1")
                        .set_attr("sparse_mode", int64_t{2})
                        .set_attr("scale_value", 0.2);
  EXPECT_TRUE(checker.run(inputs));
  EXPECT_FALSE(checker.set_tiling({{"refined_queries", 0}}).run(inputs));
}

TEST(Attention, StaysFiniteWhenScoresAreHuge) {
  const Shape shape{1, 1, 50, 16};
  EXPECT_TRUE(attention_checker("ascend910b1")
                  .set_attr("scale_value", 1024.0)
                  .set_range("query", 2, 2)
                  .set_tiling({{"tile_keys", 16}})
                  .run({{"query", shape}, {"key", shape}, {"value", shape}}));
}

TEST(Attention, OrdersEveryAccessWithinACore) {
  const Operator& op = *find_operator("FlashAttentionScore");
  for (const char* name : {"ascend910b1", "ascend310p", "ascend910a"}) {
    for (const int64_t mode : {1, 2}) {
      const TensorDesc heads{DType::Float16, {1, 2, 40, 24}};
      OpCall call{{{"query", heads},
                   {"key", heads},
                   {"value", heads},
                   {"atten_mask", {DType::Bool, {40, 40}}}},
                  {{"sparse_mode", mode}}};
      prepare_call(op, call);
      const CompiledLaunch launch =
          compile_call(
              op.algorithms[0], call, configs::load_chip(name),
              {{"cores", 1}, {"tile_queries", 32}, {"tile_keys", 16}, {"tile_head", mode * 16}})
              .launches.at(0);
      const std::vector<uint64_t> arguments(launch.arguments.size());
      EXPECT_EQ(find_ordering_fault(launch.program, 1, arguments, {.stores_once = false}), "");
      EXPECT_EQ(launch.partner.has_value(), name == std::string("ascend910b1"));
      if (!launch.partner) continue;
      EXPECT_EQ(find_ordering_fault(*launch.partner, 1, arguments, {false, 2}), "");
    }
  }
}

TEST(Attention, OverlapAndCausalityPayAtFullSize) {
  for (const char* chip : {"ascend910b1", "ascend310p", "ascend910a"}) {
    const Shape shape{1, 24, 1024, 128};
    const Checker::Tensors inputs{{"query", shape}, {"key", shape}, {"value", shape}};
    Checker checker = attention_checker(chip).set_attr("scale_value", 0.1);
    const uint64_t overlapped = checker.cycles(inputs);
    const uint64_t serial = Checker(checker).set_tiling({{"buffers", 1}}).cycles(inputs);
    const uint64_t causal = checker.set_attr("sparse_mode", int64_t{2}).cycles(inputs);
    std::cout << fmt::format("{}: {} cycles, {} with one buffer, {} causal\n", chip, overlapped,
                             serial, causal);
    EXPECT_LT(overlapped, serial * 9 / 10);
    EXPECT_LT(causal, overlapped * 3 / 4);
  }
}

TEST(Attention, RefusesWhatItCannotDo) {
  const Shape shape{1, 4, 8, 16};
  const auto refusal = [&](const Checker& checker, const Shape& key, const Shape& value) {
    return checker.refusal({{"query", shape}, {"key", key}, {"value", value}});
  };
  const Checker split = attention_checker("ascend910b1");
  EXPECT_THAT(refusal(split, {1, 3, 8, 16}, shape), HasSubstr("a number of them that divides 4"));
  EXPECT_THAT(refusal(split, shape, {1, 4, 9, 16}), HasSubstr("inputs.value.shape"));
  EXPECT_THAT(refusal(split, {1, 4, 0, 16}, shape), HasSubstr("is empty"));
  EXPECT_THAT(refusal(split, {4, 8, 16}, shape), HasSubstr("BNSD has 4 axes"));
  EXPECT_THAT(refusal(Checker(split).set_attr("sparse_mode", int64_t{4}), shape, shape),
              HasSubstr("attrs.sparse_mode"));
  EXPECT_THAT(refusal(attention_checker("ascend310p").set_dtype(DType::Float32), shape, shape),
              HasSubstr("cannot multiply float32"));
  EXPECT_THAT(
      split.refusal({{"query", shape}, {"key", shape}, {"value", shape}, {"atten_mask", {8, 7}}}),
      HasSubstr("inputs.atten_mask.shape"));
  const Shape large{1, 1, 512, 512};
  EXPECT_THAT(Checker(split)
                  .set_tiling({{"tile_queries", 512}, {"tile_keys", 512}})
                  .refusal({{"query", large}, {"key", large}, {"value", large}}),
              HasSubstr("overflows"));
}

}  // namespace
}  // namespace aicsim::kernels::testing
