#include <fmt/format.h>

#include "kernels/dsl/functions.h"
#include "kernels/dsl/halves.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

int64_t halved_axis(const OpCall& call) {
  return axis_of_x(call, "dim", call.attr<int64_t>("dim"));
}

// The elements that lie together in one half.
int64_t half_run_of(const OpCall& call) {
  const Shape& shape = call.input("x").shape;
  return element_count({shape.begin() + halved_axis(call), shape.end()}) / 2;
}

std::vector<TensorDesc> swi_glu_infer(const OpCall& call) {
  TensorDesc y = call.input("x");
  int64_t& extent = y.shape[static_cast<size_t>(halved_axis(call))];
  if (extent % 2 != 0) {
    throw KeyError("inputs.x.shape", fmt::format("axis {} of {} must be even, to be cut in halves",
                                                 halved_axis(call), to_string(y.shape)));
  }
  extent /= 2;
  return {y};
}

std::vector<WideTensor> swi_glu_reference(const OpCall& call, const WideTensors& inputs) {
  const std::vector<double>& x = inputs.at("x").reals;
  const auto run = static_cast<size_t>(half_run_of(call));
  WideTensor y;
  for (size_t first = 0; first < x.size(); first += 2 * run) {
    for (size_t i = first; i < first + run; ++i) y.reals.push_back(swish_real(x[i]) * x[i + run]);
  }
  return only(std::move(y));
}

AxisLabels by_whole_axes(const OpCall& call, const std::string& /*tensor*/, const Shape& shape) {
  return by_other_axes(call, {halved_axis(call)}, shape);
}

Outputs swi_glu_compute(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  const int64_t run = half_run_of(call);
  const auto [gate, value] = dsl::halves_of(x.elements() / (2 * run), run, x.dtype, "x");
  const dsl::Tensor y = vmul(vswish(cast_to(gate, DType::Float32)), cast_to(value, DType::Float32));
  return {{"y", cast_to(y, x.dtype)}};
}

}  // namespace

Operator make_swi_glu() {
  return {
      .name = "SwiGlu",
      .description = "y = a * sigmoid(a) * b, for the first and second halves of x along an axis",
      .inputs = {{"x", float_dtypes(), "Computed in float32"}},
      .outputs = {{"y", "As x, but half as long along that axis"}},
      .attrs = {{"dim", AttrType::Int, int64_t{-1},
                 "The axis; a negative one counts from the end"}},
      .formats = unblocked_formats(),
      .infer = swi_glu_infer,
      .reference = Separable{by_whole_axes, swi_glu_reference},
      // The exponentials, and the results.
      .least_vector_bytes = [](const OpCall& call) { return call.input("x").bytes(); },
      .algorithms = {dsl_algorithm("SwiGlu", swi_glu_compute)},
  };
}

}  // namespace aicsim::kernels::ops
