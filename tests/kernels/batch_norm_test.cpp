#include <gmock/gmock.h>

#include <numeric>

#include "tests/kernels/sweep.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

Checker::Tensors with_channels(Checker::Tensor x, int64_t channels,
                               const std::vector<std::string>& names = {"scale", "offset"}) {
  Checker::Tensors inputs{std::move(x)};
  for (const std::string& name : names) inputs.push_back({name, {channels}});
  return inputs;
}

// An x of a random layout, and those inputs for its channels.
Checker::Tensors draw_layout(Checker& checker, Dice& dice, const std::vector<std::string>& names) {
  const auto format = dice.pick<Format>(
      {Format::NCHW, Format::NHWC, Format::ND, Format::NC1HWC0, Format::NDC1HWC0});
  Shape shape = dice.shape(format == Format::ND ? dice.between(2, 6) : 4, 12000);
  int64_t channels = format == Format::NHWC ? shape.back() : shape[1];
  if (format == Format::NC1HWC0 || format == Format::NDC1HWC0) {
    shape = dice.shape(format == Format::NC1HWC0 ? 4 : 5, 800);
    channels = shape[shape.size() - 3] * 16;
    shape.push_back(16);
  }
  checker.set_format("x", format).set_range("x", -2, 5);
  return with_channels({"x", shape}, channels, names);
}

std::vector<std::string> algorithms_run(const Checker& checker) {
  std::vector<std::string> names;
  for (const Checker::Result& result : checker.results()) names.push_back(result.algorithm);
  return names;
}

TEST(BatchNorm, MatchesTheReference) {
  sweep("BatchNorm", "x", 16, [](Checker& checker, Dice& dice, DType) {
    if (!dice.one_in(3)) return draw_layout(checker, dice, {"scale", "offset"});
    checker.set_attr("is_training", false);
    return draw_layout(checker, dice, {"scale", "offset", "mean", "variance"});
  });
}

TEST(BNTrainingReduce, MatchesTheReference) {
  sweep("BNTrainingReduce", "x", 4,
        [](Checker& checker, Dice& dice, DType) { return draw_layout(checker, dice, {}); });
}

TEST(BNTrainingUpdate, MatchesTheReference) {
  sweep("BNTrainingUpdate", "x", 4, [](Checker& checker, Dice& dice, DType) {
    return draw_layout(checker, dice, {"sum", "square_sum", "scale", "offset", "mean", "variance"});
  });
}

TEST(BatchNormGrad, MatchesTheReference) {
  sweep("BatchNormGrad", "x", 6, [](Checker& checker, Dice& dice, DType) {
    checker.set_attr("is_training", !dice.one_in(3));
    Checker::Tensors inputs =
        draw_layout(checker, dice, {"scale", "reserve_space_1", "reserve_space_2"});
    inputs.push_back({"y_backprop", inputs[0].shape});
    return inputs;
  });
}

TEST(BatchNorm, MatchesAHandCalculation) {
  // Channel 0 holds 1 and 3, and channel 1 holds 10 and 18.
  const Checker::Tensors inputs{
      {"x", {2, 2}, {1, 10, 3, 18}}, {"scale", {2}, {2, 1}}, {"offset", {2}, {0, 5}}};
  const Checker::Tensor y{"y", {2, 2}, {-2, 4, 2, 6}};
  EXPECT_TRUE(Checker("BatchNorm")
                  .set_attr("epsilon", 0)
                  .set_tolerance(0)
                  .expect(inputs, {y,
                                   {"batch_mean", {2}, {2, 14}},
                                   {"batch_variance", {2}, {2, 32}},
                                   {"reserve_space_1", {2}, {2, 14}},
                                   {"reserve_space_2", {2}, {1, 16}},
                                   {"reserve_space_3", {}, {0}}}));

  const Checker::Tensors sums{{"sum", {2}, {4, 28}}, {"square_sum", {2}, {10, 424}}};
  EXPECT_TRUE(Checker("BNTrainingReduce").expect({inputs[0]}, sums));
  EXPECT_TRUE(Checker("BNTrainingUpdate")
                  .set_attr("epsilon", 0)
                  .set_attr("factor", 0.25)
                  .expect({inputs[0],
                           inputs[1],
                           inputs[2],
                           sums[0],
                           sums[1],
                           {"mean", {2}, {0, 4}},
                           {"variance", {2}, {4, 0}}},
                          {y,
                           {"mean", {2}, {0.5, 6.5}},
                           {"variance", {2}, {3.5, 8}},
                           {"batch_mean", {2}, {2, 14}},
                           {"batch_variance", {2}, {1, 16}}}));
}

// The loss is y's elements weighted by y_backprop, and BatchNorm itself gives its slopes.
TEST(BatchNormGrad, MatchesFiniteDifferencesOfBatchNorm) {
  const std::vector<double> weights{0.5, -1, 2, 0.25, -0.75, 1.5};
  const Checker::Tensors point{
      {"x", {3, 2}, {1, 0, -1, 3, 0.5, 1}}, {"scale", {2}, {2, -1}}, {"offset", {2}, {0, 5}}};
  Checker forward("BatchNorm");
  const auto loss = [&](size_t input, size_t element, double step) {
    Checker::Tensors moved = point;
    moved[input].values[element] += step;
    EXPECT_TRUE(forward.set_algorithm("auto").run(moved));
    const std::vector<double>& y = forward.results().at(0).outputs.at("y").values;
    return std::inner_product(y.begin(), y.end(), weights.begin(), 0.0);
  };
  Checker::Tensors slopes = point;
  for (size_t input = 0; input < slopes.size(); ++input) {
    slopes[input].name += "_backprop";
    for (size_t i = 0; i < slopes[input].values.size(); ++i) {
      slopes[input].values[i] = (loss(input, i, 0x1p-6) - loss(input, i, -0x1p-6)) * 0x1p5;
    }
  }
  loss(0, 0, 0);
  const auto& saved = forward.results().at(0).outputs;
  EXPECT_TRUE(Checker("BatchNormGrad")
                  .set_tolerance(1e-3)
                  .expect({{"y_backprop", {3, 2}, weights},
                           point[0],
                           point[1],
                           saved.at("reserve_space_1"),
                           saved.at("reserve_space_2")},
                          slopes));
}

// Each element holds the number of its channel, by the layout's own definition.
TEST(BatchNorm, FindsTheChannelsOfEveryLayout) {
  struct Layout {
    Shape shape;
    std::optional<Format> format;
    std::string data_format;
    int64_t channels;
    int64_t (*channel_of)(int64_t);
  };
  const std::vector<Layout> layouts{
      {{2, 4, 5, 3}, {}, "", 3, [](int64_t i) { return i % 3; }},
      {{2, 3, 4, 5}, {}, "NCHW", 3, [](int64_t i) { return i / 20 % 3; }},
      {{2, 3, 4, 5}, Format::NCHW, "", 3, [](int64_t i) { return i / 20 % 3; }},
      {{4, 3}, {}, "NHWC", 3, [](int64_t i) { return i % 3; }},
      {{2, 3, 5}, {}, "NHWC", 3, [](int64_t i) { return i / 5 % 3; }},
      {{2, 3, 2, 2, 5}, Format::ND, "NHWC", 3, [](int64_t i) { return i / 20 % 3; }},
      {{2, 2, 3, 5, 16},
       Format::NC1HWC0,
       "",
       32,
       [](int64_t i) { return i / 240 % 2 * 16 + i % 16; }},
      {{2, 3, 2, 1, 5, 16},
       Format::NDC1HWC0,
       "",
       32,
       [](int64_t i) { return i / 80 % 2 * 16 + i % 16; }},
  };
  for (const Layout& layout : layouts) {
    Checker::Tensor x{"x", layout.shape};
    for (int64_t i = 0; i < element_count(layout.shape); ++i) {
      x.values.push_back(static_cast<double>(layout.channel_of(i)));
    }
    Checker::Tensor mean{"batch_mean", {layout.channels}, std::vector<double>(layout.channels)};
    const Checker::Tensor variance{"batch_variance", mean.shape, mean.values};
    std::iota(mean.values.begin(), mean.values.end(), 0);
    Checker checker("BatchNorm");
    checker.set_dtype(DType::Float16).set_format("x", layout.format).set_tolerance(0);
    if (!layout.data_format.empty()) checker.set_attr("data_format", layout.data_format);
    EXPECT_TRUE(checker.expect(with_channels(x, layout.channels), {mean, variance}));
  }
}

TEST(BatchNorm, ResidentLoadsOnceAndIsChosenWhereItIsFaster) {
  Checker checker("BatchNorm");
  checker.set_format("x", Format::NCHW);
  const Checker::Tensors many_channels = with_channels({"x", {4, 96, 16, 16}}, 96);
  ASSERT_TRUE(checker.run(many_channels));
  ASSERT_THAT(algorithms_run(checker), ElementsAre("resident", "streamed"));
  EXPECT_LT(checker.results()[0].cycles, checker.results()[1].cycles);
  EXPECT_EQ(checker.cycles(many_channels), checker.results()[0].cycles);

  // A knob that only streaming has, or a tiling that leaves a channel no room, chooses it.
  for (const Tiling& tiling : {Tiling{{"tile", 512}}, Tiling{{"outer_tile", 96}}}) {
    ASSERT_TRUE(checker.set_algorithm("auto").set_tiling(tiling).run(many_channels));
    EXPECT_THAT(algorithms_run(checker), ElementsAre("streamed"));
  }
  const Checker::Tensors large_channels = with_channels({"x", {32, 2, 56, 56}}, 2);
  EXPECT_THAT(checker.set_tiling({}).set_algorithm("resident").refusal(large_channels),
              HasSubstr("a channel does not fit the unified buffer"));
  ASSERT_TRUE(checker.set_algorithm({}).run(large_channels));
  EXPECT_THAT(algorithms_run(checker), ElementsAre("streamed"));
}

TEST(BatchNorm, CoresThatShareAChannelNeedAWorkspace) {
  const Checker::Tensors inputs = with_channels({"x", {1, 2, 30011}}, 2);
  Checker checker("BatchNorm");
  ASSERT_TRUE(checker.set_algorithm("streamed").set_tiling({{"split", 4}}).run(inputs));
  const int64_t needed = checker.results()[0].workspace_bytes;
  ASSERT_GT(needed, 0);
  EXPECT_EQ(checker.set_workspace_limit(needed).refusal(inputs), "");
  EXPECT_THAT(checker.set_workspace_limit(needed - 1).refusal(inputs),
              HasSubstr("'streamed' needs " + std::to_string(needed)));
  EXPECT_TRUE(checker.set_workspace_limit(0).set_tiling({{"split", 1}}).run(inputs));
}

TEST(BatchNorm, StaysRightWhenTheMeanDwarfsTheSpread) {
  Checker checker = vector_checker("BatchNorm");
  for (const std::string data_format : {"NCHW", "NHWC"}) {
    for (const Tiling& tiling : {Tiling{}, Tiling{{"cores", 1}, {"tile", 64}}}) {
      for (const double mean : {1e3, -1e5}) {
        checker.set_attr("data_format", data_format)
            .set_tiling(tiling)
            .set_range("x", mean - 1, mean + 1);
        EXPECT_TRUE(checker.run(with_channels({"x", {25, 4, 100, 4}}, 4)));
      }
    }
  }
  checker.set_attr("is_training", false)
      .set_range("x", 9999, 10001)
      .set_range("mean", 9999.9, 10000.1);
  EXPECT_TRUE(
      checker.run(with_channels({"x", {99, 4}}, 4, {"scale", "offset", "mean", "variance"})));
}

// 20,000 samples a channel are enough for the first pass to look at only a few of them.
TEST(BatchNorm, StaysRightWhenTheSampledElementsMislead) {
  constexpr int64_t kSamples = 20'000;
  const auto run = [&](const Tiling& tiling, const std::vector<double>& x) {
    Checker checker("BatchNorm");
    checker.set_attr("data_format", "NCHW").set_tiling(tiling).allow_nan();
    return checker.run({{"x", {20, 1, 1, kSamples / 20}, x}, {"scale", {1}}, {"offset", {1}}});
  };
  std::vector<double> x(kSamples);
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = 1e5 + static_cast<double>(i % 7) + (i < 1300 ? 300 : 0);
  for (const int64_t cores : {1, 3}) {
    EXPECT_TRUE(run({{"cores", cores}, {"split", cores}, {"tile", 192}}, x));
  }
  x[0] = std::numeric_limits<double>::infinity();
  EXPECT_TRUE(run({{"cores", 1}, {"tile", 192}}, x));
}

TEST(BatchNorm, StaysRightWhenFloat16SquaresWouldOverflow) {
  Checker checker("BatchNorm");
  checker.set_dtype(DType::Float16).set_range("x", -6e4, 6e4);
  ASSERT_TRUE(checker.run(with_channels({"x", {9000, 3}}, 3)));
  EXPECT_THAT(checker.results()[0].outputs.at("batch_variance").values,
              Each(DoubleNear(1.2e9, 1e8)));
}

TEST(BatchNorm, EqualSamplesHaveNoVariance) {
  const Checker::Tensor offset{"offset", {3}, {-1, 0.25, 2}};
  for (const int64_t samples : {1, 30011}) {
    Checker checker("BatchNorm");
    ASSERT_TRUE(
        checker.set_range("x", 1000.1, 1000.1).run({{"x", {samples, 3}}, {"scale", {3}}, offset}));
    for (Checker::Result result : checker.results()) {
      EXPECT_THAT(result.outputs["batch_variance"].values, Each(0));
      result.outputs["y"].values.resize(3);
      EXPECT_THAT(result.outputs["y"].values, Pointwise(DoubleNear(1e-6), offset.values));
    }
  }
}

TEST(BatchNorm, RefusesWhatItCannotMean) {
  const Checker::Tensor x{"x", {2, 4, 4, 3}};
  const Checker::Tensors inputs = with_channels(x, 3);
  const auto op = [] { return Checker("BatchNorm"); };
  const std::vector<std::pair<std::string, std::string>> refusals{
      {op().refusal(with_channels(x, 3, {"scale", "offset", "mean"})), "inputs.mean: training"},
      {op().set_attr("is_training", false).refusal(inputs), "needs the input 'mean'"},
      {op().refusal(with_channels(x, 3, {"scale"})), "needs the input 'offset'"},
      {op().set_attr("data_format", "nchw").refusal(inputs), "read as NCHW, has 4 channels"},
      {op().set_attr("data_format", "HWCN").refusal(inputs), "attrs.data_format"},
      {op().set_attr("epsilon", -1.0).refusal(inputs), "attrs.epsilon"},
      {op().set_attr("epsilom", 1.0).refusal(inputs), "did you mean 'epsilon'?"},
      {op().set_format("x", Format::NC1HWC0).refusal(inputs), "[N, C1, H, W, C0]"},
      {op().set_format("x", Format::FractalZ).refusal(inputs), "inputs.x.format"},
      {op().set_dtype(DType::Int32).refusal(inputs), "dtype"},
      {op().refusal(with_channels({"x", {3}}, 3)), "a batch axis"},
      {op().set_tiling({{"core", 1}}).refusal(inputs), "did you mean 'cores'?"},
      {op().set_tiling({{"cores", 49}}).refusal(inputs), "from 1 to 48"},
      {op().set_format("x", Format::NCHW).set_attr("data_format", "NHWC").refusal(inputs),
       "x's format is NCHW"},
  };
  for (const auto& [refusal, part] : refusals) EXPECT_THAT(refusal, HasSubstr(part));
}

}  // namespace
}  // namespace aicsim::kernels::testing
