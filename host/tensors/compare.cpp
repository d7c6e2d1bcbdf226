#include "host/tensors/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "host/tensors/convert.h"
#include "isa/element.h"

namespace aicsim::host {
namespace {

// The least magnitude that rounds to infinity.
double overflow_threshold(DType dtype) {
  switch (dtype) {
    case DType::Float16:
      return 0x1.ffep15;
    case DType::BFloat16:
      return 0x1.ffp127;
    case DType::Float32:
      return 0x1.ffffffp127;
    default:
      return std::numeric_limits<double>::infinity();
  }
}

// Of the values below `limit` in magnitude.
double root_mean_square(std::span<const double> values, double limit, double unit = 1) {
  constexpr double kUnitAgainstOverflow = 0x1p-600;
  double squares = 0;
  int64_t count = 0;
  for (const double value : values) {
    if (!(std::abs(value) < limit)) continue;
    squares += (value * unit) * (value * unit);
    ++count;
  }
  if (std::isinf(squares)) return root_mean_square(values, limit, kUnitAgainstOverflow);
  return count == 0 ? 0 : std::sqrt(squares / static_cast<double>(count)) / unit;
}

// Calls check(position, got, expected) for each element.
template <typename Wide, typename Check>
void for_each_pair(const TensorView& got, const std::vector<Wide>& expected, Check check) {
  if (static_cast<int64_t>(expected.size()) != got.desc.elements()) {
    throw std::logic_error("a reference differs in size or kind from its output");
  }
  std::array<Wide, kPieceElements> piece{};
  for (size_t first = 0; first < expected.size(); first += piece.size()) {
    const size_t count = std::min(piece.size(), expected.size() - first);
    widen(got.desc.dtype, &got.bytes[first * bytes_of(got.desc.dtype)],
          std::span<Wide>(piece).first(count));
    for (size_t i = 0; i < count; ++i) check(first + i, piece[i], expected[first + i]);
  }
}

void compare_reals(const TensorView& tensor, const std::vector<double>& reference,
                   Comparison& result) {
  const DType dtype = tensor.desc.dtype;
  const double limit = overflow_threshold(dtype);
  const double floor =
      std::max(root_mean_square(reference, limit), std::numeric_limits<double>::min());
  for_each_pair(tensor, reference, [&](size_t position, double got, double expected) {
    if (std::abs(expected) < limit && std::isfinite(got)) {
      const double error = std::abs(got - expected);
      const double scaled = error / std::max(std::abs(expected), floor);
      result.max_abs_error = std::max(result.max_abs_error, error);
      result.max_scaled_error = std::max(result.max_scaled_error, scaled);
      if (scaled <= result.tolerance) return;
    }
    const double rounded = isa::decode_element(dtype, isa::encode_element(dtype, expected));
    if (got == rounded || (std::isnan(got) && std::isnan(expected))) return;
    if (result.mismatches++ == 0) {
      result.first_mismatch = {unravel(position, tensor.desc.shape), fmt::format("{:.9g}", got),
                               fmt::format("{:.9g}", std::isinf(rounded) ? rounded : expected)};
    }
  });
}

void compare_integers(const TensorView& tensor, const std::vector<int64_t>& reference,
                      Comparison& result) {
  const auto show = [&](int64_t value) {
    return tensor.desc.dtype == DType::UInt64 ? std::to_string(static_cast<uint64_t>(value))
                                              : std::to_string(value);
  };
  for_each_pair(tensor, reference, [&](size_t position, int64_t got, int64_t expected) {
    if (got == expected) return;
    const double error = std::abs(static_cast<double>(got) - static_cast<double>(expected));
    result.max_abs_error = std::max(result.max_abs_error, error);
    if (result.mismatches++ == 0) {
      result.first_mismatch = {unravel(position, tensor.desc.shape), show(got), show(expected)};
    }
  });
}

}  // namespace

std::string describe_mismatch(const std::string& name, const Comparison& comparison) {
  const Mismatch& first = comparison.first_mismatch.value();
  return fmt::format("{}{} is {}, but {} is expected; {} of {} elements mismatch (tolerance {:g})",
                     name, kernels::to_string(first.index), first.got, first.expected,
                     comparison.mismatches, comparison.elements, comparison.tolerance);
}

Shape unravel(size_t position, const Shape& shape) {
  Shape index(shape.size());
  auto rest = static_cast<int64_t>(position);
  for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
    index[axis] = rest % shape[axis];
  return index;
}

double default_tolerance(DType dtype) {
  switch (dtype) {
    case DType::Float16:
      return 2e-3;
    case DType::BFloat16:
      return 1.6e-2;
    case DType::Float32:
      return 1e-4;
    case DType::Float64:
      return 1e-9;
    default:
      return 0;
  }
}

Comparison compare(const TensorView& got, const kernels::WideTensor& expected,
                   std::optional<double> tolerance) {
  Comparison result{.elements = got.desc.elements()};
  if (is_float(got.desc.dtype)) {
    result.tolerance = tolerance.value_or(default_tolerance(got.desc.dtype));
    compare_reals(got, expected.reals, result);
  } else {
    compare_integers(got, expected.integers, result);
  }
  return result;
}

}  // namespace aicsim::host
