#include "host/tensors/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "host/tensors/convert.h"
#include "host/tensors/loops.h"
#include "isa/element.h"
#include "isa/support/arithmetic.h"
#include "isa/support/parallel.h"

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

constexpr size_t kComparedAtOnce = 64 * kPieceElements;

// Calls visit(position, values) for each piece of these elements.
template <typename Wide, typename Visit>
void for_each_piece(const TensorView& tensor, size_t first, size_t count, const Visit& visit) {
  std::array<Wide, kPieceElements> values;
  for (size_t at = first; at < first + count; at += values.size()) {
    const auto piece = std::span(values).first(std::min(values.size(), first + count - at));
    widen(tensor.desc.dtype, &tensor.bytes[at * bytes_of(tensor.desc.dtype)], piece);
    visit(at, std::span<const Wide>(piece));
  }
}

size_t part_count(const TensorView& tensor) {
  return ceil_div<size_t>(tensor.desc.elements(), kComparedAtOnce);
}

size_t part_size(const TensorView& tensor, size_t part) {
  return std::min<size_t>(kComparedAtOnce, tensor.desc.elements() - part * kComparedAtOnce);
}

// The least scale of an error: the root mean square of the values that the type can hold.
class ScaleFloor {
 public:
  void add(DType dtype, std::span<const double> values) {
    constexpr double kLargeSum = 0x1p900;
    const double limit = overflow_threshold(dtype);
    const Squares squares = tensor_loops().sum_squares(values, limit, 1);
    count_ += squares.count;
    if (squares.sum < kLargeSum) {
      sum_ += squares.sum;
    } else {
      large_sum_ += tensor_loops().sum_squares(values, limit, kLargeUnit).sum;
    }
  }

  void add(const ScaleFloor& other) {
    count_ += other.count_;
    sum_ += other.sum_;
    large_sum_ += other.large_sum_;
  }

  double value() const {
    const double unit = large_sum_ > 0 ? kLargeUnit : 1;
    const double mean = (large_sum_ + sum_ * unit * unit) / static_cast<double>(count_);
    return std::max(count_ == 0 ? 0 : std::sqrt(mean) / unit, std::numeric_limits<double>::min());
  }

 private:
  static constexpr double kLargeUnit = 0x1p-600;
  int64_t count_ = 0;
  double sum_ = 0;
  double large_sum_ = 0;  // in that unit, against overflow
};

double floor_of_own_values(const TensorView& tensor) {
  std::vector<ScaleFloor> parts(is_float(tensor.desc.dtype) ? part_count(tensor) : 0);
  for_each_in_parallel(parts.size(), [&](size_t part) {
    for_each_piece<double>(tensor, part * kComparedAtOnce, part_size(tensor, part),
                           [&](size_t, std::span<const double> values) {
                             parts[part].add(tensor.desc.dtype, values);
                           });
  });
  ScaleFloor all;
  for (const ScaleFloor& part : parts) all.add(part);
  return all.value();
}

// Compares some of a tensor's elements.
class PartComparer {
 public:
  PartComparer(const TensorView& tensor, double floor, std::optional<double> tolerance)
      : tensor_(&tensor), floor_(floor) {
    const DType dtype = tensor.desc.dtype;
    if (is_float(dtype)) result_.tolerance = tolerance.value_or(default_tolerance(dtype));
  }

  void add(const ExpectedRun& run) {
    if (is_float(tensor_->desc.dtype)) {
      add_pieces(run.position, run.reals);
    } else {
      add_pieces(run.position, run.integers);
    }
  }

  const ScaleFloor& floor_of_reference() const { return reference_floor_; }

  // Changes the floor, and returns whether what it has found still holds. If not, it starts afresh.
  bool change_floor(double floor) {
    constexpr double kSlightChange = 1.0001;
    const double change = std::max(floor / floor_, floor_ / floor);
    const bool holds =
        change == 1 || result_.max_abs_error == 0 ||
        (change < kSlightChange && result_.max_scaled_error * kSlightChange < result_.tolerance);
    floor_ = floor;
    if (holds) {
      result_.max_scaled_error = worst_error_ / std::max(worst_magnitude_, floor);
    } else {
      *this = {*tensor_, floor, result_.tolerance};
    }
    return holds;
  }

  void add_to(Comparison& whole) const {
    whole.tolerance = result_.tolerance;
    whole.elements += result_.elements;
    whole.mismatches += result_.mismatches;
    whole.has_non_finite = whole.has_non_finite || result_.has_non_finite;
    whole.max_abs_error = std::max(whole.max_abs_error, result_.max_abs_error);
    whole.max_scaled_error = std::max(whole.max_scaled_error, result_.max_scaled_error);
    const std::optional<Mismatch>& first = result_.first_mismatch;
    if (first && (!whole.first_mismatch || first->index < whole.first_mismatch->index))
      whole.first_mismatch = first;
  }

 private:
  template <typename Wide>
  void add_pieces(size_t first, std::span<const Wide> expected) {
    result_.elements += std::ssize(expected);
    for_each_piece<Wide>(*tensor_, first, expected.size(),
                         [&](size_t position, std::span<const Wide> got) {
                           add_piece(position, got, expected.subspan(position - first, got.size()));
                         });
  }

  void add_piece(size_t position, std::span<const double> got, std::span<const double> expected) {
    reference_floor_.add(tensor_->desc.dtype, expected);
    const double limit = overflow_threshold(tensor_->desc.dtype);
    for (size_t i = 0; i < got.size();) {
      const ErrorBounds bounds{limit, floor_, result_.max_abs_error,
                               std::min(result_.max_scaled_error, result_.tolerance)};
      i += tensor_loops().count_within(&got[i], expected.subspan(i), bounds);
      for (const size_t end = std::min(i + kLoopStep, got.size()); i < end; ++i)
        add_real(position + i, got[i], expected[i], limit);
    }
  }

  void add_real(size_t position, double got, double expected, double limit) {
    if (std::abs(expected) < limit && std::isfinite(got)) {
      const double error = std::abs(got - expected);
      const double scaled = error / std::max(std::abs(expected), floor_);
      result_.max_abs_error = std::max(result_.max_abs_error, error);
      if (scaled > result_.max_scaled_error) {
        result_.max_scaled_error = scaled;
        worst_error_ = error;
        worst_magnitude_ = std::abs(expected);
      }
      if (scaled <= result_.tolerance) return;
    }
    result_.has_non_finite = result_.has_non_finite || !std::isfinite(got);
    const DType dtype = tensor_->desc.dtype;
    const double rounded = isa::decode_element(dtype, isa::encode_element(dtype, expected));
    if (got == rounded || (std::isnan(got) && std::isnan(expected))) return;
    if (result_.mismatches++ == 0) {
      result_.first_mismatch = {unravel(position, tensor_->desc.shape), fmt::format("{:.9g}", got),
                                fmt::format("{:.9g}", std::isinf(rounded) ? rounded : expected)};
    }
  }

  void add_piece(size_t position, std::span<const int64_t> got, std::span<const int64_t> expected) {
    const auto show = [&](int64_t value) {
      return tensor_->desc.dtype == DType::UInt64 ? std::to_string(static_cast<uint64_t>(value))
                                                  : std::to_string(value);
    };
    for (size_t i = 0; i < got.size(); ++i) {
      if (got[i] == expected[i]) continue;
      const double error = std::abs(static_cast<double>(got[i]) - static_cast<double>(expected[i]));
      result_.max_abs_error = std::max(result_.max_abs_error, error);
      if (result_.mismatches++ == 0) {
        result_.first_mismatch = {unravel(position + i, tensor_->desc.shape), show(got[i]),
                                  show(expected[i])};
      }
    }
  }

  const TensorView* tensor_;
  double floor_;
  Comparison result_;
  ScaleFloor reference_floor_;
  double worst_error_ = 0;  // of the element with the largest scaled error, as is the next
  double worst_magnitude_ = 0;
};

[[noreturn]] void fail_to_fit() {
  throw std::logic_error("a reference differs in size or kind from its output");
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
  const bool is_real = is_float(got.desc.dtype);
  if ((is_real ? std::ssize(expected.reals) : std::ssize(expected.integers)) != got.desc.elements())
    fail_to_fit();
  const auto make_part = [&](size_t part, const RunVisitor& visit) {
    ExpectedRun run{.position = part * kComparedAtOnce};
    if (is_real) {
      run.reals = std::span(expected.reals).subspan(run.position, part_size(got, part));
    } else {
      run.integers = std::span(expected.integers).subspan(run.position, part_size(got, part));
    }
    visit(run);
  };
  return compare_in_parts({got}, part_count(got), make_part, tolerance).front();
}

Comparison compare_packed(const TensorView& got, const TensorView& expected,
                          std::optional<double> tolerance) {
  const bool is_real = is_float(got.desc.dtype);
  if (is_float(expected.desc.dtype) != is_real || expected.desc.elements() != got.desc.elements())
    fail_to_fit();
  const auto make_part = [&](size_t part, const RunVisitor& visit) {
    const size_t first = part * kComparedAtOnce;
    if (is_real) {
      for_each_piece<double>(expected, first, part_size(got, part), [&](size_t at, auto values) {
        visit({.position = at, .reals = values});
      });
    } else {
      for_each_piece<int64_t>(expected, first, part_size(got, part), [&](size_t at, auto values) {
        visit({.position = at, .integers = values});
      });
    }
  };
  return compare_in_parts({got}, part_count(got), make_part, tolerance).front();
}

// The floor of the scale comes from the whole reference, and so is known only at the end. The
// tensor's own values stand in until then: if they are right, their floor is all but the same.
std::vector<Comparison> compare_in_parts(
    const std::vector<TensorView>& got, size_t parts,
    const std::function<void(size_t part, const RunVisitor&)>& make_part,
    std::optional<double> tolerance) {
  std::vector<PartComparer> fresh;
  fresh.reserve(got.size());
  for (const TensorView& tensor : got)
    fresh.emplace_back(tensor, floor_of_own_values(tensor), tolerance);
  std::vector<std::vector<PartComparer>> comparers(parts, fresh);
  for_each_in_parallel(parts, [&](size_t part) {
    make_part(part, [&](const ExpectedRun& run) { comparers[part][run.tensor].add(run); });
  });

  std::vector<ScaleFloor> floors(got.size());
  for (const std::vector<PartComparer>& part : comparers) {
    for (size_t i = 0; i < got.size(); ++i) floors[i].add(part[i].floor_of_reference());
  }
  std::vector<std::pair<size_t, std::vector<bool>>> doubts;  // parts, and which of their tensors
  for (size_t part = 0; part < parts; ++part) {
    std::vector<bool> is_doubted(got.size());
    for (size_t i = 0; i < got.size(); ++i)
      is_doubted[i] = !comparers[part][i].change_floor(floors[i].value());
    if (std::count(is_doubted.begin(), is_doubted.end(), true) > 0)
      doubts.emplace_back(part, is_doubted);
  }
  for_each_in_parallel(doubts.size(), [&](size_t i) {
    make_part(doubts[i].first, [&](const ExpectedRun& run) {
      if (doubts[i].second[run.tensor]) comparers[doubts[i].first][run.tensor].add(run);
    });
  });

  std::vector<Comparison> results(got.size());
  for (size_t i = 0; i < got.size(); ++i) {
    for (const std::vector<PartComparer>& part : comparers) part[i].add_to(results[i]);
    if (results[i].elements != got[i].desc.elements()) fail_to_fit();
  }
  return results;
}

}  // namespace aicsim::host
