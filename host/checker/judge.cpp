#include "host/checker/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/tensors/compare.h"
#include "host/tensors/convert.h"
#include "isa/element.h"

namespace aicsim::host {
namespace {

constexpr double kBiasShareOfTolerance = 0.1;

struct Bias {
  double upward = 0;
  double outward = 0;  // away from zero; truncation shows only here
  double chance = 0;   // about what unbiased errors of this size add up to
};

// Errors are from the reference as rounded, since equal elements all round the same way.
Bias measure_bias(DType dtype, const std::vector<double>& got, std::vector<double> expected) {
  double squares = 0;
  double count = 0;
  for (double& value : expected) {
    value = isa::decode_element(dtype, isa::encode_element(dtype, value));
    if (!std::isfinite(value)) continue;
    squares += value * value;
    ++count;
  }
  if (squares == 0) return {};
  const double rms = std::sqrt(squares / count);
  Bias bias;
  for (size_t i = 0; i < got.size(); ++i) {
    if (!std::isfinite(expected[i])) continue;
    const double error = (got[i] - expected[i]) / std::max(std::abs(expected[i]), rms);
    bias.upward += error / count;
    bias.outward += (expected[i] < 0 ? -error : error) / count;
    bias.chance = std::max(bias.chance, 3 * std::abs(error) / std::sqrt(count));
  }
  return bias;
}

}  // namespace

std::string judge(const std::string& name, const TensorView& got,
                  const kernels::WideTensor& expected, const Limits& limits) {
  const Comparison comparison = compare(got, expected, limits.tolerance);
  if (const auto& first = comparison.first_mismatch) {
    return fmt::format("{}{} is {}, but should be {}; {} of {} elements are off by more than {}",
                       name, kernels::to_string(first->index), first->got, first->expected,
                       comparison.mismatches, comparison.elements, comparison.tolerance);
  }
  if (!is_float(got.desc.dtype)) return "";

  const std::vector<double> values = widen(got).reals;
  const auto nan = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
  if (nan != values.end() && !limits.allows_nan) {
    const Shape index = unravel(static_cast<size_t>(nan - values.begin()), got.desc.shape);
    return fmt::format("{}{} is NaN, as in the reference; change the inputs, or call allow_nan()",
                       name, kernels::to_string(index));
  }
  const double limit = limits.bias.value_or(kBiasShareOfTolerance * comparison.tolerance);
  const Bias bias = measure_bias(got.desc.dtype, values, expected.reals);
  if (std::max(std::abs(bias.upward), std::abs(bias.outward)) <= limit + bias.chance) return "";
  return fmt::format(
      "{} is biased: its mean error is {:.3g} upward and {:.3g} away from zero; the limit is "
      "{:.3g}",
      name, bias.upward, bias.outward, limit);
}

}  // namespace aicsim::host
