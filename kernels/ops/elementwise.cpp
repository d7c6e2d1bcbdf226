#include "kernels/ops/elementwise.h"

#include <fmt/format.h>

#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

TensorDesc binary_result(const OpCall& call) {
  const TensorDesc& a = call.input("x1");
  const TensorDesc& b = call.input("x2");
  if (a.dtype != b.dtype) {
    throw KeyError("inputs.x2.dtype", fmt::format("x2 is {}, but x1 is {}; they must have one type",
                                                  name_of(b.dtype), name_of(a.dtype)));
  }
  const auto shape = broadcast_shapes(a.shape, b.shape);
  if (!shape) {
    throw KeyError("inputs.x2.shape", fmt::format("x2's shape {} does not broadcast with x1's {}",
                                                  to_string(b.shape), to_string(a.shape)));
  }
  return {a.dtype, *shape, a.format};
}

WideTensor binary_reference(const Binary& binary, const OpCall& call, const WideTensors& inputs) {
  const TensorDesc result = binary_result(call);
  const WideTensor& a = inputs.at("x1");
  const WideTensor& b = inputs.at("x2");
  BroadcastCursor i(call.input("x1").shape, result.shape);
  BroadcastCursor j(call.input("x2").shape, result.shape);
  WideTensor y;
  for (int64_t left = result.elements(); left > 0; --left, i.advance(), j.advance()) {
    if (is_float(result.dtype)) {
      y.reals.push_back(binary.real(a.reals[*i], b.reals[*j]));
    } else {
      y.integers.push_back(
          wrap_integer(result.dtype, binary.integer(static_cast<uint64_t>(a.integers[*i]),
                                                    static_cast<uint64_t>(b.integers[*j]))));
    }
  }
  return y;
}

}  // namespace

std::vector<DType> arithmetic_dtypes() {
  return {DType::Float16, DType::BFloat16, DType::Float32, DType::Int8,
          DType::UInt8,   DType::Int16,    DType::Int32,   DType::Int64};
}

Operator unary_operator(const Unary& unary, const dsl::Where& where) {
  return {
      .name = unary.name,
      .description = unary.description,
      .inputs = {{"x", unary.dtypes, "Any shape"}},
      .outputs = {{"y", "As x"}},
      .infer = [](const OpCall& call) { return std::vector{call.input("x")}; },
      .reference =
          [=](const OpCall&, const WideTensors& inputs) {
            std::vector<WideTensor> y(1, inputs.at("x"));
            for (double& value : y[0].reals) value = unary.real(value);
            for (int64_t& value : y[0].integers) value = unary.integer(value);
            return y;
          },
      .least_vector_bytes = [](const OpCall& call) { return call.input("x").bytes(); },
      .algorithms = {dsl_algorithm(
          unary.name,
          [=](const OpCall& call) {
            return Outputs{{"y", unary.compute(input_of(call, "x", where))}};
          })},
  };
}

Operator binary_operator(const Binary& binary, const dsl::Where& where) {
  return {
      .name = binary.name,
      .aliases = binary.aliases,
      .description = binary.description,
      .inputs = {{"x1", binary.dtypes, "Any shape"},
                 {"x2", binary.dtypes, "Of x1's type; the two broadcast as in NumPy"}},
      .outputs = {{"y", "Of the broadcast shape"}},
      .infer = [](const OpCall& call) { return std::vector{binary_result(call)}; },
      .reference =
          [=](const OpCall& call, const WideTensors& inputs) {
            return only(binary_reference(binary, call, inputs));
          },
      .least_vector_bytes = [](const OpCall& call) { return binary_result(call).bytes(); },
      .algorithms = {dsl_algorithm(binary.name,
                                   [=](const OpCall& call) {
                                     return Outputs{
                                         {"y", binary.compute(input_of(call, "x1", where),
                                                              input_of(call, "x2", where))}};
                                   })},
  };
}

}  // namespace aicsim::kernels::ops
