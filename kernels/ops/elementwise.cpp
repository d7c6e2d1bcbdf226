#include "kernels/ops/elementwise.h"

#include <fmt/format.h>

#include <cmath>

#include "kernels/ops/reference.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace {

using UnaryCompute = std::function<dsl::Tensor(const dsl::Tensor&, const OpCall&)>;
using BinaryCompute = std::function<dsl::Tensor(const dsl::Tensor&, const dsl::Tensor&)>;

Operator unary_prototype(const std::string& name, const std::string& description,
                         const std::vector<DType>& dtypes, Range fill, const UnaryCompute& compute,
                         const dsl::Where& where) {
  const auto outputs = [=](const OpCall& call) {
    return Outputs{{"y", compute(input_of(call, "x", where), call)}};
  };
  return {.name = name,
          .description = description,
          .inputs = {{"x", dtypes, "Any shape", false, fill.low, fill.high}},
          .outputs = {{"y", "As x"}},
          .infer = [](const OpCall& call) { return std::vector{call.input("x")}; },
          .least_vector_bytes = [](const OpCall& call) { return call.input("x").bytes(); },
          .algorithms = {dsl_algorithm(name, outputs)}};
}

TensorDesc binary_result(const OpCall& call) {
  require_type_of(call, "x2", "x1");
  return {call.input("x1").dtype, broadcast_inputs(call, {"x1", "x2"}), call.input("x1").format};
}

Operator binary_prototype(const Binary& binary, const BinaryCompute& compute,
                          const dsl::Where& where) {
  const auto outputs = [=](const OpCall& call) {
    return Outputs{{"y", compute(input_of(call, "x1", where), input_of(call, "x2", where))}};
  };
  return {
      .name = binary.name,
      .aliases = binary.aliases,
      .description = binary.description,
      .inputs = {{"x1", binary.dtypes, "Any shape", false, binary.x1_fill.low, binary.x1_fill.high},
                 {"x2", binary.dtypes, "Of x1's type; the two broadcast as in NumPy", false,
                  binary.x2_fill.low, binary.x2_fill.high}},
      .outputs = {{"y", "Of the broadcast shape"}},
      .infer = [](const OpCall& call) { return std::vector{binary_result(call)}; },
      .least_vector_bytes = [](const OpCall& call) { return binary_result(call).bytes(); },
      .algorithms = {dsl_algorithm(binary.name, outputs)}};
}

// Calls `reals` or `integers` with each pair of elements, in the order of y's.
void for_each_pair(const OpCall& call, const WideTensors& inputs, const auto& reals,
                   const auto& integers) {
  const TensorDesc result = binary_result(call);
  const WideTensor& a = inputs.at("x1");
  const WideTensor& b = inputs.at("x2");
  BroadcastCursor i(call.input("x1").shape, result.shape);
  BroadcastCursor j(call.input("x2").shape, result.shape);
  for (int64_t left = result.elements(); left > 0; --left, i.advance(), j.advance()) {
    if (is_float(result.dtype)) {
      reals(a.reals[*i], b.reals[*j]);
    } else {
      integers(a.integers[*i], b.integers[*j]);
    }
  }
}

}  // namespace

Operator unary_operator(const Unary& unary, const dsl::Where& where) {
  Operator op = unary_prototype(
      unary.name, unary.description, unary.dtypes, unary.fill,
      [compute = unary.compute](const dsl::Tensor& x, const OpCall&) { return compute(x); }, where);
  const auto reference = [=](const OpCall& call, const WideTensors& inputs) {
    const DType dtype = call.input("x").dtype;
    WideTensor y = inputs.at("x");
    for (double& value : y.reals) value = unary.real(value);
    for (int64_t& value : y.integers) value = wrap_integer(dtype, unary.integer(value));
    return only(std::move(y));
  };
  op.reference = Separable{by_element, reference};
  return op;
}

Operator unary_operator_with_attrs(const UnaryWithAttrs& unary, const dsl::Where& where) {
  Operator op = unary_prototype(unary.name, unary.description, float_dtypes(), unary.fill,
                                unary.compute, where);
  op.aliases = unary.aliases;
  op.attrs = unary.attrs;
  op.infer = [=](const OpCall& call) {
    for (const AttrSpec& spec : unary.attrs) {
      if (spec.type == AttrType::Float) require_finite(call, spec.name);
    }
    if (unary.verify != nullptr) unary.verify(call);
    return std::vector{call.input("x")};
  };
  const auto reference = [real = unary.real](const OpCall& call, const WideTensors& inputs) {
    const RealFunction function = real(call);
    WideTensor y = inputs.at("x");
    for (double& value : y.reals) value = function(value);
    return only(std::move(y));
  };
  op.reference = Separable{by_element, reference};
  return op;
}

Operator binary_operator(const Binary& binary, const dsl::Where& where) {
  Operator op = binary_prototype(binary, binary.compute, where);
  const auto reference = [=](const OpCall& call, const WideTensors& inputs) {
    const DType dtype = call.input("x1").dtype;
    WideTensor y;
    for_each_pair(
        call, inputs, [&](double a, double b) { y.reals.push_back(binary.real(a, b)); },
        [&](int64_t a, int64_t b) {
          y.integers.push_back(wrap_integer(dtype, binary.integer(a, b)));
        });
    return only(std::move(y));
  };
  op.reference = Separable{by_element, reference};
  return op;
}

Operator comparison_operator(const Relation& relation, const dsl::Where& where) {
  Operator op = binary_prototype(
      {.name = relation.name, .description = relation.description, .dtypes = storable_dtypes()},
      [=](const dsl::Tensor& a, const dsl::Tensor& b) {
        return vcmp(a, b, relation.condition, where);
      },
      where);
  op.outputs = {{"y", "bool, of the broadcast shape"}};
  op.infer = [](const OpCall& call) {
    TensorDesc y = binary_result(call);
    y.dtype = DType::Bool;
    return std::vector{y};
  };
  const auto reference = [holds = relation.holds](const OpCall& call, const WideTensors& inputs) {
    WideTensor y;
    const auto compare = [&](auto a, auto b) { y.integers.push_back(holds(a <=> b) ? 1 : 0); };
    for_each_pair(call, inputs, compare, compare);
    return only(std::move(y));
  };
  op.reference = Separable{by_element, reference};
  return op;
}

double natural_log_of_base(const OpCall& call) {
  const double base = call.attr<double>("base");
  if (base == -1) return 1;
  if (base > 0 && base != 1) return std::log(base);
  throw KeyError("attrs.base",
                 fmt::format("base is {}; it must be positive and not 1, or -1 for e", base));
}

}  // namespace aicsim::kernels::ops
