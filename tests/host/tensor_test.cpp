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
#include "host/tensors/loops.h"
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

// The fills' definition, a number at a time.
class PlainStream {
 public:
  explicit PlainStream(uint64_t state) : state_(state) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }

  double uniform(double low, double high) {
    const double share = static_cast<double>(next() >> 11) * 0x1p-53;
    return low * (1 - share) + high * share;
  }

  std::vector<double> normals(size_t count, double mean, double deviation) {
    std::vector<double> values;
    while (values.size() < count) {
      const double x = uniform(-1, 1);
      const double y = uniform(-1, 1);
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double scale = deviation * std::sqrt(-2 * log(square) / square);
      values.insert(values.end(), {mean + x * scale, mean + y * scale});
    }
    values.resize(count);
    return values;
  }

 private:
  static double log(double value) {
    int exponent = 0;
    double m = std::frexp(value, &exponent);
    if (m < std::numbers::sqrt2 / 2) {
      m *= 2;
      --exponent;
    }
    const double t = (m - 1) / (m + 1);
    const double u = t * t;
    return exponent * std::numbers::ln2 +
           2 * t * (1 + u * (1. / 3 + u * (1. / 5 + u * (1. / 7 + u * (1. / 9 + u / 11)))));
  }

  uint64_t state_;
};

TEST(Fill, GivesItsDefinitionsBitsOnSeveralThreads) {
  const PlainStream start(PlainStream(7).next());  // of the empty name
  for (const int count : {1, 7, 2049, 270'001}) {
    EXPECT_EQ(filled(Normal{3, 2}, DType::Float64, count, 7, "").reals,
              PlainStream(start).normals(count, 3, 2));
    std::vector<double> reals(count);
    std::ranges::generate(
        reals, [stream = start]() mutable { return static_cast<float>(stream.uniform(-3, 5)); });
    EXPECT_EQ(filled(UniformReals{-3, 5}, DType::Float32, count, 7, "").reals, reals);
    std::vector<int64_t> bytes(count);
    std::ranges::generate(bytes, [stream = start]() mutable { return stream.next() >> 56; });
    EXPECT_EQ(filled(UniformIntegers{0, 255}, DType::UInt8, count, 7, "").integers, bytes);
  }
}

TEST(TensorLoops, GiveTheSameBitsAtEveryWidth) {
  constexpr size_t kPoints = 1000;
  for (const TensorLoops& loops : supported_loops()) {
    std::vector<double> x(kPoints);
    std::vector<double> y(kPoints);
    std::vector<double> values(2 * kPoints);
    const size_t kept = loops.draw_in_circle(5, kPoints, x.data(), y.data());
    loops.make_normal(x.data(), y.data(), kept, 1, 3, values.data());
    values.resize(2 * kept);
    EXPECT_EQ(values, PlainStream(5).normals(2 * kept, 1, 3));

    values[40] = kNan;
    const Squares squares = loops.sum_squares(values, 5, 1);
    EXPECT_EQ(squares.sum, tensor_loops().sum_squares(values, 5, 1).sum);
    EXPECT_EQ(squares.count,
              std::ranges::count_if(values, [](double v) { return std::abs(v) < 5; }));
    EXPECT_EQ(loops.count_within(values.data(), values, {100, 1, 0, 0}), 40);

    const std::vector<double> huge(9, 1e300);
    std::vector<std::byte> floats(huge.size() * sizeof(float));
    loops.narrow_to_floats(huge, floats.data());
    values.resize(huge.size());
    loops.widen_floats(floats.data(), values);
    EXPECT_THAT(values, ::testing::Each(kInfinity));
  }
}

TEST(Compare, TakesTheScaleFromTheWholeReferenceAndNotFromTheOutput) {
  std::vector<double> expected(400'000);
  std::fill(expected.begin() + 300'000, expected.end(), 200);  // the rms is 100
  std::vector<double> got = expected;
  got[5] = 0.0078125;
  got[200'000] = 0.015625;
  got[399'999] = 1e9;  // would excuse the others
  const Comparison result = compare_values(DType::Float32, got, expected);
  EXPECT_EQ(result.mismatches, 2);
  EXPECT_THAT(result.first_mismatch->index, ElementsAre(200'000));
  got[200'000] = 0;
  got[399'999] = 200;
  EXPECT_EQ(compare_values(DType::Float32, got, expected).max_scaled_error, 0.0078125 / 100);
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
