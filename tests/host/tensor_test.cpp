#include <gmock/gmock.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "host/tensors/compare.h"
#include "host/tensors/convert.h"
#include "host/tensors/fill.h"
#include "host/tensors/tensor_file.h"
#include "isa/element.h"
#include "tests/host/scratch_folder.h"

namespace aicsim::host {
namespace {

using ::testing::ElementsAre;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

kernels::WideTensor filled(const Fill& fill, DType dtype, int64_t count, uint64_t seed = 0,
                           const char* name = "x") {
  std::vector<std::byte> bytes(count * bytes_of(dtype));
  fill_tensor(fill, seed, name, dtype, bytes);
  return widen({{dtype, {count}}, bytes});
}

Comparison compare_values(DType dtype, const std::vector<double>& got,
                          const std::vector<double>& expected, Shape shape = {}) {
  std::vector<std::byte> bytes(got.size() * bytes_of(dtype));
  narrow(dtype, got, bytes.data());
  if (shape.empty()) shape = {static_cast<int64_t>(got.size())};
  return compare({{dtype, shape}, bytes}, {.reals = expected});
}

TEST(Convert, RoundsAtAndAroundEveryTieAsTheInstructionSetDoes) {
  for (const DType dtype : {DType::Float16, DType::BFloat16}) {
    for (uint64_t bits = 0; bits < 0xFFFF; ++bits) {
      const double low = isa::decode_element(dtype, bits);
      const double tie = (low + isa::decode_element(dtype, bits + 1)) / 2;
      for (const double value :
           {low, tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie), 1.5 * low}) {
        uint16_t got = 0;
        narrow(dtype, std::span(&value, 1), reinterpret_cast<std::byte*>(&got));
        ASSERT_EQ(got, isa::encode_element(dtype, value)) << value;
      }
    }
  }
}

TEST(Fill, NormalFollowsItsDistribution) {
  constexpr int kCount = 200'000;
  const std::vector<double> values = filled(Normal{3, 2}, DType::Float32, kCount).reals;
  for (const double z : {-3.0, -2.0, -1.0, 0.0, 0.5, 1.5, 3.0}) {
    const double expected = std::erfc(-z / std::numbers::sqrt2) / 2;
    const auto below =
        std::count_if(values.begin(), values.end(), [&](double x) { return x < 3 + 2 * z; });
    EXPECT_NEAR(static_cast<double>(below) / kCount, expected,
                4 * std::sqrt(expected * (1 - expected) / kCount))
        << z;
  }
}

TEST(Fill, UniformCoversItsRange) {
  const std::vector<double> reals = filled(UniformReals{2, 4}, DType::Float16, 10'000).reals;
  EXPECT_NEAR(std::ranges::min(reals), 2, 0.01);
  EXPECT_NEAR(std::ranges::max(reals), 4, 0.01);
  EXPECT_NEAR(std::reduce(reals.begin(), reals.end()) / 10'000, 3, 0.03);
  const auto bytes = filled(UniformIntegers{-128, 127}, DType::Int8, 10'000).integers;
  EXPECT_EQ(std::ranges::min(bytes), -128);
  EXPECT_EQ(std::ranges::max(bytes), 127);
  const auto bools = filled(uniform_fill(DType::Bool, -1, 1), DType::Bool, 10'000).integers;
  EXPECT_NEAR(std::reduce(bools.begin(), bools.end()), 5000, 200);
  EXPECT_THAT(filled(UniformIntegers{INT64_MAX, INT64_MAX}, DType::Int64, 1).integers,
              ElementsAre(INT64_MAX));
}

TEST(Fill, EachSeedAndNameHasItsOwnStream) {
  const auto draw = [](uint64_t seed, const char* name) {
    return filled(UniformReals{}, DType::Float32, 8, seed, name).reals;
  };
  EXPECT_EQ(draw(1, "x1"), draw(1, "x1"));
  EXPECT_NE(draw(1, "x1"), draw(1, "x2"));
  EXPECT_NE(draw(1, "x1"), draw(2, "x1"));
}

// Saved jobs must get the same tensors for ever. These values come from a separate implementation
// of SplitMix64 and the polar method, with a library's logarithm.
TEST(Fill, KeepsItsValues) {
  EXPECT_THAT(filled(UniformIntegers{0, 999}, DType::Int32, 3).integers, ElementsAre(62, 518, 460));
  EXPECT_THAT(filled(Normal{}, DType::Float64, 2).reals,
              ElementsAre(::testing::DoubleNear(-0.7252487838, 1e-9),
                          ::testing::DoubleNear(0.0306206761, 1e-9)));
}

TEST(Compare, ScalesTheToleranceByTheElementOrTheRootMeanSquare) {
  const std::vector<double> expected{0, 0, 0, 200};  // the rms is 100
  EXPECT_TRUE(compare_values(DType::Float32, {0.009, 0, 0, 200.019}, expected).passed());
  EXPECT_FALSE(compare_values(DType::Float32, {0.011, 0, 0, 200}, expected).passed());
  EXPECT_FALSE(compare_values(DType::Float32, {0, 0, 0, 200.021}, expected).passed());
  EXPECT_FALSE(compare_values(DType::Float32, {1e-30}, {0}).passed());
  EXPECT_FALSE(compare_values(DType::Float64, {1e300, 1e299}, {1e300, 0}).passed());
}

TEST(Compare, NamesTheFirstBadElement) {
  const Comparison result =
      compare_values(DType::Float16, {1, 1, 1, 1, 5, 3}, {1, 1, 1, 1, 1, 1}, {2, 3});
  EXPECT_EQ(result.mismatches, 2);
  EXPECT_EQ(result.max_abs_error, 4);
  EXPECT_THAT(result.first_mismatch->index, ElementsAre(1, 1));
  EXPECT_EQ(result.first_mismatch->got, "5");
}

TEST(Compare, WantsNanAndInfinityJustWhereTheRoundedReferenceHasThem) {
  const auto passes = [](double got, double expected) {
    return compare_values(DType::Float16, {got, 1}, {expected, 1}).passed();
  };
  EXPECT_TRUE(passes(kNan, kNan));
  EXPECT_TRUE(passes(-kInfinity, -kInfinity));
  EXPECT_TRUE(passes(kInfinity, 65520));
  EXPECT_TRUE(passes(65504, 65519));
  EXPECT_FALSE(passes(kInfinity, 65519));
  EXPECT_FALSE(passes(65504, 65520));
  EXPECT_FALSE(passes(kInfinity, -kInfinity));
  EXPECT_FALSE(passes(kNan, 1));
  EXPECT_FALSE(passes(1, kNan));
  // A value that overflows must not widen the tolerance of the others.
  EXPECT_FALSE(compare_values(DType::Float16, {kInfinity, 2}, {1e9, 1}).passed());
  EXPECT_TRUE(compare_values(DType::Float16, {0}, {1e-9}).passed());
}

TEST(Compare, WantsIntegersExactBeyondADoublesPrecision) {
  const std::vector<int64_t> got{INT64_MAX};
  const TensorView view{{DType::Int64, {1}}, std::as_bytes(std::span(got))};
  EXPECT_TRUE(compare(view, {.integers = {INT64_MAX}}).passed());
  EXPECT_FALSE(compare(view, {.integers = {INT64_MAX - 1}}, 0.5).passed());
}

kernels::WideTensor read_back(const onnx::TensorProto& proto) {
  const ScratchFolder folder;
  const TensorFile file({folder.write("t.pb", proto.SerializeAsString())});
  std::vector<std::byte> bytes(file.desc().bytes());
  file.read_into(file.desc().dtype, bytes);
  return widen({file.desc(), bytes});
}

TEST(OnnxTensor, ReadsTypedFields) {
  onnx::TensorProto proto;
  proto.add_dims(2);
  proto.add_float_data(1.5);
  proto.add_float_data(-2);
  proto.add_int32_data(0x3C00);
  proto.add_int32_data(0xC0FF);
  proto.add_int64_data(-5);
  proto.add_int64_data(INT64_MAX);
  proto.add_uint64_data(7);
  proto.add_uint64_data(UINT32_MAX);
  const auto as = [&](onnx::TensorProto::DataType type) {
    proto.set_data_type(type);
    return read_back(proto);
  };
  EXPECT_THAT(as(onnx::TensorProto::FLOAT).reals, ElementsAre(1.5, -2));
  EXPECT_THAT(as(onnx::TensorProto::FLOAT16).reals, ElementsAre(1, -2.498046875));
  EXPECT_THAT(as(onnx::TensorProto::INT8).integers, ElementsAre(0, -1));
  EXPECT_THAT(as(onnx::TensorProto::INT64).integers, ElementsAre(-5, INT64_MAX));
  EXPECT_THAT(as(onnx::TensorProto::UINT32).integers, ElementsAre(7, UINT32_MAX));
  EXPECT_THROW(as(onnx::TensorProto::DOUBLE), InputError);  // its field is empty
  EXPECT_THROW(as(onnx::TensorProto::STRING), InputError);
}

}  // namespace
}  // namespace aicsim::host
