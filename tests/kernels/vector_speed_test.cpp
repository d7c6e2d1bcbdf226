// Awkward layouts against Relu on an input of the same size, in simulated cycles. docs/windows.md
// and docs/compiler.md quote what this prints.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

void expect_near_relu(const std::string& what, Checker checker, const Checker::Tensors& inputs,
                      double on_split, double on_coupled) {
  for (const auto& [chip, most] :
       {std::pair("ascend910b1", on_split), {"ascend910a", on_coupled}}) {
    const uint64_t cycles = checker.set_chip(chip).set_dtype(DType::Float16).cycles(inputs);
    const uint64_t relu = Checker("Relu")
                              .set_chip(chip)
                              .set_dtype(DType::Float16)
                              .cycles({{"x", {element_count(inputs[0].shape)}}});
    const double ratio = static_cast<double>(cycles) / static_cast<double>(relu);
    fmt::print("{} {} on {}: {:.2f} times Relu\n", what, to_string(inputs[0].shape), chip, ratio);
    EXPECT_LE(ratio, most) << what << " on " << chip;
  }
}

TEST(VectorSpeed, FullSizeShortRows) {
  const auto batch_norm = [](const Shape& x, int64_t channels) {
    Checker::Tensors inputs{{"x", x}};
    for (const char* name : {"scale", "offset", "mean", "variance"})
      inputs.push_back({name, {channels}});
    return inputs;
  };
  Checker inference = Checker("BatchNorm").set_attr("is_training", false);
  expect_near_relu("BatchNorm, NHWC", inference, batch_norm({16, 224, 224, 3}, 3), 1.4, 2);
  expect_near_relu("BatchNorm, NCHW", inference.set_format("x", Format::NCHW),
                   batch_norm({32, 2048, 7, 7}, 2048), 1.8, 2.1);
  expect_near_relu("Add of a row", Checker("Add"), {{"x1", {100000, 50}}, {"x2", {50}}}, 1.1, 1.1);
}

TEST(VectorSpeed, FullSizeNormalisedRows) {
  const Checker::Tensor x{"x", {2048, 4096}};
  expect_near_relu("Softmax", Checker("Softmax"), {{"x", {4096, 1024}}}, 1.9, 3.9);
  expect_near_relu("RmsNorm", Checker("RmsNorm"), {x, {"gamma", {4096}}}, 1.75, 2.9);
  expect_near_relu("LayerNorm", Checker("LayerNorm"), {x, {"gamma", {4096}}, {"beta", {4096}}}, 2.4,
                   4.6);
}

TEST(VectorSpeed, FullSizeWindows) {
  Checker pool = Checker("MaxPool")
                     .set_attr("ksize", {3, 3})
                     .set_attr("strides", {2, 2})
                     .set_attr("pads", {1, 1});
  expect_near_relu("MaxPool, NHWC", pool, {{"x", {8, 112, 112, 64}}}, 1.15, 1.2);
  expect_near_relu("MaxPool, NCHW", pool.set_format("x", Format::NCHW), {{"x", {8, 64, 112, 112}}},
                   1.35, 1.35);
  expect_near_relu("MaxPool, NC1HWC0", pool.set_format("x", Format::NC1HWC0),
                   {{"x", {8, 4, 112, 112, 16}}}, 1.1, 1.15);
}

}  // namespace
}  // namespace aicsim::kernels::testing
