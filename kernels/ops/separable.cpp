#include "kernels/ops/separable.h"

#include <numeric>

#include "kernels/ops/prototype.h"

namespace aicsim::kernels::ops {

AxisLabels by_element(const OpCall& /*call*/, const std::string& /*tensor*/, const Shape& shape) {
  AxisLabels labels(shape.size());
  std::iota(labels.begin(), labels.end(), static_cast<int>(kMaxRank - shape.size()));
  return labels;
}

AxisLabels by_other_axes(const OpCall& call, const std::vector<int64_t>& axes, const Shape& shape) {
  AxisLabels labels(call.input("x").shape.size());
  std::iota(labels.begin(), labels.end(), 0);
  for (const int64_t axis : axes) labels[static_cast<size_t>(axis)] = kUncut;
  if (shape.size() < labels.size()) std::erase(labels, kUncut);
  return labels;
}

AxisLabels by_unreduced_axes(const OpCall& call, const std::string& /*tensor*/,
                             const Shape& shape) {
  return by_other_axes(call, axes_of_x(call), shape);
}

AxisLabels by_batch(const OpCall& /*call*/, const std::string& tensor, const Shape& shape) {
  AxisLabels labels(shape.size(), kUncut);
  if (tensor == "x" || tensor == "y") labels.front() = 0;
  return labels;
}

}  // namespace aicsim::kernels::ops
