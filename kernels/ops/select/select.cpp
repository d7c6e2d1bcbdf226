#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

TensorDesc select_result(const OpCall& call) {
  require_type_of(call, "x2", "x1");
  return {call.input("x1").dtype, broadcast_inputs(call, {"condition", "x1", "x2"}),
          call.input("x1").format};
}

std::vector<WideTensor> select_reference(const OpCall& call, const WideTensors& inputs) {
  const Shape shape = select_result(call).shape;
  const auto whole = [&](const char* name) {
    return broadcast_to(inputs.at(name), call.input(name).shape, shape);
  };
  const std::vector<int64_t> condition = whole("condition").integers;
  const WideTensor x1 = whole("x1");
  WideTensor y = whole("x2");
  for (size_t i = 0; i < y.reals.size(); ++i) {
    if (condition[i] != 0) y.reals[i] = x1.reals[i];
  }
  for (size_t i = 0; i < y.integers.size(); ++i) {
    if (condition[i] != 0) y.integers[i] = x1.integers[i];
  }
  return only(std::move(y));
}

Outputs select_compute(const OpCall& call) {
  return {{"y", vsel(input_of(call, "condition"), input_of(call, "x1"), input_of(call, "x2"))}};
}

}  // namespace

Operator make_select() {
  return {
      .name = "Select",
      .aliases = {"SelectV2"},
      .description = "y = x1 where condition holds, and x2 elsewhere",
      .inputs = {{"condition", {DType::Bool}, "The three broadcast as in NumPy"},
                 {"x1", storable_dtypes(), "Any shape"},
                 {"x2", storable_dtypes(), "Of x1's type"}},
      .outputs = {{"y", "Of x1's type and the broadcast shape"}},
      .infer = [](const OpCall& call) { return std::vector{select_result(call)}; },
      .reference = Separable{by_element, select_reference},
      .least_vector_bytes = [](const OpCall& call) { return select_result(call).bytes(); },
      .algorithms = {dsl_algorithm("Select", select_compute)},
  };
}

}  // namespace aicsim::kernels::ops
