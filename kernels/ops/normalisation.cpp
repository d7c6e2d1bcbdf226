#include "kernels/ops/normalisation.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/dsl/estimate.h"

namespace aicsim::kernels::ops {

using dsl::Tensor;

namespace {

// Within 4 standard deviations of the mean, which costs the variance 4 bits at worst.
Tensor pivot_for(const Tensor& x, const dsl::Axes& axes) {
  const Tensor estimate = estimate_mean(x, axes, 16);
  // An infinite pivot would make the mean NaN, where it should be infinite too.
  return vcmpsel(vabs(estimate), std::numeric_limits<double>::infinity(), "lt", estimate, 0.0);
}

}  // namespace

Moments moments_of(const Tensor& x, const dsl::Axes& axes) {
  // float32 has 13 bits to spare for adding 16-bit floats of about one size.
  constexpr int64_t kMostExactTerms = 4096;
  // From here on, a pass over x costs more than the few steps that a pivot takes.
  constexpr int64_t kFewestSampledTerms = 16384;
  const Tensor wide = cast_to(x, DType::Float32);
  const Tensor mean = reduce_mean(wide, axes, true);
  const int64_t terms = element_count(x.shape()) / element_count(mean.shape());
  const bool samples = terms >= kFewestSampledTerms;
  const Tensor pivot = samples ? pivot_for(wide, axes) : mean;
  const Tensor centred = vsub(wide, pivot);
  const Tensor mean_square = reduce_mean(vmul(centred, centred), axes, true);
  if (bytes_of(x.dtype()) == 2 && terms <= kMostExactTerms) {
    return {mean, pivot, centred, {}, mean_square};
  }
  const Tensor residue = reduce_mean(centred, axes, true);
  const Tensor variance = vmaxs(vsub(mean_square, vmul(residue, residue)), 0);
  return {samples ? vadd(pivot, residue) : mean, pivot, centred, residue, variance};
}

int64_t trailing_axes_of(const OpCall& call, const std::string& parameter) {
  const TensorDesc& x = call.input("x");
  if (call.input(parameter).dtype != DType::Float32) require_type_of(call, parameter, "x");
  Shape shape = call.input(parameter).shape;
  const auto is_trailing = [&] {
    return shape.size() <= x.shape.size() &&
           std::equal(shape.rbegin(), shape.rend(), x.shape.rbegin());
  };
  while (!is_trailing() && shape.size() > 1 && shape.front() == 1) shape.erase(shape.begin());
  if (is_trailing() && !shape.empty()) return std::ssize(shape);
  throw KeyError(
      fmt::format("inputs.{}.shape", parameter),
      fmt::format("{} has the shape {}, but must have that of one or more last axes of x, {}",
                  parameter, to_string(call.input(parameter).shape), to_string(x.shape)));
}

dsl::Axes axes_from(const OpCall& call, int64_t first) {
  dsl::Axes axes(call.input("x").shape.size() - static_cast<size_t>(first));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Tensor trailing_parameter(const OpCall& call, const std::string& parameter,
                          const dsl::Where& where) {
  const Shape& whole = call.input("x").shape;
  const Shape shape(whole.end() - trailing_axes_of(call, parameter), whole.end());
  return cast_to(dsl::placeholder(shape, call.input(parameter).dtype, parameter, where),
                 DType::Float32, where);
}

}  // namespace aicsim::kernels::ops
