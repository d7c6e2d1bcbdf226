// The element-wise operators, and the registry.
#include <gmock/gmock.h>

#include <cmath>

#include "kernels/ops/operator.h"
#include "tests/kernels/sweep.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;
using Values = std::vector<double>;

Checker::Tensor line(const std::string& name, const Values& values) {
  return {name, {std::ssize(values)}, values};
}

// Floats are drawn from the range. Integers take all that their type has, up to 40 bits.
struct Elementwise {
  std::string op;
  std::vector<std::string> inputs;
  double low = -8;
  double high = 8;
  std::map<std::string, Checker::Attr> attrs;
};

std::vector<Elementwise> elementwise_table() {
  std::vector<Elementwise> table{
      {"Exp", {"x"}},
      {"Exp", {"x"}, -2, 2, {{"base", 10.0}, {"scale", 1.5}, {"shift", -0.5}}},
      {"Log", {"x"}, 0.001, 100},
      {"Log", {"x"}, 0.5, 9, {{"base", 2.0}, {"scale", 3.0}, {"shift", 1.0}}},
      {"Sqrt", {"x"}, 0, 900},
      {"Rsqrt", {"x"}, 0.001, 900},
      {"LeakyRelu", {"x"}, -8, 1, {{"negative_slope", 0.01}}},
      {"Gelu", {"x"}, -6, 6, {{"approximate", "tanh"}}},
      {"Swish", {"x"}, -8, 8, {{"scale", -1.702}}},
      {"Clip", {"x"}, -8, 8, {{"min", -2.5}, {"max", 6.0}}},
      {"Clip", {"x", "clip_value_min", "clip_value_max"}},
      {"Select", {"x1", "x2", "condition"}},
      {"RealDiv", {"x1", "x2"}, -8, -0.01},
      {"Pow", {"x1", "x2"}, 0.01, 4},
  };
  for (const char* op : {"Relu", "Neg", "Abs", "Erf", "Sigmoid", "Tanh", "Gelu", "Swish", "Cast"}) {
    table.push_back({op, {"x"}});
  }
  for (const char* op : {"Add", "Sub", "Mul", "Maximum", "Minimum", "Equal", "NotEqual", "Less",
                         "LessEqual", "Greater", "GreaterEqual"}) {
    table.push_back({op, {"x1", "x2"}});
  }
  return table;
}

class ElementwiseOperator : public ::testing::TestWithParam<size_t> {};

TEST_P(ElementwiseOperator, MatchesTheReference) {
  const Elementwise row = elementwise_table()[GetParam()];
  sweep(row.op, row.inputs[0], 2, [&](Checker& checker, Dice& dice, DType dtype) {
    for (const auto& [name, value] : row.attrs) checker.set_attr(name, value);
    if (row.op == "Cast") {
      checker.set_attr("dst_type", dice.pick<DType>({DType::Float16, DType::Float32, DType::Int8,
                                                     DType::UInt8, DType::Int32, DType::Bool}));
    }
    // A narrow range makes some elements equal.
    const double most = dice.one_in(3) ? 3 : 0x1p40;
    const Shape whole = dice.shape(dice.between(0, 4), 3000);
    Checker::Tensors inputs;
    for (const std::string& name : row.inputs) {
      inputs.push_back({name, row.inputs.size() == 1 ? whole : dice.part_of(whole)});
      if (name == "condition" || dtype == DType::Bool) continue;
      checker.set_range(name, is_float(dtype) ? row.low : -most, is_float(dtype) ? row.high : most);
    }
    return inputs;
  });
}

INSTANTIATE_TEST_SUITE_P(, ElementwiseOperator,
                         ::testing::Range<size_t>(0, elementwise_table().size()),
                         [](const auto& row) {
                           return elementwise_table()[row.param].op + std::to_string(row.param);
                         });

TEST(Operators, CastConvertsBetweenAllTypes) {
  Checker cast = vector_checker("Cast");
  for (const DType from : find_operator("Cast")->inputs[0].dtypes) {
    for (const DType to : find_operator("Cast")->inputs[0].dtypes) {
      cast.set_dtype(from).set_attr("dst_type", to).set_range("x", -300, 300);
      EXPECT_TRUE(cast.run({{"x", {257}}}));
    }
  }
}

TEST(Operators, MatchHandCalculations) {
  const auto binary = [](const std::string& op, DType dtype, const Values& y) {
    return Checker(op).set_dtype(dtype).expect({{"x1", {2, 1}, {100, -3}}, {"x2", {2}, {28, -3}}},
                                               {{"y", {2, 2}, y}});
  };
  EXPECT_TRUE(binary("Add", DType::Int8, {-128, 97, 25, -6}));
  EXPECT_TRUE(binary("Sub", DType::Int8, {72, 103, -31, 0}));
  EXPECT_TRUE(binary("Mul", DType::Int8, {-16, -44, -84, 9}));
  EXPECT_TRUE(binary("RealDiv", DType::Float32, {3.571429, -33.33333, -0.1071429, 1}));
  for (const DType dtype : {DType::Float16, DType::Int32, DType::Int64}) {
    EXPECT_TRUE(binary("Maximum", dtype, {100, 100, 28, -3}));
    EXPECT_TRUE(binary("Minimum", dtype, {28, -3, -3, -3}));
    EXPECT_TRUE(binary("Equal", dtype, {0, 0, 0, 1}));
    EXPECT_TRUE(binary("NotEqual", dtype, {1, 1, 1, 0}));
    EXPECT_TRUE(binary("Less", dtype, {0, 0, 1, 0}));
    EXPECT_TRUE(binary("LessEqual", dtype, {0, 0, 1, 1}));
    EXPECT_TRUE(binary("Greater", dtype, {1, 1, 0, 0}));
    EXPECT_TRUE(binary("GreaterEqual", dtype, {1, 1, 0, 1}));
  }
  const auto unary = [](Checker checker, const Values& y) {
    return checker.expect({line("x", {-1.75, 300, 0, 2.5})}, {line("y", y)});
  };
  EXPECT_TRUE(unary(Checker("Relu"), {0, 300, 0, 2.5}));
  EXPECT_TRUE(unary(Checker("LeakyRelu").set_attr("negative_slope", 2), {-3.5, 300, 0, 2.5}));
  EXPECT_TRUE(unary(Checker("Clip").set_attr("max", 2), {-1.75, 2, 0, 2}));
  EXPECT_TRUE(unary(Checker("Cast").set_attr("dst_type", DType::Int8), {-1, 127, 0, 2}));
  EXPECT_TRUE(unary(Checker("Cast").set_attr("dst_type", DType::Bool), {1, 1, 0, 1}));
  EXPECT_TRUE(Checker("Select").expect(
      {{"condition", {2, 1}, {1, 0}}, line("x1", {kNan, 2}), {"x2", {}, {7}}},
      {{"y", {2, 2}, {kNan, 2, 7, 7}}}));
  EXPECT_TRUE(
      Checker("Pow")
          .set_dtype(DType::Int32)
          .expect({line("x1", {-3, 2, 2, -1, 0, 7, 3}), line("x2", {5, 31, -1, -3, 0, 11, 0x1p30})},
                  {line("y", {-243, -0x1p31, 0, -1, 1, 1977326743, 1})}));
}

// The values are from Abramowitz and Stegun's tables, or follow from them.
TEST(Operators, FunctionsMatchTables) {
  const auto at_one_and_minus_half = [](Checker checker, const Values& y) {
    return checker.set_tolerance(2e-6).set_bias_limit(1).expect({line("x", {1, -0.5})},
                                                                {line("y", y)});
  };
  EXPECT_TRUE(at_one_and_minus_half(Checker("Erf"), {0.84270079, -0.52049988}));
  EXPECT_TRUE(at_one_and_minus_half(Checker("Tanh"), {0.76159416, -0.46211716}));
  EXPECT_TRUE(at_one_and_minus_half(Checker("Sigmoid"), {0.73105858, 0.37754067}));
  EXPECT_TRUE(at_one_and_minus_half(Checker("Swish"), {0.73105858, -0.18877033}));
  EXPECT_TRUE(at_one_and_minus_half(Checker("Gelu"), {0.84134475, -0.15426877}));
  EXPECT_TRUE(at_one_and_minus_half(Checker("Gelu").set_attr("approximate", "tanh"),
                                    {0.84119199, -0.15428599}));
  EXPECT_TRUE(
      at_one_and_minus_half(Checker("Exp").set_attr("base", 4).set_attr("shift", 1), {16, 2}));
  EXPECT_TRUE(at_one_and_minus_half(
      Checker("Log").set_attr("base", 2).set_attr("scale", 4).set_attr("shift", 4), {3, 1}));
}

// The default tolerance lets small elements hide among large ones.
TEST(Operators, FunctionsHaveSmallRelativeErrorsEverywhere) {
  Values x;
  for (double size = 1e-12; size < 9; size *= size < 1e-3 ? 3 : 1.01)
    x.insert(x.end(), {size, -size});
  for (double& value : x) value = round_to(DType::Float32, value);
  for (const std::string name : {"Erf", "Tanh", "Sigmoid", "Swish", "Gelu"}) {
    Checker checker(name);
    ASSERT_TRUE(checker.run({line("x", x)}));
    OpCall call{{{"x", {DType::Float32, {std::ssize(x)}}}}};
    prepare_call(*find_operator(name), call);
    const Values exact = find_operator(name)->reference(call, {{"x", {x}}})[0].reals;
    double worst = 0;
    for (size_t i = 0; i < x.size(); ++i) {
      worst =
          std::max(worst, std::abs(checker.results()[0].outputs.at("y").values[i] / exact[i] - 1));
    }
    EXPECT_LT(worst, 5e-6) << name;
  }
}

// Each element by itself, from the deepest tail whose result is a normal number.
TEST(Operators, GeluOfSixteenBitsStaysWithinToleranceInItsTail) {
  for (const auto& [dtype, least, limit] :
       {std::tuple{DType::Float16, -4.1, 1e-3}, std::tuple{DType::BFloat16, -13.0, 1.4e-2}}) {
    Values x;
    for (int step = 0; step < 2000; ++step) x.push_back(round_to(dtype, least + step * 0.00997));
    Checker checker("Gelu");
    ASSERT_TRUE(checker.set_dtype(dtype).run({line("x", x)}));
    const Values& y = checker.results()[0].outputs.at("y").values;
    for (size_t i = 0; i < x.size(); ++i) {
      const double exact = x[i] * std::erfc(-x[i] / std::sqrt(2.0)) / 2;
      ASSERT_NEAR(y[i], exact, limit * std::abs(exact)) << x[i];
    }
  }
}

TEST(Operators, FunctionsReachTheirLimitsExactly) {
  for (const DType dtype : {DType::Float16, DType::BFloat16, DType::Float32}) {
    const auto limits = [&](Checker checker, const Values& y) {
      return checker.set_dtype(dtype).set_tolerance(0).expect(
          {line("x", {-kInf, -32768, 0, 32768, kInf, kNan})}, {line("y", y)});
    };
    EXPECT_TRUE(limits(Checker("Erf"), {-1, -1, 0, 1, 1, kNan}));
    EXPECT_TRUE(limits(Checker("Tanh"), {-1, -1, 0, 1, 1, kNan}));
    EXPECT_TRUE(limits(Checker("Sigmoid"), {0, 0, 0.5, 1, 1, kNan}));
    EXPECT_TRUE(limits(Checker("Exp"), {0, 0, 1, kInf, kInf, kNan}));
    for (const Checker& gated : {Checker("Swish"), Checker("Gelu"),
                                 Checker(Checker("Gelu").set_attr("approximate", "tanh"))}) {
      EXPECT_TRUE(limits(gated, {0, 0, 0, 32768, kInf, kNan}));
    }
  }
}

// Binary operators get every pair of them.
TEST(Operators, SpecialValuesMatchTheReference) {
  const Values special{-kInf, -1e30, -3, -2, -1,         -0.5, -0.0, 0,
                       0.5,   1,     2,  3,  0x1p23 + 1, 1e30, kInf, kNan};
  const auto count = std::ssize(special);
  for (const Elementwise& row : elementwise_table()) {
    if (row.op == "Cast" || row.op == "Select") continue;
    for (const DType dtype : {DType::Float16, DType::Float32}) {
      Checker checker(row.op);
      checker.set_dtype(dtype).allow_nan();
      for (const auto& [name, value] : row.attrs) checker.set_attr(name, value);
      Checker::Tensors inputs{line(row.inputs[0], special)};
      if (row.inputs.size() > 1) inputs.push_back({row.inputs[1], {count, 1}, special});
      ASSERT_TRUE(checker.run(inputs));
      if (row.op != "Pow") continue;
      for (int64_t i = 0; i < count * count; ++i) {
        const double x = round_to(dtype, special[i % count]);
        const double y = round_to(dtype, special[i / count]);
        const double got = checker.results()[0].outputs.at("y").values[i];
        const double exact = round_to(dtype, std::pow(x, y));
        if (std::isnan(exact)) continue;
        EXPECT_EQ(std::signbit(got), std::signbit(exact)) << x << " ^ " << y;
        EXPECT_TRUE(got == exact || std::abs(got / exact - 1) < 1e-3) << x << " ^ " << y;
      }
    }
  }
}

TEST(Operators, IntegersCompareRightAtTheirExtremes) {
  const Values extremes{-0x1p31, -0x1p31 + 1, -1, 0, 1, 0x1p24, 0x1p24 + 1, 0x1p31 - 2, 0x1p31 - 1};
  for (const char* op : {"Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"}) {
    EXPECT_TRUE(
        Checker(op).set_dtype(DType::Int32).run({line("x1", extremes), {"x2", {9, 1}, extremes}}));
  }
}

TEST(Operators, RefuseWhatTheyCannotMean) {
  const Checker::Tensors x{{"x", {4}}};
  EXPECT_THAT(Checker("Sub").refusal({{"x1", {4}}, {"x2", {3}}}),
              HasSubstr("x2's shape [3] does not broadcast with x1's [4]"));
  EXPECT_THAT(Checker("Less").set_dtype("x2", DType::Int32).refusal({{"x1", {}}, {"x2", {}}}),
              HasSubstr("must have one type"));
  EXPECT_THAT(Checker("Select").refusal({{"condition", {2, 1}}, {"x1", {3}}, {"x2", {2}}}),
              HasSubstr("with condition and x1's [2, 3]"));
  EXPECT_THAT(Checker("Log").set_attr("base", 1).refusal(x), HasSubstr("attrs.base"));
  EXPECT_THAT(Checker("Swish").set_attr("scale", kInf).refusal(x), HasSubstr("must be finite"));
  EXPECT_THAT(Checker("Clip").set_attr("min", kNan).refusal(x), HasSubstr("min is NaN"));
  EXPECT_THAT(Checker("Clip").set_attr("max", 1).refusal({x[0], {"clip_value_max", {}}}),
              HasSubstr("gives this bound already"));
  EXPECT_THAT(Checker("Sqrt").set_dtype(DType::Int32).refusal(x), HasSubstr("cannot be int32"));
  EXPECT_THAT(Checker("Tanh").refusal({{"x", {3, 0}}}),
              HasSubstr("inputs.x.shape: the shape [3, 0] is empty"));
}

TEST(Operators, AreFoundByAnyCaseOrAlias) {
  EXPECT_EQ(find_operator("batchnorm")->name, "BatchNorm");
  EXPECT_EQ(find_operator("AddV2")->name, "Add");
  EXPECT_EQ(find_operator("Nothing"), nullptr);
}

}  // namespace
}  // namespace aicsim::kernels::testing
