#include "host/testing/case_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "host/jobs/sections.h"
#include "host/tensors/convert.h"
#include "isa/element.h"
#include "isa/numerics/elementary.h"

namespace aicsim::host::test_runner {
namespace {

// msopst adds this to a scale, so that it is never 0.
constexpr double kLeastScale = 1e-4;

double steady_exp(double x) {
  return isa::fixed_exp(static_cast<float>(std::clamp(x, -200.0, 200.0)));
}
double steady_ln(double x) { return isa::fixed_ln(static_cast<float>(x)); }
double logistic(double x) { return 1 / (1 + steady_exp(-x)); }

// An endless run of one fill.
class Draws {
 public:
  Draws(Fill fill, uint64_t seed, std::string name)
      : fill_(fill), seed_(seed), name_(std::move(name)) {}

  double next() {
    if (drawn_ % piece_.size() == 0) {
      fill_tensor(fill_, seed_, fmt::format("{}/{}", name_, drawn_), DType::Float64,
                  std::as_writable_bytes(std::span(piece_)));
    }
    return piece_[drawn_++ % piece_.size()];
  }

 private:
  Fill fill_;
  uint64_t seed_;
  std::string name_;
  std::vector<double> piece_ = std::vector<double>(kPieceElements);
  size_t drawn_ = 0;
};

class Sampler {
 public:
  Sampler(const CaseTensor& tensor, uint64_t seed, std::string_view stream)
      : tensor_(tensor),
        fractions_(UniformReals{0, 1}, seed, std::string(stream)),
        normals_(Normal{}, seed, std::string(stream) + "/normal"),
        peak_(fractions_.next()) {}

  // For softmax, before the function is applied.
  double next() {
    const double scale = std::abs(tensor_.b) + kLeastScale;
    if (tensor_.desc.dtype == DType::Bool) return std::floor(2 * fractions_.next());
    switch (tensor_.distribution) {
      case Distribution::Normal:
        return tensor_.a + scale * normals_.next();
      case Distribution::Laplace: {
        const double sign = fractions_.next() < 0.5 ? -1 : 1;
        return tensor_.a + sign * scale * log_of_fraction();
      }
      case Distribution::Beta: {
        const double first = log_of_gamma(std::abs(tensor_.a) + kLeastScale);
        return logistic(first - log_of_gamma(scale));
      }
      case Distribution::Triangular: {
        const double u = fractions_.next();
        return along_range(u < peak_ ? std::sqrt(u * peak_) : 1 - std::sqrt((1 - u) * (1 - peak_)));
      }
      case Distribution::Relu:
        return std::max(along_range(fractions_.next()), 0.0);
      case Distribution::Sigmoid:
        return logistic(along_range(fractions_.next()));
      case Distribution::Tanh:
        return 2 * logistic(2 * along_range(fractions_.next())) - 1;
      default:
        return along_range(fractions_.next());
    }
  }

 private:
  double along_range(double share) const {
    return std::clamp(tensor_.a * (1 - share) + tensor_.b * share, tensor_.a, tensor_.b);
  }
  double log_of_fraction() { return steady_ln(1 - fractions_.next()); }

  // Marsaglia and Tsang's method (2000), in logarithms since a small shape gives tiny values.
  double log_of_gamma(double shape) {
    if (shape < 1) {
      const double larger = log_of_gamma(shape + 1);
      return larger + log_of_fraction() / shape;
    }
    const double d = shape - 1.0 / 3;
    for (;;) {
      const double x = normals_.next();
      const double root = 1 + x / std::sqrt(9 * d);
      const double v = root * root * root;
      if (v > 0 && log_of_fraction() < x * x / 2 + d * (1 - v + steady_ln(v)))
        return steady_ln(d * v);
    }
  }

  const CaseTensor& tensor_;
  Draws fractions_;
  Draws normals_;
  double peak_;  // of the triangle, as a share of the range
};

std::vector<double> draw_input(const CaseTensor& tensor, uint64_t seed, std::string_view stream) {
  std::vector<double> values(tensor.desc.elements());
  Sampler sampler(tensor, seed, stream);
  for (double& value : values) value = sampler.next();
  if (tensor.distribution == Distribution::Softmax && tensor.desc.dtype != DType::Bool &&
      !values.empty()) {
    const double largest = std::ranges::max(values);
    for (double& value : values) value = steady_exp(value - largest);
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    for (double& value : values) value /= sum;
  }
  return values;
}

void flatten_elements(const YamlNode& node, DType dtype, kernels::WideTensor& into) {
  if (node.is_list()) {
    for (const YamlNode& item : node.items()) flatten_elements(item, dtype, into);
  } else if (is_float(dtype)) {
    into.reals.push_back(node.as_double());
  } else if (dtype == DType::Bool) {
    into.integers.push_back(node.as_bool() ? 1 : 0);
  } else {
    into.integers.push_back(
        node.as_integer(integer_range(dtype).first, integer_range(dtype).second));
  }
}

Bytes read_value_file(const CaseTensor& tensor, const std::filesystem::path& folder) {
  const TensorDesc& desc = tensor.desc;
  const std::filesystem::path path = read_path(tensor.value, folder);
  try {
    const TensorFile file({path, desc.dtype, desc.shape});
    if (file.desc().elements() != desc.elements() ||
        (file.desc().dtype != desc.dtype &&
         !(is_float(desc.dtype) && is_float(file.desc().dtype)))) {
      throw InputError(fmt::format("{} holds {}, but the input is {}", path.string(),
                                   describe(file.desc()), describe(desc)));
    }
    Bytes bytes(desc.bytes());
    file.read_into(desc.dtype, bytes);
    return bytes;
  } catch (const InputError& error) {
    tensor.value.fail(error.cause());
  }
}

}  // namespace

Bytes make_input(const CaseTensor& tensor, const std::filesystem::path& folder, uint64_t seed,
                 std::string_view stream) {
  const DType dtype = tensor.desc.dtype;
  const YamlNode& value = tensor.value;
  if (value.is_null()) return cast_to_bytes({.reals = draw_input(tensor, seed, stream)}, dtype);
  if (value.is_scalar() && value.as_string().find('.') != std::string::npos &&
      !configs::parse_real(value.as_string())) {
    return read_value_file(tensor, folder);
  }
  kernels::WideTensor elements;
  flatten_elements(value, dtype, elements);
  const int64_t count = std::ssize(elements.reals) + std::ssize(elements.integers);
  if (count != tensor.desc.elements()) {
    value.fail(fmt::format("this has {} elements, but the shape {} has {}", count,
                           kernels::to_string(tensor.desc.shape), tensor.desc.elements()));
  }
  return cast_to_bytes(elements, dtype);
}

Bytes cast_to_bytes(const kernels::WideTensor& values, DType dtype) {
  const auto size = static_cast<size_t>(bytes_of(dtype));
  Bytes bytes((values.reals.size() + values.integers.size()) * size);
  if (is_float(dtype) && values.integers.empty()) {
    narrow(dtype, values.reals, bytes.data());
  } else if (is_float(dtype)) {
    narrow(dtype, std::vector<double>(values.integers.begin(), values.integers.end()),
           bytes.data());
  } else if (values.reals.empty()) {
    narrow(dtype, values.integers, bytes.data());
  } else {
    for (size_t i = 0; i < values.reals.size(); ++i) {
      const uint64_t bits = isa::encode_element(dtype, values.reals[i]);
      std::memcpy(&bytes[i * size], &bits, size);
    }
  }
  return bytes;
}

}  // namespace aicsim::host::test_runner
