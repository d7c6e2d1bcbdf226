#include <cmath>

#include "kernels/dsl/nodes.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

constexpr double kLevels = 127;
// A row that is smaller still counts as this large, so that its gain is finite in float32.
constexpr double kLeastPeak = 0x1p-100;

dsl::Axes last_axis_of_x(const OpCall& call) { return {std::ssize(call.input("x").shape) - 1}; }

std::vector<TensorDesc> dynamic_quant_infer(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  if (x.shape.empty()) throw KeyError("inputs.x.shape", "x needs an axis to quantise along");
  return {{DType::Int8, x.shape, x.format},
          {DType::Float32, reduced_shape(x.shape, last_axis_of_x(call), false)}};
}

std::vector<WideTensor> dynamic_quant_reference(const OpCall& call, const WideTensors& inputs) {
  const std::vector<double>& x = inputs.at("x").reals;
  const auto row = static_cast<size_t>(call.input("x").shape.back());
  std::vector<WideTensor> outputs(2);
  for (size_t first = 0; first < x.size(); first += row) {
    double peak = 0;
    for (size_t i = first; i < first + row; ++i) peak = larger_real(peak, std::abs(x[i]));
    for (size_t i = first; i < first + row; ++i) {
      const double level = x[i] * kLevels / larger_real(peak, kLeastPeak);
      outputs[0].integers.push_back(std::isnan(level) ? 0 : std::lround(level));
    }
    outputs[1].reals.push_back(peak / kLevels);
  }
  return outputs;
}

AxisLabels by_quantised_row(const OpCall& call, const std::string& /*tensor*/, const Shape& shape) {
  return by_other_axes(call, last_axis_of_x(call), shape);
}

Outputs dynamic_quant_compute(const OpCall& call) {
  // A quotient of 16-bit floats is a tie or at least 2^-19 of itself from one, and multiplying by
  // the gain is good to 2^-22. So this much more takes ties away from zero, and moves nothing else.
  constexpr double kPastTies = 1 + 0x1p-21;
  const dsl::Tensor x = cast_to(input_of(call, "x"), DType::Float32);
  const dsl::Tensor peak = reduce_max(vabs(x), last_axis_of_x(call), true);
  const dsl::Tensor gain =
      vdiv(dsl::broadcast(kLevels * kPastTies, {}, DType::Float32), vmaxs(peak, kLeastPeak));
  // Rounding to odd keeps a value on its side of every tie.
  const dsl::Tensor level =
      dsl::map_node(ir::Op::Convert, {vmul(x, gain)}, DType::Float16, dsl::here(), "o");
  return {{"y", dsl::map_node(ir::Op::Convert, {level}, DType::Int8, dsl::here(), "a")},
          {"scale", vmuls(peak, 1 / kLevels)}};
}

}  // namespace

Operator make_dynamic_quant() {
  return {
      .name = "DynamicQuant",
      .description = "y = round(x / scale), with scale = max(|x|) / 127 along x's last axis",
      .inputs = {{"x", {DType::Float16, DType::BFloat16}, "Computed in float32"}},
      .outputs = {{"y", "int8, of x's shape. Ties round away from zero"},
                  {"scale", "float32, of x's shape without its last axis"}},
      .formats = unblocked_formats(),
      .infer = dynamic_quant_infer,
      .reference = Separable{by_quantised_row, dynamic_quant_reference},
      // The maxima, and the results.
      .least_vector_bytes = [](const OpCall& call) { return 2 * call.input("x").bytes(); },
      .algorithms = {dsl_algorithm("DynamicQuant", dynamic_quant_compute)},
  };
}

}  // namespace aicsim::kernels::ops
