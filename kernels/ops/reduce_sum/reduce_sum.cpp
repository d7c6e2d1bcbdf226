#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/ops/elementwise.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

// From 0 up, and all of them if the call names none.
dsl::Axes summed_axes(const OpCall& call) {
  const Shape& shape = call.input("x").shape;
  const int64_t rank = std::ssize(shape);
  dsl::Axes axes;
  for (const int64_t axis : call.attr<dsl::Axes>("axes")) {
    if (axis < -rank || axis >= rank) {
      throw KeyError("attrs.axes",
                     fmt::format("x's shape {} has no axis {}", to_string(shape), axis));
    }
    axes.push_back((axis + rank) % rank);
    if (std::count(axes.begin(), axes.end(), axes.back()) > 1) {
      throw KeyError("attrs.axes", fmt::format("axis {} is named twice", axes.back()));
    }
  }
  if (axes.empty()) {
    axes.resize(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  return axes;
}

Shape summed_shape(const OpCall& call, bool keep_dims) {
  Shape shape = call.input("x").shape;
  for (const int64_t axis : summed_axes(call)) shape[static_cast<size_t>(axis)] = keep_dims ? 1 : 0;
  std::erase(shape, 0);
  return shape;
}

std::vector<WideTensor> sum_reference(const OpCall& call, const WideTensors& inputs) {
  const TensorDesc& x = call.input("x");
  const Shape kept = summed_shape(call, true);
  const auto count = static_cast<size_t>(element_count(kept));
  WideTensor y;
  y.reals.resize(is_float(x.dtype) ? count : 0);
  y.integers.resize(is_float(x.dtype) ? 0 : count);
  BroadcastCursor into(kept, x.shape);
  for (const double value : inputs.at("x").reals) {
    y.reals[*into] += value;
    into.advance();
  }
  for (const int64_t value : inputs.at("x").integers) {
    int64_t& total = y.integers[*into];
    total = wrap_integer(x.dtype, static_cast<uint64_t>(total) + static_cast<uint64_t>(value));
    into.advance();
  }
  return only(std::move(y));
}

Outputs sum_compute(const OpCall& call) {
  return {{"y", sum(input_of(call, "x"), summed_axes(call), call.attr<bool>("keep_dims"))}};
}

}  // namespace

Operator make_reduce_sum() {
  return {
      .name = "ReduceSum",
      .aliases = {"ReduceSumD"},
      .description = "Sums x over some of its axes, accumulating in at least 32 bits",
      .inputs = {{"x", arithmetic_dtypes(), "Any shape"}},
      .outputs = {{"y", "Of x's type"}},
      .attrs = {{"axes", AttrType::Ints, dsl::Axes{},
                 "Negative ones count from the end; none means all"},
                {"keep_dims", AttrType::Bool, false, "Whether the summed axes stay, as 1"}},
      .infer =
          [](const OpCall& call) {
            return std::vector<TensorDesc>{
                {call.input("x").dtype, summed_shape(call, call.attr<bool>("keep_dims"))}};
          },
      .reference = sum_reference,
      // An addition takes in two elements a lane.
      .least_vector_bytes =
          [](const OpCall& call) {
            const TensorDesc& x = call.input("x");
            return (x.bytes() - TensorDesc{x.dtype, summed_shape(call, true)}.bytes()) / 2;
          },
      .algorithms = {dsl_algorithm("ReduceSum", sum_compute)},
  };
}

}  // namespace aicsim::kernels::ops
