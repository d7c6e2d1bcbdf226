// The operators of kernels/ops/families, and DecodeBboxV2.
#include <gmock/gmock.h>

#include <cmath>

#include "kernels/ops/operator.h"
#include "tests/kernels/sweep.h"

namespace aicsim::kernels::testing {
namespace {

Checker::Tensor listed(const std::string& name, const std::vector<double>& values) {
  return {name, {std::ssize(values)}, values};
}

// Each function, and the least and the most of |x| at which its relative error is checked.
struct Domain {
  const char* op;
  double least = 1e-12;
  double most = 80;
  bool has_negatives = true;
};

const std::vector<Domain>& function_domains() {
  static const std::vector<Domain> kDomains{{"Floor", 0.1, 1e9},
                                            {"Ceil", 0.1, 1e9},
                                            {"Round", 0.1, 1e9},
                                            {"Reciprocal"},
                                            {"Expm1"},
                                            {"Log1p", 1e-12, 1e30, false},
                                            {"Sin", 1e-12, 1e4},
                                            {"Cos", 1e-12, 1e4},
                                            {"Tan", 1e-12, 1e4},
                                            {"Asin", 1e-12, 1},
                                            {"Acos", 1e-12, 1},
                                            {"Atan", 1e-12, 1e30},
                                            {"Sinh"},
                                            {"Cosh"},
                                            {"Asinh", 1e-12, 1e30},
                                            {"Acosh", 1, 1e30, false},
                                            {"Atanh", 1e-12, 0.9999},
                                            {"Softplus"},
                                            {"Softsign"},
                                            {"Mish"},
                                            {"HardSwish"},
                                            {"HardSigmoid", 1e-3, 2},
                                            {"Elu"},
                                            {"Sign"},
                                            {"Square"}};
  return kDomains;
}

// The default tolerance would let small elements hide among large ones.
TEST(Families, FunctionsHaveSmallRelativeErrors) {
  for (const Domain& domain : function_domains()) {
    std::vector<double> x;
    for (int i = 0; i <= 500; ++i) {
      const double size = domain.least * std::pow(domain.most / domain.least, i / 500.0);
      x.push_back(round_to(DType::Float32, domain.has_negatives && i % 2 == 1 ? -size : size));
    }
    Checker checker = vector_checker(domain.op);
    ASSERT_TRUE(checker.run({listed("x", x)}));
    const Operator& op = *find_operator(domain.op);
    OpCall call{.inputs = {{"x", {DType::Float32, {std::ssize(x)}}}}};
    prepare_call(op, call);
    const std::vector<double> exact = op.reference(call, {{"x", {x}}})[0].reals;
    const std::vector<double>& got = checker.results()[0].outputs.at("y").values;
    for (size_t i = 0; i < x.size(); ++i) {
      ASSERT_NEAR(got[i], exact[i], 5e-6 * std::abs(exact[i])) << domain.op << " of " << x[i];
    }
  }
}

TEST(Families, FunctionsMatchAtSpecialValuesOnACoupledChip) {
  std::vector<const char*> ops{"IsNan", "IsFinite"};
  for (const Domain& domain : function_domains()) ops.push_back(domain.op);
  for (const char* op : ops) {
    Checker checker(op);
    checker.set_chip("ascend910a").set_dtype(DType::Float16).allow_nan();
    EXPECT_TRUE(checker.run(
        {listed("x", {-kInf, -200, -2.5, -1, -0.5, -0.0, 0, 0.5, 1, 1.5, 2.5, 200, kInf, kNan})}));
  }
}

TEST(Families, SineKeepsItsAbsoluteErrorUpToAMillion) {
  for (const char* op : {"Sin", "Cos"}) {
    EXPECT_TRUE(
        vector_checker(op).set_range("x", -1e6, 1e6).set_tolerance(2e-6).run({{"x", {2000}}}));
  }
}

TEST(Families, IntegerOperatorsMatchTheReference) {
  for (const char* op : {"LogicalAnd", "LogicalOr", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Div",
                         "Mod", "FloorMod"}) {
    for (const DType dtype : find_operator(op)->inputs[0].dtypes) {
      Checker checker = vector_checker(op);
      checker.set_dtype(dtype);
      if (dtype != DType::Bool) checker.set_range("x2", -9, 9);
      EXPECT_TRUE(checker.run({{"x1", {3, 37}}, {"x2", {37}}}));
    }
  }
  for (const char* op :
       {"LogicalNot", "Invert", "Sign", "Square", "Identity", "ArgMin", "ReduceProd"}) {
    for (const DType dtype : find_operator(op)->inputs[0].dtypes) {
      EXPECT_TRUE(vector_checker(op).set_dtype(dtype).run({{"x", {3, 2}}}));
    }
  }
}

TEST(Families, DivisionsMatchHandCalculations) {
  const auto gives = [](const char* op, const std::vector<double>& y) {
    return Checker(op)
        .set_dtype(DType::Int32)
        .expect({listed("x1", {7, -7, 7, -7, 7, -0x1p31}), listed("x2", {2, 2, -2, -2, 0, -1})},
                {listed("y", y)});
  };
  EXPECT_TRUE(gives("Div", {3, -3, -3, 3, 0, -0x1p31}));
  EXPECT_TRUE(gives("Mod", {1, -1, 1, -1, 7, 0}));
  EXPECT_TRUE(gives("FloorMod", {1, 1, -1, -1, 0, 0}));
  EXPECT_TRUE(Checker("ArgMin")
                  .set_dtype(DType::Int8)
                  .expect({listed("x", {127, -128, -128})}, {{"y", {}, {1}}}));
}

TEST(Families, BroadcastToMatchesTheReference) {
  sweep("BroadcastTo", "x", 2, [](Checker& checker, Dice& dice, DType) {
    const Shape whole = dice.shape(dice.between(1, 4), 3000);
    checker.set_attr("shape", whole);
    return Checker::Tensors{{"x", dice.part_of(whole)}};
  });
}

TEST(Families, DecodeBboxV2MatchesAHandCalculationAndTheReference) {
  // An anchor of 2 x 4 round (2, 4), moved by half its height and a quarter of its width back.
  EXPECT_TRUE(Checker("DecodeBboxV2")
                  .expect({{"boxes", {1, 4}, {0.5, -0.25, 0, std::log(2)}},
                           {"anchors", {1, 4}, {1, 2, 3, 6}}},
                          {{"y", {1, 4}, {2, -1, 4, 7}}}));
  sweep("DecodeBboxV2", "boxes", 2, [](Checker&, Dice& dice, DType) {
    const Shape shape{dice.between(1, 700), 4};
    return Checker::Tensors{{"boxes", shape}, {"anchors", shape}};
  });
}

TEST(Families, IdleAttributesAreTakenOnlyWhereTheyChangeNothing) {
  const Checker::Tensors matrices{{"x1", {4, 4}}, {"x2", {4, 4}}};
  EXPECT_TRUE(Checker("MatMul").set_attr("offset_x", 0).run(matrices));
  EXPECT_THAT(Checker("MatMul").set_attr("offset_x", 3).refusal(matrices),
              ::testing::HasSubstr("offset_x can only be 0"));
  EXPECT_EQ(Checker("SoftmaxV2").set_attr("half_to_float", false).refusal({{"x", {4}}}), "");
  EXPECT_NE(Checker("SoftmaxV2").set_attr("half_to_float", true).refusal({{"x", {4}}}), "");
  EXPECT_EQ(
      Checker("Gather").set_attr("validate_indices", false).refusal({{"x", {4}}, {"indices", {2}}}),
      "");
  const Checker::Tensors batch{{"x", {4, 3}}, {"scale", {3}}, {"offset", {3}}};
  EXPECT_EQ(Checker("BatchNorm").set_attr("exponential_avg_factor", 1).refusal(batch), "");
  EXPECT_NE(Checker("BatchNorm").set_attr("exponential_avg_factor", 0.1).refusal(batch), "");
}

// Every kernel of the AI CPU against its operator's reference, which shares no code with it.
class CpuKernels : public ::testing::Test {
 protected:
  void expect_agreement(const std::string& name, OpCall call, double spread) {
    const Operator& op = *find_operator(name);
    WideTensors inputs;
    for (const auto& [input, desc] : call.inputs) {
      const bool is_index = input == "indices";
      const bool is_signed = is_float(desc.dtype) || is_signed_integer(desc.dtype);
      for (int64_t i = 0; i < desc.elements(); ++i) {
        const double size = static_cast<double>(dice_.between(is_signed ? -1000 : 0, 1000)) / 1000 *
                            (is_index ? 1.9 : spread);
        if (is_float(desc.dtype)) {
          inputs[input].reals.push_back(dice_.one_in(4) ? std::round(size) : size);
        } else {
          inputs[input].integers.push_back(desc.dtype == DType::Bool ? dice_.between(0, 1)
                                                                     : static_cast<int64_t>(size));
        }
      }
    }
    call.values = inputs;
    const std::vector<TensorDesc> outputs = prepare_call(op, call);
    const std::vector<WideTensor> exact = op.reference(call, inputs);
    const std::vector<WideTensor> got = op.ai_cpu.value().run(call, inputs);
    ASSERT_EQ(got.size(), outputs.size()) << name;
    for (size_t k = 0; k < got.size(); ++k) {
      ASSERT_EQ(std::ssize(got[k].reals) + std::ssize(got[k].integers), outputs[k].elements())
          << name;
      for (size_t i = 0; i < got[k].integers.size(); ++i) {
        const uint64_t difference = static_cast<uint64_t>(got[k].integers[i]) -
                                    static_cast<uint64_t>(exact[k].integers.at(i));
        ASSERT_EQ(difference << (64 - bits_of(outputs[k].dtype)), 0) << name << " at " << i;
      }
      for (size_t i = 0; i < got[k].reals.size(); ++i) {
        const double want = exact[k].reals.at(i);
        const double bound = std::isfinite(want) ? 1e-13 * std::abs(want) + 1e-14 : 0;
        ASSERT_THAT(got[k].reals[i], ::testing::NanSensitiveDoubleNear(want, bound))
            << name << " at " << i;
      }
    }
    checked_.insert(op.name);
  }

  // Those that have not been checked take any tensors that broadcast.
  void expect_agreement_of_the_rest() {
    const std::set<std::string> special = checked_;
    for (const Operator* op : all_operators()) {
      if (!op->ai_cpu || special.contains(op->name)) continue;
      for (const DType dtype :
           op->algorithms.empty() ? op->inputs[0].dtypes : op->ai_cpu->more_dtypes) {
        OpCall call;
        for (const InputSpec& input : op->inputs) {
          call.inputs[input.name] = {input.name == "condition" ? DType::Bool : dtype,
                                     call.inputs.empty() ? Shape{3, 4, 5} : Shape{4, 1}};
        }
        if (op->name.starts_with("Reduce")) call.attrs["axes"] = Shape{0, 2};
        for (const double spread : {1.0, 30.0}) expect_agreement(op->name, call, spread);
      }
    }
  }

  Dice dice_{7};
  std::set<std::string> checked_;
};

TEST_F(CpuKernels, GatesReachTheirLimits) {
  for (const char* name : {"Swish", "Gelu"}) {
    const Operator& op = *find_operator(name);
    OpCall call{{{"x", {DType::Float64, {2}}}}};
    prepare_call(op, call);
    EXPECT_THAT(op.ai_cpu.value().run(call, {{"x", {{-kInf, kInf}}}})[0].reals,
                ::testing::ElementsAre(0, kInf));
  }
}

TEST_F(CpuKernels, AgreeWithTheReferences) {
  const TensorDesc cube{DType::Float64, {3, 4, 5}};
  const auto indices = [](const Shape& shape) { return TensorDesc{DType::Int64, shape}; };
  for (const DType dtype : {DType::Float64, DType::Int32}) {
    const auto of = [&](const Shape& shape) { return TensorDesc{dtype, shape}; };
    for (const std::string how : {"Update", "Add", "Sub", "Mul", "Max", "Min"}) {
      expect_agreement(
          "ScatterNd" + how,
          {{{"var", of({3, 4, 5})}, {"indices", indices({6, 2, 2})}, {"updates", of({6, 2, 5})}}},
          9);
    }
    expect_agreement(
        "ScatterElements",
        {{{"data", of({3, 4, 5})}, {"indices", indices({2, 7, 3})}, {"updates", of({2, 7, 3})}},
         {{"axis", int64_t{1}}, {"reduction", std::string("add")}}},
        9);
    expect_agreement(
        "GatherNd",
        {{{"x", of({3, 4, 5, 2})}, {"indices", indices({3, 6, 2})}}, {{"batch_dims", int64_t{1}}}},
        9);
    expect_agreement("Unique", {{{"x", of({90})}}}, 9);
    expect_agreement("NonZero", {{{"x", of({3, 4, 5})}}}, 2);
    for (const char* flag : {"adj_x1", "transpose_x1"}) {
      expect_agreement("BatchMatMul",
                       {{{"x1", of({2, 1, 4, 3})}, {"x2", of({3, 4, 5})}}, {{flag, true}}}, 3);
    }
    expect_agreement(
        "MatMul",
        {{{"x1", of({3, 4})}, {"x2", of({5, 4})}, {"bias", of({5})}}, {{"transpose_x2", true}}}, 3);
    for (const bool flag : {false, true}) {
      expect_agreement("UniqueWithCounts",
                       {{{"x", of({2, 90, 2})}}, {{"axis", int64_t{1}}, {"sorted", flag}}}, 1.5);
      expect_agreement(
          "TopK",
          {{{"x", of({3, 9, 2})}}, {{"k", int64_t{4}}, {"dim", int64_t{1}}, {"largest", flag}}}, 3);
      expect_agreement(
          "Cumsum",
          {{{"x", of({3, 9, 2})}},
           {{"axis", int64_t{1}}, {"reverse", flag}, {"exclusive", is_float(dtype) == flag}}},
          3);
    }
  }
  for (const bool is_centred : {false, true}) {
    expect_agreement(
        "NonMaxSuppression",
        {{{"boxes", {DType::Float32, {2, 40, 4}}}, {"scores", {DType::Float32, {2, 3, 40}}}},
         {{"max_output_size", int64_t{9}},
          {"iou_threshold", 0.2},
          {"score_threshold", -0.5},
          {"center_point_box", is_centred}}},
        1);
  }
  expect_agreement("BroadcastTo", {{{"x", {DType::Float64, {4, 1}}}}, {{"shape", cube.shape}}}, 9);
  for (const DType other :
       {DType::Bool, DType::Int8, DType::UInt32, DType::UInt64, DType::Float64}) {
    expect_agreement("Cast", {{{"x", cube}}, {{"dst_type", other}}}, 300);
    expect_agreement("Cast", {{{"x", {other, {50}}}}, {{"dst_type", DType::Float64}}}, 100);
  }

  expect_agreement_of_the_rest();
}

}  // namespace
}  // namespace aicsim::kernels::testing
