#include <cmath>

#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

int64_t searched_axis(const OpCall& call) {
  return axis_of_x(call, "dimension", call.attr<int64_t>("dimension"));
}

std::vector<TensorDesc> arg_max_infer(const OpCall& call) {
  const DType dtype = call.attr<DType>("dtype");
  if (dtype != DType::Int32 && dtype != DType::Int64) {
    throw KeyError("attrs.dtype", "an index is int32 or int64, not " + std::string(name_of(dtype)));
  }
  return {{dtype, reduced_shape(call.input("x").shape, {searched_axis(call)},
                                call.attr<bool>("keep_dims"))}};
}

std::vector<WideTensor> arg_max_reference(const OpCall& call, const WideTensors& inputs) {
  const Shape& shape = call.input("x").shape;
  const WideTensor& x = inputs.at("x");
  const auto beats = [&](int64_t i, int64_t j) {
    if (x.reals.empty()) return x.integers[i] > x.integers[j];
    return x.reals[i] > x.reals[j] || (std::isnan(x.reals[i]) && !std::isnan(x.reals[j]));
  };
  const auto axis = shape.begin() + searched_axis(call);
  const int64_t stride = element_count({axis + 1, shape.end()});
  WideTensor y;
  for (int64_t line = 0; line < element_count(shape) / *axis; ++line) {
    const int64_t first = line / stride * stride * *axis + line % stride;
    int64_t best = 0;
    for (int64_t i = 1; i < *axis; ++i) {
      if (beats(first + i * stride, first + best * stride)) best = i;
    }
    y.integers.push_back(best);
  }
  return only(std::move(y));
}

Outputs arg_max_compute(const OpCall& call) {
  const dsl::Tensor index =
      arg_max(input_of(call, "x"), searched_axis(call), call.attr<bool>("keep_dims"));
  return {{"y", cast_to(index, call.attr<DType>("dtype"))}};
}

}  // namespace

Operator make_arg_max() {
  return {
      .name = "ArgMax",
      .aliases = {"ArgMaxD", "ArgMaxV2"},
      .description = "The first index of the largest element along an axis. NaN counts as largest",
      .inputs = {{"x", arithmetic_dtypes(), "At least one axis"}},
      .outputs = {{"y", "The indices"}},
      .attrs = {{"dimension", AttrType::Int, int64_t{0},
                 "The axis; a negative one counts from the end"},
                {"keep_dims", AttrType::Bool, false, "Whether that axis stays, as 1"},
                {"dtype", AttrType::Type, DType::Int32, "Of y: int32 or int64"}},
      .formats = unblocked_formats(),
      .infer = arg_max_infer,
      .reference = arg_max_reference,
      .least_vector_bytes =
          [](const OpCall& call) {
            const TensorDesc& x = call.input("x");
            return (x.bytes() - x.bytes() / x.shape[static_cast<size_t>(searched_axis(call))]) / 2;
          },
      .algorithms = {dsl_algorithm("ArgMax", arg_max_compute)},
  };
}

}  // namespace aicsim::kernels::ops
