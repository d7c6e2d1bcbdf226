// Most references can be computed a slice at a time: Softmax's rows do not affect one another, nor
// do BatchNorm's channels. The host then needs no fp64 copy of a whole tensor, works in its cache,
// and uses every processor, while the reference stays as naive as it was.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

// A label for each axis of a tensor. Axes with the same label are cut alike, but for those of
// extent 1, which broadcast. A tensor without that label goes whole to each slice.
using AxisLabels = std::vector<int>;
inline constexpr int kUncut = -1;

// Is asked about each input and output. Nothing means that this call cannot be cut.
using Labeller = std::function<std::optional<AxisLabels>(const OpCall&, const std::string& tensor,
                                                         const Shape& shape)>;

// An Operator::reference that says how it may be cut. It must be safe on several threads. Whatever
// wraps or replaces it is computed whole again.
struct Separable {
  Labeller labels;
  decltype(Operator::reference) reference;

  std::vector<WideTensor> operator()(const OpCall& call, const WideTensors& inputs) const {
    return reference(call, inputs);
  }
};

// Every axis, matched from the end as in broadcasting.
AxisLabels by_element(const OpCall& call, const std::string& tensor, const Shape& shape);

// The axes of the input x but those, in a tensor that has x's rank or has lost just those.
AxisLabels by_other_axes(const OpCall& call, const std::vector<int64_t>& axes, const Shape& shape);

// The same, for the attribute `axes`.
AxisLabels by_unreduced_axes(const OpCall& call, const std::string& tensor, const Shape& shape);

// The first axis of x and y.
AxisLabels by_batch(const OpCall& call, const std::string& tensor, const Shape& shape);

}  // namespace aicsim::kernels::ops
