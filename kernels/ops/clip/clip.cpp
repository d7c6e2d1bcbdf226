#include <algorithm>
#include <cmath>
#include <limits>

#include "isa/element.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

// A bound is an attribute or a tensor.
struct ClipBound {
  const char* attr;
  const char* input;
  bool is_lower;
};

constexpr ClipBound kLowerBound{"min", "clip_value_min", true};
constexpr ClipBound kUpperBound{"max", "clip_value_max", false};

TensorDesc clip_result(const OpCall& call) {
  for (const ClipBound& bound : {kLowerBound, kUpperBound}) {
    const std::string attr = bound.attr;
    if (std::isnan(call.attr<double>(attr))) throw KeyError("attrs." + attr, attr + " is NaN");
    if (!call.inputs.contains(bound.input)) continue;
    require_type_of(call, bound.input, "x");
    if (!call.defaulted_attrs.contains(attr)) {
      throw KeyError("attrs." + attr,
                     std::string("the input ") + bound.input + " gives this bound already");
    }
  }
  TensorDesc y = call.input("x");
  y.shape = broadcast_inputs(call, {"x", kLowerBound.input, kUpperBound.input});
  return y;
}

// The attribute as x's type has it. An integer's is rounded inward.
double clip_limit(const OpCall& call, const ClipBound& bound) {
  const DType dtype = call.input("x").dtype;
  double limit = call.attr<double>(bound.attr);
  if (!is_float(dtype)) limit = bound.is_lower ? std::ceil(limit) : std::floor(limit);
  return isa::decode_element(dtype, isa::encode_element(dtype, limit));
}

std::vector<WideTensor> clip_reference(const OpCall& call, const WideTensors& inputs) {
  const Shape shape = clip_result(call).shape;
  WideTensor y = broadcast_to(inputs.at("x"), call.input("x").shape, shape);
  for (const ClipBound& bound : {kLowerBound, kUpperBound}) {
    const double limit = clip_limit(call, bound);
    const auto whole = static_cast<int64_t>(isa::encode_element(DType::Int64, limit));
    const WideTensor limits =
        inputs.contains(bound.input)
            ? broadcast_to(inputs.at(bound.input), call.input(bound.input).shape, shape)
            : broadcast_to({{limit}, {whole}}, {}, shape);
    for (size_t i = 0; i < y.reals.size(); ++i) {
      y.reals[i] = (bound.is_lower ? larger_real : smaller_real)(y.reals[i], limits.reals[i]);
    }
    for (size_t i = 0; i < y.integers.size(); ++i) {
      const auto [least, most] = std::minmax(y.integers[i], limits.integers[i]);
      y.integers[i] = bound.is_lower ? most : least;
    }
  }
  return only(std::move(y));
}

Outputs clip_compute(const OpCall& call) {
  const DType dtype = call.input("x").dtype;
  // Converting once serves both bounds.
  DType wide = dtype == DType::BFloat16 ? DType::Float32 : dtype;
  if (bytes_of(dtype) == 1) wide = DType::Float16;
  const auto limit = [&](const ClipBound& bound) {
    return call.inputs.contains(bound.input) ? cast_to(input_of(call, bound.input), wide)
                                             : dsl::broadcast(clip_limit(call, bound), {}, wide);
  };
  const dsl::Tensor raised = vmax(cast_to(input_of(call, "x"), wide), limit(kLowerBound));
  return {{"y", cast_to(vmin(raised, limit(kUpperBound)), dtype)}};
}

}  // namespace

Operator make_clip() {
  // Every float type rounds it to infinity, and unlike that it can be listed as JSON.
  constexpr double kUnbounded = std::numeric_limits<double>::max();
  return {
      .name = "Clip",
      .aliases = {"ClipByValue", "ClipByValueV2"},
      .description = "y = min(max(x, lower bound), upper bound)",
      .inputs = {{"x", arithmetic_dtypes(), "Any shape"},
                 {kLowerBound.input, arithmetic_dtypes(), "Of x's type; broadcasts as in NumPy",
                  true, -0.75, 0},
                 {kUpperBound.input, arithmetic_dtypes(), "Of x's type; broadcasts as in NumPy",
                  true, 0, 0.75}},
      .outputs = {{"y", "Of x's type and the broadcast shape"}},
      .attrs = {{"min", AttrType::Float, -kUnbounded, "The lower bound, in place of the input"},
                {"max", AttrType::Float, kUnbounded, "The upper bound, in place of the input"}},
      .infer = [](const OpCall& call) { return std::vector{clip_result(call)}; },
      .reference = Separable{by_element, clip_reference},
      .least_vector_bytes = [](const OpCall& call) { return clip_result(call).bytes(); },
      .algorithms = {dsl_algorithm("Clip", clip_compute)},
  };
}

}  // namespace aicsim::kernels::ops
