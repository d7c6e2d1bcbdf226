#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/ops/elementwise.h"
#include "tests/kernels/operator_run.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::ElementsAre;

TEST(Operators, MatchHandCalculations) {
  const auto y = [](const OperatorCase& test) { return check_operator(test).at("y").values; };
  const Array column{DType::Int8, {2, 1}, {100, -3}};
  const Array row{DType::Int8, {2}, {28, 2}};
  const Array reals{DType::Float32, {2, 2}, {-1.75, 300, 0, 2.5}};
  EXPECT_THAT(y({"Add", {{"x1", column}, {"x2", row}}}), ElementsAre(-128, 102, 25, -1));
  EXPECT_THAT(y({"Mul", {{"x1", column}, {"x2", row}}}), ElementsAre(-16, -56, -84, -6));
  EXPECT_THAT(y({"Relu", {{"x", reals}}}), ElementsAre(0, 300, 0, 2.5));
  EXPECT_THAT(y({"Cast", {{"x", reals}}, {{"dst_type", DType::Int8}}}), ElementsAre(-1, 127, 0, 2));
  EXPECT_THAT(y({"Cast", {{"x", reals}}, {{"dst_type", DType::Bool}}}), ElementsAre(1, 1, 0, 1));
  EXPECT_THAT(y({"ReduceSum", {{"x", reals}}, {{"axes", Shape{-2}}}}), ElementsAre(-1.75, 302.5));
  EXPECT_THAT(y({"ReduceSum", {{"x", reals}}}), ElementsAre(300.75));
}

OperatorCase random_case(uint64_t seed) {
  Dice dice(seed);
  const DType dtype = dice.pick(ops::arithmetic_dtypes());
  const Shape shape = dice.shape(dice.between(0, 6), 12000);
  OperatorCase test{.op = dice.pick<std::string>({"Add", "Mul", "Relu", "Cast", "ReduceSum"}),
                    .tiling = dice.tiling()};
  if (test.op == "Add" || test.op == "Mul") {
    for (const char* name : {"x1", "x2"}) {
      Shape part = shape;
      for (int64_t& extent : part) extent = dice.one_in(3) ? 1 : extent;
      test.inputs[name] = dice.array(dtype, part, -200, 200);
    }
  } else {
    test.inputs["x"] = dice.array(dtype, shape, test.op == "ReduceSum" ? -2 : -200,
                                  test.op == "ReduceSum" ? 5 : 200);
  }
  if (test.op == "Cast")
    test.attrs["dst_type"] = dice.pick(find_operator("Cast")->inputs[0].dtypes);
  if (test.op == "ReduceSum") {
    Shape axes;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (dice.one_in(2)) axes.push_back(axis);
    }
    test.attrs = {{"axes", axes}, {"keep_dims", dice.one_in(2)}};
  }
  return test;
}

TEST(Operators, RandomShapesTypesAndTilingsMatchTheReference) {
  for (uint64_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    check_operator(random_case(seed));
  }
}

TEST(Operators, AreFoundByAnyCaseOrAlias) {
  EXPECT_EQ(find_operator("batchnorm")->name, "BatchNorm");
  EXPECT_EQ(find_operator("AddV2")->name, "Add");
  EXPECT_EQ(find_operator("Nothing"), nullptr);
}

}  // namespace
}  // namespace aicsim::kernels::testing
