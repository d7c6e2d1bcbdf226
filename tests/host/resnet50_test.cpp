#include <fmt/format.h>
#include <gtest/gtest.h>

#include "host/results/roofline.h"
#include "host/results/summary.h"
#include "host/runs/run.h"

namespace aicsim::host {
namespace {

struct ResNetLayer {
  int channels;
  int side;
};

void PrintTo(const ResNetLayer& layer, std::ostream* out) {
  *out << layer.channels << "x" << layer.side << "x" << layer.side;
}

class ResNet50FullSize : public ::testing::TestWithParam<ResNetLayer> {};

TEST_P(ResNet50FullSize, BatchNormMatchesTheReference) {
  for (const bool is_training : {true, false}) {
    for (const char* dtype : {"float16", "float32"}) {
      const std::string job = fmt::format(
          "op: BatchNorm\n"
          "attrs: {{data_format: NCHW, is_training: {0}}}\n"
          "inputs:\n"
          "  x: {{shape: [32, {1}, {2}, {2}], dtype: {3}, fill: {{uniform: [-3, 5]}}}}\n"
          "  scale: &channel {{shape: [{1}], dtype: float32}}\n"
          "  offset: *channel\n{4}",
          is_training, GetParam().channels, GetParam().side, dtype,
          is_training ? "" : "  mean: *channel\n  variance: *channel\n");
      const host::Run run = run_job(parse_job(job), {.trace = false});
      EXPECT_EQ(run.matches_reference(), true) << job;
      EXPECT_EQ(diagnostics(run), std::vector<std::string>{}) << job;
      EXPECT_LT(roofline_of(run).microseconds(), run.microseconds()) << job;
    }
  }
}

// Those of the original network, and of the common variant that strides in its 3x3 convolutions.
INSTANTIATE_TEST_SUITE_P(Layers, ResNet50FullSize,
                         ::testing::ValuesIn(std::vector<ResNetLayer>{{64, 112},
                                                                      {64, 56},
                                                                      {128, 56},
                                                                      {256, 56},
                                                                      {128, 28},
                                                                      {256, 28},
                                                                      {512, 28},
                                                                      {256, 14},
                                                                      {512, 14},
                                                                      {1024, 14},
                                                                      {512, 7},
                                                                      {2048, 7}}));

}  // namespace
}  // namespace aicsim::host
