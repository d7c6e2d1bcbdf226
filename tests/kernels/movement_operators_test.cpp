#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "kernels/ops/movement.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {
namespace {

using ::testing::HasSubstr;

class MovementOperators : public ::testing::TestWithParam<std::string> {
 protected:
  // A checker of a random width of element, with small tiles or few cores now and then.
  Checker random_checker(const std::string& op) {
    using enum DType;
    Checker checker(op);
    checker.set_chip(chip_).set_dtype(dice_.pick<DType>({Int8, Float16, Float32, Int64}));
    checker.set_range(op == "Concat" ? "x0" : "x", -100, 100);
    Tiling tiling;
    if (dice_.one_in(2)) tiling["cores"] = dice_.between(1, 3);
    if (dice_.one_in(2)) tiling["tile"] = dice_.pick<int64_t>({64, 256, 1000});
    if (dice_.one_in(3)) tiling["buffers"] = dice_.between(1, 4);
    return checker.set_tiling(tiling);
  }

  Shape random_shape(int64_t most_elements = 8000) {
    return dice_.shape(dice_.between(1, 4), most_elements);
  }

  static constexpr int kCases = 12;
  configs::Chip chip_ = configs::load_chip(GetParam());
  Dice dice_{GetParam().size() + GetParam().back()};
};

TEST_P(MovementOperators, Transpose) {
  for (int i = 0; i < kCases; ++i) {
    const Shape shape = dice_.shape(dice_.between(2, 6), 12000);
    Shape perm;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      perm.insert(perm.begin() + dice_.between(0, axis), axis);
    }
    EXPECT_TRUE(random_checker("Transpose").set_attr("perm", perm).run({{"x", shape}}));
  }
}

TEST_P(MovementOperators, ConcatAndSplit) {
  for (int i = 0; i < kCases; ++i) {
    Shape shape = random_shape(300);
    const int64_t axis = dice_.between(0, std::ssize(shape) - 1);
    Checker concat = random_checker("Concat");
    Checker::Tensors parts;
    Shape sizes(dice_.between(1, 4));
    for (int64_t& size : sizes) {
      shape[axis] = size = dice_.extent(40);
      parts.push_back({"x" + std::to_string(parts.size()), shape});
      concat.set_range(parts.back().name, -100, 100);
    }
    EXPECT_TRUE(concat.set_attr("concat_dim", axis).run(parts));
    shape[axis] = std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
    Checker split = random_checker("Split");
    split.set_attr("split_dim", axis - std::ssize(shape)).set_attr("size_splits", sizes);
    EXPECT_TRUE(split.run({{"x", shape}}));
  }
}

TEST_P(MovementOperators, ConcatAndSplitOfNarrowColumns) {
  for (const int64_t rows : {16, 33, 257, 1031, 2049}) {
    const Shape sizes{dice_.between(1, 4), dice_.extent(17), 1};
    Checker concat = random_checker("Concat");
    concat.set_range("x1", -100, 100).set_range("x2", -100, 100).set_attr("concat_dim", 1);
    EXPECT_TRUE(
        concat.run({{"x0", {rows, sizes[0]}}, {"x1", {rows, sizes[1]}}, {"x2", {rows, 1}}}));
    Checker split = random_checker("Split");
    split.set_attr("split_dim", 1).set_attr("size_splits", sizes);
    EXPECT_TRUE(split.run({{"x", {rows, sizes[0] + sizes[1] + 1}}}));
  }
}

TEST_P(MovementOperators, DozensOfPartsTakeSeveralLaunches) {
  Checker split("Split");
  split.set_chip(chip_).set_dtype(DType::Int8).set_attr("split_dim", 1).set_attr("num_split", 35);
  ASSERT_TRUE(split.run({{"x", {300, 105}}}));
  EXPECT_EQ(split.results().at(0).launches, 2U);
}

TEST_P(MovementOperators, Slice) {
  for (int i = 0; i < kCases; ++i) {
    const Shape shape = random_shape(20000);
    Shape offsets;
    Shape sizes;
    Shape strides;
    for (const int64_t extent : shape) {
      offsets.push_back(dice_.one_in(2) ? 0 : dice_.between(0, extent / 2));
      strides.push_back(dice_.one_in(4) ? dice_.between(2, 3) : 1);
      const int64_t most = (extent - offsets.back() - 1) / strides.back() + 1;
      sizes.push_back(dice_.one_in(2) ? -1 : dice_.between(1, most));
    }
    Checker checker = random_checker("Slice");
    checker.set_attr("offsets", offsets).set_attr("size", sizes).set_attr("strides", strides);
    EXPECT_TRUE(checker.run({{"x", shape}}));
  }
}

TEST_P(MovementOperators, Pad) {
  for (int i = 0; i < kCases; ++i) {
    const Shape shape = random_shape(2000);
    Shape paddings(2 * shape.size());
    for (int64_t& width : paddings) width = dice_.pick<int64_t>({0, 0, 0, 1, 1, 3});
    Checker checker = random_checker("Pad");
    checker.set_attr("paddings", paddings).set_attr("constant_value", dice_.one_in(2) ? 0.0 : -7.0);
    EXPECT_TRUE(checker.run({{"x", shape}}));
  }
}

TEST_P(MovementOperators, Gather) {
  for (int i = 0; i < kCases; ++i) {
    const Shape shape = random_shape(3000);
    const int64_t axis = dice_.between(0, std::ssize(shape) - 1);
    const int64_t batch_dims = dice_.one_in(3) ? dice_.between(0, axis) : 0;
    Shape indices = dice_.shape(dice_.between(0, 2), 33);
    indices.insert(indices.begin(), shape.begin(), shape.begin() + batch_dims);
    Checker checker = random_checker("Gather");
    checker.set_attr("axis", axis).set_attr("batch_dims", batch_dims);
    checker.set_dtype("indices", dice_.pick<DType>({DType::Int32, DType::Int64}));
    checker.set_range("indices", -shape[axis], shape[axis] - 1);
    EXPECT_TRUE(checker.run({{"x", shape}, {"indices", indices}}));
  }
}

// Both algorithms apply to these on a chip with vgather.
TEST_P(MovementOperators, GatherOfSingleElements) {
  for (int i = 0; i < kCases; ++i) {
    const auto batches = dice_.pick<int64_t>({1, 1, 3});
    const int64_t entries = dice_.extent(1100);
    Checker checker = random_checker("Gather");
    checker.set_dtype(i % 2 == 0 ? DType::Float16 : DType::Int32);
    checker.set_dtype("indices", i % 3 == 0 ? DType::Int64 : DType::Int32);
    checker.set_attr("axis", -1)
        .set_attr("batch_dims", 1)
        .set_range("indices", -entries, entries - 1);
    EXPECT_TRUE(checker.run({{"x", {batches, dice_.pick<int64_t>({1, 2, 17}), entries}},
                             {"indices", {batches, dice_.pick<int64_t>({1, 64, 129, 300})}}}));
  }
}

// Into each blocked format, and from there into every other.
TEST_P(MovementOperators, TransData) {
  const std::vector<std::string> plain{"ND", "NCHW", "NHWC", "HWCN"};
  const std::vector<std::string> blocked{"NC1HWC0", "FRACTAL_Z", "FRACTAL_NZ"};
  for (const std::string& middle : blocked) {
    for (const std::string& first : plain) {
      const Shape shape = dice_.shape(4, 600);
      Checker there = random_checker("TransData");
      there.set_attr("src_format", first).set_attr("dst_format", middle);
      ASSERT_TRUE(there.run({{"x", shape}}));
      const Shape stored = there.results().at(0).outputs.at("y").shape;
      Checker back = random_checker("TransData");
      back.set_attr("src_format", middle)
          .set_attr("dst_format", first)
          .set_attr("origin_shape", shape);
      EXPECT_TRUE(back.run({{"x", stored}}));
      if (first != "ND") continue;
      for (const std::string& last : blocked) {
        EXPECT_TRUE(back.set_attr("dst_format", last).run({{"x", stored}}));
      }
    }
  }
  Checker checker = random_checker("TransData");
  checker.set_attr("src_format", "NHWC").set_attr("dst_format", "NCHW");
  EXPECT_TRUE(checker.run({{"x", {2, 7, 17, 3}}}));
  checker.set_attr("dst_format", "FRACTAL_Z").set_attr("groups", 3);
  EXPECT_TRUE(checker.run({{"x", {51, 2, 3, 5}}}));
  checker.set_attr("src_format", "ND").set_attr("dst_format", "NDC1HWC0").set_attr("groups", 1);
  EXPECT_TRUE(checker.run({{"x", {2, 33, 3, 2, 5}}}));
}

INSTANTIATE_TEST_SUITE_P(Chips, MovementOperators,
                         ::testing::Values("ascend910b1", "ascend310p", "ascend910a"),
                         [](const auto& chip) { return chip.param; });

// The offsets are worked out by hand from the formats' definitions.
TEST(TransData, PutsAnElementWhereItsFormatSays) {
  struct Case {
    std::string format;
    Shape shape;
    ops::Position position;
    Shape stored;
    size_t offset;
  };
  for (const Case& known :
       {Case{"NC1HWC0", {2, 20, 3, 5}, {1, 17, 2, 4}, {2, 2, 3, 5, 16}, 945},
        Case{"FRACTAL_Z", {20, 18, 3, 3}, {17, 16, 1, 2}, {18, 2, 16, 16}, 7440},
        Case{"FRACTAL_Z", {18, 20}, {16, 17}, {2, 2, 16, 16}, 784},
        Case{"FRACTAL_NZ", {20, 40}, {17, 33}, {3, 2, 16, 16}, 1297},
        Case{"NC1HWC0", {20}, {17}, {1, 2, 1, 1, 16}, 17}}) {
    Checker::Tensor x{"x", known.shape, std::vector<double>(element_count(known.shape))};
    Checker::Tensor y{"y", known.stored, std::vector<double>(element_count(known.stored))};
    x.values[ops::flat_index(known.shape, known.position)] = y.values[known.offset] = 5;
    Checker checker("TransData");
    EXPECT_TRUE(
        checker.set_dtype(DType::Float16).set_attr("dst_format", known.format).expect({x}, {y}));
  }
}

TEST(TransData, ChoosesC0ByTypeAndFormat) {
  const auto c0 = [](DType dtype, const std::string& format) {
    Checker checker("TransData");
    EXPECT_TRUE(checker.set_dtype(dtype).set_attr("dst_format", format).run({{"x", {1, 1, 1, 1}}}));
    return checker.results().at(0).outputs.at("y").shape.back();
  };
  EXPECT_EQ(c0(DType::Int8, "NC1HWC0"), 32);
  EXPECT_EQ(c0(DType::Float32, "NC1HWC0"), 16);
  EXPECT_EQ(c0(DType::Float32, "FRACTAL_NZ"), 8);
  EXPECT_EQ(c0(DType::Int32, "FRACTAL_Z"), 16);
}

TEST(MovementExamples, GiveWhatNumPyWould) {
  const Checker::Tensor x{"x", {2, 3}, {1, 2, 3, 4, 5, 6}};
  EXPECT_TRUE(Checker("Transpose").expect({x}, {{"y", {3, 2}, {1, 4, 2, 5, 3, 6}}}));
  EXPECT_TRUE(Checker("Transpose").expect({{"x", {}, {7}}}, {{"y", {}, {7}}}));
  EXPECT_TRUE(Checker("ConcatD")
                  .set_attr("concat_dim", -1)
                  .expect({{"x0", {2, 1}, {1, 2}}, {"x1", {2, 2}, {3, 4, 5, 6}}},
                          {{"y", {2, 3}, {1, 3, 4, 2, 5, 6}}}));
  EXPECT_TRUE(Checker("SplitV")
                  .set_attr("split_dim", 1)
                  .set_attr("size_splits", {-1, 1})
                  .expect({x}, {{"y0", {2, 2}, {1, 2, 4, 5}}, {"y1", {2, 1}, {3, 6}}}));
  EXPECT_TRUE(Checker("Slice")
                  .set_attr("offsets", {-1, 1})
                  .set_attr("size", {1, -1})
                  .expect({x}, {{"y", {1, 2}, {5, 6}}}));
  EXPECT_TRUE(Checker("Pad")
                  .set_attr("paddings", {0, 1, 1, 0})
                  .set_attr("constant_value", 9.0)
                  .expect({x}, {{"y", {3, 4}, {9, 1, 2, 3, 9, 4, 5, 6, 9, 9, 9, 9}}}));
  EXPECT_TRUE(Checker("GatherV2")
                  .set_attr("axis", 1)
                  .expect({x, {"indices", {2}, {-1, 0}}}, {{"y", {2, 2}, {3, 1, 6, 4}}}));
}

// Simulated time, against a copy of as many bytes as they write.
TEST(MovementSpeed, AwkwardLayoutsComeCloseToACopy) {
  const auto expect_near_copy = [](Checker& checker, const Checker::Tensors& inputs) {
    int64_t elements = 0;
    for (const Checker::Tensor& input : inputs) elements += element_count(input.shape);
    const uint64_t copy =
        Checker("Transpose").set_dtype(DType::Float16).cycles({{"x", {elements}}});
    EXPECT_LE(checker.set_dtype(DType::Float16).cycles(inputs), copy * 13 / 10)
        << to_string(inputs[0].shape);
  };
  expect_near_copy(Checker("Transpose").set_attr("perm", {1, 0}), {{"x", {2048, 2048}}});
  expect_near_copy(Checker("Transpose").set_attr("perm", {0, 2, 3, 1}), {{"x", {32, 3, 224, 224}}});
  expect_near_copy(Checker("TransData").set_attr("dst_format", "NC1HWC0"),
                   {{"x", {32, 2048, 7, 7}}});
  expect_near_copy(Checker("TransData").set_attr("dst_format", "FRACTAL_NZ"),
                   {{"x", {4096, 1024}}});
  expect_near_copy(Checker("Concat").set_attr("concat_dim", 1),
                   {{"x0", {2000000, 3}}, {"x1", {2000000, 1}}});
  expect_near_copy(Checker("Split").set_attr("split_dim", 1).set_attr("num_split", 4),
                   {{"x", {2000000, 4}}});
}

TEST(MovementExamples, BadCallsAreRefusedByKey) {
  const Checker::Tensor x{"x", {2, 3}};
  EXPECT_THAT(Checker("Transpose").set_attr("perm", {0, 0}).refusal({x}), HasSubstr("attrs.perm"));
  EXPECT_THAT(Checker("Transpose").refusal({{"x", {2, 0}}}), HasSubstr("empty"));
  Checker concat("Concat");
  concat.set_attr("concat_dim", 0);
  EXPECT_THAT(concat.refusal({{"x0", {2, 3}}, {"x1", {2, 4}}}), HasSubstr("only in axis 0"));
  EXPECT_THAT(concat.refusal({{"x0", {2, 3}}, {"x2", {2, 3}}}), HasSubstr("has 'x2' but no 'x1'"));
  Checker split("Split");
  split.set_attr("split_dim", 1);
  EXPECT_THAT(split.set_attr("num_split", 2).refusal({x}), HasSubstr("2 equal parts"));
  EXPECT_THAT(split.set_attr("size_splits", {3, 0}).refusal({x}), HasSubstr("none may be empty"));
  EXPECT_THAT(Checker("Slice").set_attr("offsets", {0, 2}).set_attr("size", {2, 2}).refusal({x}),
              HasSubstr("from 1 to 1"));
  Checker pad("Pad");
  EXPECT_THAT(pad.set_attr("paddings", {1, 1}).refusal({x}), HasSubstr("needs 4"));
  pad.set_attr("paddings", {1, 1, 0, 0}).set_dtype(DType::Int8).set_attr("constant_value", 200.0);
  EXPECT_THAT(pad.refusal({x}), HasSubstr("int8 cannot hold 200"));
  Checker layout("TransData");
  layout.set_attr("src_format", "FRACTAL_Z").set_attr("dst_format", "NCHW");
  EXPECT_THAT(layout.refusal({{"x", {9, 1, 16, 8}}}), HasSubstr("origin_shape"));
  EXPECT_THAT(layout.set_attr("origin_shape", {16, 9, 3, 3}).refusal({{"x", {9, 1, 16, 8}}}),
              HasSubstr("stores that tensor as [18, 1, 16, 8]"));
}

}  // namespace
}  // namespace aicsim::kernels::testing
