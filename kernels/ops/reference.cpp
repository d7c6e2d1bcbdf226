#include "kernels/ops/reference.h"

#include <cmath>

#include "isa/element.h"

namespace aicsim::kernels::ops {

std::vector<WideTensor> only(WideTensor output) {
  std::vector<WideTensor> outputs;
  outputs.push_back(std::move(output));
  return outputs;
}

int64_t wrap_integer(DType dtype, uint64_t value) {
  return static_cast<int64_t>(isa::widen_element(dtype, value));
}

double larger_real(double a, double b) { return a > b || std::isnan(a) ? a : b; }
double smaller_real(double a, double b) { return a < b || std::isnan(a) ? a : b; }

WideTensor broadcast_to(const WideTensor& values, const Shape& part, const Shape& whole) {
  WideTensor result;
  BroadcastCursor from(part, whole);
  for (int64_t left = element_count(whole); left > 0; --left, from.advance()) {
    if (!values.reals.empty()) result.reals.push_back(values.reals[*from]);
    if (!values.integers.empty()) result.integers.push_back(values.integers[*from]);
  }
  return result;
}

double swish_real(double x, double scale) {
  const double gate = scale == 0 ? 0.5 : 1 / (1 + std::exp(-scale * x));
  return gate == 0 ? 0 : x * gate;
}

std::pair<double, double> mean_and_variance(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += value;
  mean /= count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, squares / count};
}

BroadcastCursor::BroadcastCursor(const Shape& part, const Shape& whole)
    : extents_(whole.begin(), whole.end()), strides_(whole.size()), index_(whole.size()) {
  size_t stride = 1;
  for (size_t from_end = 1; from_end <= part.size(); ++from_end) {
    const auto extent = static_cast<size_t>(part[part.size() - from_end]);
    if (extent > 1) strides_[whole.size() - from_end] = stride;
    stride *= extent;
  }
}

}  // namespace aicsim::kernels::ops
