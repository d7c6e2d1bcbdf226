// The operators that reduce, or reduce and then normalise, along axes that the call names.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/kernels/sweep.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;

Shape some_axes(Dice& dice, const Shape& shape) {
  Shape axes;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (dice.one_in(2)) axes.push_back(dice.one_in(2) ? axis : axis - std::ssize(shape));
  }
  return axes;
}

class AxesOperator : public ::testing::TestWithParam<std::string> {};

TEST_P(AxesOperator, MatchesTheReference) {
  sweep(GetParam(), "x", 4, [](Checker& checker, Dice& dice, DType dtype) {
    const Shape shape = dice.shape(dice.between(0, 4), 9000);
    checker.set_attr("axes", some_axes(dice, shape));
    if (GetParam().starts_with("Reduce")) checker.set_attr("keep_dims", dice.one_in(2));
    checker.set_range("x", is_float(dtype) ? -2 : -0x1p40, is_float(dtype) ? 5 : 0x1p40);
    return Checker::Tensors{{"x", shape}};
  });
}

INSTANTIATE_TEST_SUITE_P(, AxesOperator,
                         ::testing::Values("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin",
                                           "Softmax", "LogSoftmax"),
                         [](const auto& op) { return op.param; });

TEST(ArgMax, MatchesTheReference) {
  sweep("ArgMax", "x", 6, [](Checker& checker, Dice& dice, DType) {
    const Shape shape = dice.shape(dice.between(1, 4), 9000);
    checker.set_attr("dimension", dice.between(-std::ssize(shape), std::ssize(shape) - 1));
    checker.set_attr("keep_dims", dice.one_in(2));
    checker.set_attr("dtype", dice.one_in(3) ? DType::Int64 : DType::Int32);
    const auto most = dice.pick<double>({3, 6e4});
    checker.set_range("x", -most, most);
    return Checker::Tensors{{"x", shape}};
  });
}

TEST(ArgMax, GivesTheFirstOfEqualsAndTheFirstNan) {
  EXPECT_TRUE(
      Checker("ArgMax")
          .set_attr("dimension", 1)
          .expect({{"x",
                    {4, 3},
                    {1, 7, 7, INFINITY, NAN, NAN, -INFINITY, -INFINITY, -INFINITY, -0.0, 0, -1}}},
                  {{"y", {4}, {1, 1, 0, 0}}}));
  // Far along a row that several cores share.
  std::vector<double> row(70001);
  row[69999] = row[70000] = 1;
  EXPECT_TRUE(Checker("ArgMax")
                  .set_dtype(DType::Float16)
                  .set_tiling({{"tile", 1000}, {"split", 5}})
                  .expect({{"x", {70001}, row}}, {{"y", {}, {69999}}}));
}

TEST(Reductions, MatchHandCalculations) {
  const auto down_columns = [](const std::string& op, DType dtype, const std::vector<double>& y) {
    return Checker(op)
        .set_dtype(dtype)
        .set_attr("axes", {-2})
        .expect({{"x", {2, 2}, {-7, 120, 0, 100}}}, {{"y", {2}, y}});
  };
  EXPECT_TRUE(down_columns("ReduceSum", DType::Int8, {-7, -36}));
  EXPECT_TRUE(down_columns("ReduceMean", DType::Int8, {-3, 110}));
  EXPECT_TRUE(down_columns("ReduceMean", DType::Float16, {-3.5, 110}));
  EXPECT_TRUE(down_columns("ReduceMax", DType::Float32, {0, 120}));
  EXPECT_TRUE(down_columns("ReduceMin", DType::Int32, {-7, 100}));
  for (const char* op : {"ReduceMax", "ReduceMin", "ReduceSum"}) {
    EXPECT_TRUE(Checker(op).expect({{"x", {3}, {1, NAN, 2}}}, {{"y", {}, {NAN}}}));
  }
  // The sum would overflow float16.
  EXPECT_TRUE(
      Checker("ReduceMean").set_dtype(DType::Float16).set_range("x", 5e4, 6e4).run({{"x", {999}}}));
}

TEST(Softmax, TakesLargeAndMaskedScores) {
  const double ln3 = std::log(3);
  const Checker::Tensors x{
      {"x", {3, 3}, {0, ln3, -INFINITY, 6e4, 6e4, -6e4, -INFINITY, -INFINITY, -INFINITY}}};
  for (const DType dtype : {DType::Float16, DType::Float32}) {
    EXPECT_TRUE(Checker("Softmax").set_dtype(dtype).expect(
        x, {{"y", {3, 3}, {0.25, 0.75, 0, 0.5, 0.5, 0, NAN, NAN, NAN}}}));
  }
  EXPECT_TRUE(Checker("LogSoftmax")
                  .expect({{"x", {4}, {1000, 1000, 800, -INFINITY}}},
                          {{"y", {4}, {-0.693147, -0.693147, -200.693147, -INFINITY}}}));
}

TEST(LayerNorm, MatchesTheReference) {
  sweep("LayerNorm", "x", 4, [](Checker& checker, Dice& dice, DType) {
    const Shape shape = dice.shape(dice.between(1, 4), 9000);
    const Shape last(shape.begin() + dice.between(0, std::ssize(shape) - 1), shape.end());
    if (dice.one_in(2)) checker.set_attr("begin_norm_axis", dice.between(0, std::ssize(shape) - 1));
    if (dice.one_in(3))
      checker.set_dtype("gamma", DType::Float32).set_dtype("beta", DType::Float32);
    checker.set_range("x", -2, 5).set_attr("epsilon", 1e-5);
    return Checker::Tensors{{"x", shape}, {"gamma", last}, {"beta", last}};
  });
}

TEST(RmsNorm, MatchesTheReference) {
  sweep("RmsNorm", "x", 4, [](Checker& checker, Dice& dice, DType) {
    const Shape shape = dice.shape(dice.between(1, 4), 9000);
    const Shape last(shape.begin() + dice.between(0, std::ssize(shape) - 1), shape.end());
    if (dice.one_in(3)) checker.set_dtype("gamma", DType::Float32);
    checker.set_range("x", -600, 600);  // whose squares overflow float16
    return Checker::Tensors{{"x", shape}, {"gamma", last}};
  });
}

TEST(Normalisations, MatchHandCalculations) {
  const Checker::Tensor x{"x", {2, 2}, {1, 7, -2, 2}};
  const Checker::Tensor gamma{"gamma", {2}, {1, 10}};
  EXPECT_TRUE(Checker("LayerNorm")
                  .expect({x, gamma, {"beta", {2}, {0, 5}}}, {{"y", {2, 2}, {-1, 15, -1, 15}},
                                                              {"mean", {2, 1}, {4, 0}},
                                                              {"variance", {2, 1}, {9, 4}}}));
  EXPECT_TRUE(Checker("RmsNorm").expect(
      {x, gamma}, {{"y", {2, 2}, {0.2, 14, -1, 10}}, {"rstd", {2, 1}, {0.2, 0.5}}}));
  EXPECT_TRUE(
      Checker("RmsNorm").expect({x, {"gamma", {1, 2}, {1, 10}}}, {{"rstd", {2, 1}, {0.2, 0.5}}}));
}

TEST(LayerNorm, StaysRightWhenTheMeanDwarfsTheSpread) {
  const auto run = [](DType dtype, int64_t size, double low, double high) {
    return Checker("LayerNorm")
        .set_dtype(dtype)
        .set_range("x", low, high)
        .run({{"x", {3, size}}, {"gamma", {size}}, {"beta", {size}}});
  };
  EXPECT_TRUE(run(DType::Float32, 777, 99999, 100001));
  for (const int64_t size : {4095, 30011}) {
    EXPECT_TRUE(run(DType::Float16, size, 2046, 2047));
    EXPECT_TRUE(run(DType::Float16, size, 2047, 2047));
  }
}

TEST(Reductions, RefuseWhatTheyCannotMean) {
  const Checker::Tensor x{"x", {4, 3}};
  EXPECT_THAT(Checker("Softmax").set_attr("axes", {2}).refusal({x}), HasSubstr("has no axis 2"));
  EXPECT_THAT(Checker("ReduceMax").set_attr("axes", {1, -1}).refusal({x}),
              HasSubstr("named twice"));
  EXPECT_THAT(Checker("ArgMax").refusal({{"x", {}}}), HasSubstr("attrs.dimension"));
  EXPECT_THAT(Checker("ArgMax").set_attr("dtype", DType::Int8).refusal({x}),
              HasSubstr("int32 or int64"));
  EXPECT_THAT(Checker("RmsNorm").refusal({x, {"gamma", {4}}}), HasSubstr("last axes of x, [4, 3]"));
  EXPECT_THAT(Checker("RmsNorm").set_dtype("gamma", DType::Float16).refusal({x, {"gamma", {3}}}),
              HasSubstr("inputs.gamma.dtype"));
  EXPECT_THAT(Checker("LayerNorm").refusal({x, {"gamma", {3}}, {"beta", {4}}}),
              HasSubstr("inputs.beta.shape"));
  EXPECT_THAT(Checker("LayerNorm")
                  .set_attr("begin_params_axis", 0)
                  .refusal({x, {"gamma", {3}}, {"beta", {3}}}),
              HasSubstr("attrs.begin_params_axis"));
}

}  // namespace
}  // namespace aicsim::kernels::testing
