// Each of the Checker's checks must be able to fail. The operator here copies x, but for a fault.
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "isa/assembly.h"
#include "kernels/ops/elementwise.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

using dsl::Tensor;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Algorithm computing(const std::string& name, const std::function<Tensor(const Tensor&)>& compute) {
  Algorithm algorithm = ops::dsl_algorithm("Faulty", [=](const OpCall& call) {
    return ops::Outputs{{"y", compute(ops::input_of(call, "x"))}};
  });
  algorithm.name = name;
  return algorithm;
}

Algorithm copying(const std::string& name = "right") {
  return computing(name, [](const Tensor& x) { return vmuls(x, 1); });
}

Algorithm assembled(const std::string& text, int64_t workspace_bytes = 32) {
  return {.name = "assembled",
          .knobs = [](const configs::Chip&) { return std::vector<Knob>{}; },
          .compile =
              [=](const OpCall&, const configs::Chip&, const Tiling&, const IrObserver&) {
                return Compiled{{{isa::assemble(text, "faulty.s").at(0), 1, {"x", "y"}}},
                                {{"scratch", workspace_bytes}}};
              }};
}

Checker checker_of(std::vector<Algorithm> algorithms) {
  register_operator(
      {.name = "Faulty",
       .inputs = {{"x", {DType::Float32, DType::Float16, DType::Int32}}},
       .outputs = {{"y"}},
       .infer = [](const OpCall& call) { return std::vector{call.input("x")}; },
       .reference = [](const OpCall&, const WideTensors& in) { return std::vector{in.at("x")}; },
       .algorithms = std::move(algorithms)});
  return Checker("Faulty");
}

std::string failure_of(const ::testing::AssertionResult& result) {
  return result ? "passed" : result.message();
}

TEST(Checker, RunsEveryAlgorithmThatApplies) {
  Algorithm unfit = computing("unfit", [](const Tensor& x) { return vadds(x, 1); });
  unfit.objection = [](const OpCall&, const configs::Chip&) { return "never"; };
  Checker checker = checker_of({copying("first"), unfit, copying("second")});
  ASSERT_TRUE(checker.set_tiling({{"cores", 2}}).run({{"x", {2, 300}}}));
  ASSERT_EQ(checker.results().size(), 2);
  EXPECT_EQ(checker.results()[1].algorithm, "second");
  EXPECT_EQ(checker.results()[1].tiling.at("cores"), 2);
  EXPECT_EQ(checker.results()[0].cycles, checker.cycles({{"x", {2, 300}}}));
  EXPECT_THAT(failure_of(checker.set_algorithm("unfit").run({{"x", {1}}})), HasSubstr("never"));
  EXPECT_THAT(failure_of(checker_of({unfit}).run({{"x", {1}}})), HasSubstr("does not apply"));
}

TEST(Checker, NamesTheFirstBadElementAndTheAlgorithm) {
  Checker checker =
      checker_of({copying(), computing("wrong", [](const Tensor& x) { return vmins(x, 4); })});
  for (const DType dtype : {DType::Float16, DType::Int32}) {
    EXPECT_THAT(failure_of(checker.set_dtype(dtype).run({{"x", {2, 3}, {1, 2, 3, 4, 5, 6}}})),
                AllOf(HasSubstr("y[1, 1] is 4, but should be 5; 2 of 6 elements"),
                      HasSubstr("algorithm: wrong"), HasSubstr(std::string(name_of(dtype)))));
  }
  EXPECT_TRUE(checker.set_range("x", -4, 4).run({{"x", {99}}}));
  EXPECT_FALSE(checker.set_range("x", 5, 9).run({{"x", {99}}}));
}

TEST(Checker, HasAToleranceForEachType) {
  Checker checker = checker_of({computing("off", [](const Tensor& x) { return vmuls(x, 1.001); })});
  checker.set_bias_limit(1);
  EXPECT_FALSE(checker.run({{"x", {500}}}));
  EXPECT_TRUE(checker.set_dtype(DType::Float16).run({{"x", {500}}}));
  EXPECT_FALSE(checker.set_tolerance(1e-4).run({{"x", {500}}}));
}

TEST(Checker, CatchesBiasThatIsWithinTheTolerance) {
  for (const Algorithm& biased :
       {computing("up", [](const Tensor& x) { return vadds(x, 3e-5); }),
        computing("inward", [](const Tensor& x) { return vmuls(x, 1 - 5e-5); })}) {
    Checker checker = checker_of({biased});
    EXPECT_THAT(failure_of(checker.run({{"x", {4000}}})), HasSubstr("y is biased"));
    EXPECT_TRUE(checker.set_bias_limit(1e-4).run({{"x", {4000}}}));
  }
}

TEST(Checker, FailsOnAnUnexpectedNan) {
  Checker root = checker_of({computing("root", [](const Tensor& x) { return vsqrt(x); })});
  EXPECT_THAT(failure_of(root.allow_nan().run({{"x", {2}, {1, -1}}})),
              AllOf(HasSubstr("y[1] is "), HasSubstr("nan, but should be -1")));
  EXPECT_TRUE(root.allow_nan(false).expect({{"x", {2}, {4, -1}}}, {{"y", {2}, {2, NAN}}}));
  Checker copy = checker_of({copying()});
  EXPECT_THAT(failure_of(copy.run({{"x", {2}, {1, NAN}}})), HasSubstr("y[1] is NaN, as in the"));
  EXPECT_TRUE(copy.allow_nan().run({{"x", {2}, {1, NAN}}}));
}

TEST(Checker, FailsOnAFaultInTheKernel) {
  EXPECT_THAT(failure_of(checker_of({assembled("wait_flag MTE2, V, 0\nend")}).run({{"x", {8}}})),
              HasSubstr("deadlock"));
  // Zeros would pass for an output that is never written.
  EXPECT_THAT(failure_of(checker_of({assembled("end")}).run({{"x", {1}, {0}}})),
              HasSubstr("but should be 0"));
  Checker checker = checker_of({copying()});
  checker.set_program_check([](const isa::Program&, uint32_t, size_t) { return "not liked"; });
  EXPECT_THAT(failure_of(checker.run({{"x", {8}}})), HasSubstr("not liked"));
}

TEST(Checker, ComparesWithGivenOutputs) {
  Checker checker = checker_of({copying()});
  const auto against = [&](const Checker::Tensors& outputs) {
    return failure_of(checker.expect({{"x", {2}, {1, 2}}}, outputs));
  };
  EXPECT_EQ(against({{"y", {2}, {1, 2}}}), "passed");
  EXPECT_THAT(checker.results()[0].outputs.at("y").values, ElementsAre(1, 2));
  EXPECT_THAT(against({{"y", {2}, {1, 3}}}), HasSubstr("y[1] is 2, but should be 3"));
  EXPECT_THAT(against({{"y", {1, 2}, {1, 2}}}), HasSubstr("expects the shape [1, 2]"));
  EXPECT_THAT(against({{"z", {2}, {1, 2}}}), HasSubstr("no output 'z'"));
  EXPECT_THAT(against({}), HasSubstr("no output to expect"));
}

TEST(Checker, FailsOnSettingsThatMeanNothing) {
  const auto failure = [](Checker checker) { return failure_of(checker.run({{"x", {2}}})); };
  const Checker copy = checker_of({copying()});
  EXPECT_THAT(failure(Checker("Rellu")), HasSubstr("did you mean 'Relu'"));
  EXPECT_THAT(failure(Checker(copy).set_chip("it's")), HasSubstr("it's"));
  EXPECT_THAT(failure(Checker(copy).set_dtype(DType::Int8)), HasSubstr("cannot be int8"));
  EXPECT_THAT(failure(Checker(copy).set_tiling({{"core", 1}})), HasSubstr("did you mean 'cores'"));
  EXPECT_THAT(failure(Checker(copy).set_attr("axes", {1})), HasSubstr("axes"));
  EXPECT_THAT(copy.refusal({{"x", {2}, {1}}}), HasSubstr("1 values are given"));
  EXPECT_THAT(copy.refusal({{"x", {2, 0}}}), HasSubstr("is empty"));
  EXPECT_EQ(copy.refusal({{"x", {2}}}), "");
}

TEST(Checker, AWorkspaceThatIsTooSmallIsAnError) {
  Checker checker = checker_of({assembled("end", 4096), copying()});
  EXPECT_EQ(checker.set_workspace_limit(4096).set_algorithm("assembled").refusal({{"x", {8}}}), "");
  EXPECT_EQ(checker.set_workspace_limit(4095).refusal({{"x", {8}}}),
            "workspace_limit: 4095 bytes of workspace are too few: Faulty's algorithm 'assembled' "
            "needs 4096");
  ASSERT_TRUE(checker.set_algorithm("auto").run({{"x", {8}}}));
  EXPECT_EQ(checker.results()[0].algorithm, "right");
}

TEST(AwkwardShapes, HaveOnesPrimesAndOnePastEachEdge) {
  AwkwardShapes shapes(1);
  std::set<int64_t> seen;
  for (int i = 0; i < 500; ++i) {
    const Shape shape = shapes.shape(3, 5000);
    EXPECT_LE(element_count(shape), 5000);
    EXPECT_EQ(broadcast_shapes(shapes.part_of(shape), shape), shape);
    seen.insert(shape.begin(), shape.end());
  }
  EXPECT_THAT(seen, ::testing::IsSupersetOf({1, 7, 1031, 9, 17, 33, 65, 129, 257, 1025, 4097}));
}

}  // namespace
}  // namespace aicsim::kernels::testing
