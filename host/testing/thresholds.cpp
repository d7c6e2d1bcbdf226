#include "host/testing/thresholds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/tensors/convert.h"

namespace aicsim::host::test_runner {
namespace {

// No bad element may be this far off, whatever the thresholds.
constexpr double kGrossError = 0.1;

// Exact for every type. Neither difference nor error is ever NaN: an unexpected value that is not
// finite is infinitely far off.
struct ElementPair {
  long double got;
  long double expected;

  double difference() const {
    if (got == expected || (std::isnan(got) && std::isnan(expected))) return 0;
    return std::isfinite(got) && std::isfinite(expected)
               ? static_cast<double>(std::abs(got - expected))
               : HUGE_VAL;
  }

  double error(double threshold) const {
    const double off = difference();
    if (off == 0 || off < threshold || std::isinf(off)) return off;
    const double least_scale = threshold > 0 ? 0x1p-14 / threshold : 0;
    const auto scale = static_cast<double>(std::max(std::abs(got), std::abs(expected)));
    return off / (std::max(scale, least_scale) + 1e-9);
  }
};

long double element_at(const kernels::WideTensor& tensor, DType dtype, size_t index) {
  if (is_float(dtype)) return tensor.reals[index];
  if (dtype == DType::UInt64) return static_cast<uint64_t>(tensor.integers[index]);
  return tensor.integers[index];
}

}  // namespace

Thresholds read_thresholds(const configs::YamlNode& node) {
  configs::YamlNode pair = node;
  try {
    if (node.is_scalar()) {
      const std::string& text = node.as_string();
      pair = configs::parse_yaml(text.starts_with('[') ? text : "[" + text + "]", "");
    }
    if (pair.items().size() == 2) {
      const Thresholds read{pair.items()[0].as_double(), pair.items()[1].as_double()};
      if (read.error >= 0 && read.error <= 1 && read.share >= 0 && read.share <= 1) return read;
    }
  } catch (const InputError&) {
    // The one message below says it better.
  }
  node.fail("expected two numbers from 0 to 1, as in [0.01, 0.05]");
}

Judgement judge_output(const TensorView& got, const TensorView& expected, Thresholds thresholds) {
  const DType dtype = got.desc.dtype;
  const kernels::WideTensor actual = widen(got);
  const kernels::WideTensor wanted = widen(expected);
  const auto pair_at = [&](size_t i) {
    return ElementPair{element_at(actual, dtype, i), element_at(wanted, dtype, i)};
  };
  const auto mismatch_at = [&](size_t i) {
    const auto show = [&](long double value) {
      return is_float(dtype) ? fmt::format("{:.9g}", value) : fmt::format("{:.0f}", value);
    };
    return Mismatch{unravel(i, got.desc.shape), show(pair_at(i).got), show(pair_at(i).expected)};
  };

  Comparison result{.tolerance = thresholds.error, .elements = got.desc.elements()};
  double worst_error = 0;
  size_t worst = 0;
  for (size_t i = 0; i < static_cast<size_t>(result.elements); ++i) {
    const ElementPair pair = pair_at(i);
    const double error = pair.error(thresholds.error);
    if (std::isfinite(error)) {
      result.max_abs_error = std::max(result.max_abs_error, pair.difference());
      result.max_scaled_error = std::max(result.max_scaled_error, error);
    }
    if (error <= thresholds.error) continue;
    if (result.mismatches++ == 0) result.first_mismatch = mismatch_at(i);
    if (error <= worst_error) continue;
    worst_error = error;
    worst = i;
  }

  const bool are_too_many =
      static_cast<double>(result.mismatches) / static_cast<double>(result.elements) >
      thresholds.share;
  if (!are_too_many && worst_error < kGrossError) return {result};
  std::string rule = fmt::format("and one by {} or more", kGrossError);
  if (are_too_many) rule = fmt::format("and only {:g}% may be", 100 * thresholds.share);
  if (std::isinf(worst_error)) rule = "and NaN and infinity must be just where they are expected";
  const Mismatch shown = mismatch_at(worst);
  return {result, false,
          fmt::format("{} is {}, but should be {}; {} of {} elements are off by more than {}, {}",
                      kernels::to_string(shown.index), shown.got, shown.expected, result.mismatches,
                      result.elements, thresholds.error, rule)};
}

}  // namespace aicsim::host::test_runner
