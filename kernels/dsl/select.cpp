// Comparisons, selections and logic, all made from one operation that compares and selects.
#include <fmt/format.h>

#include <algorithm>

#include "isa/support/names.h"
#include "kernels/dsl/dsl.h"
#include "kernels/dsl/nodes.h"

namespace aicsim::kernels::dsl {
namespace {

Tensor as_tensor(const TensorOrScalar& operand, DType dtype, const Where& where) {
  if (const auto* tensor = std::get_if<Tensor>(&operand)) return cast_to(*tensor, dtype, where);
  return broadcast(std::get<double>(operand), {}, dtype, where);
}

DType common_type(const TensorOrScalar& a, const TensorOrScalar& b, DType of_scalars,
                  const Where& where) {
  const auto* first = std::get_if<Tensor>(&a);
  const auto* second = std::get_if<Tensor>(&b);
  if (first != nullptr && second != nullptr) require_same_type(*first, *second, where);
  if (first != nullptr) return first->dtype();
  return second != nullptr ? second->dtype() : of_scalars;
}

// A type that holds every value of `dtype`, and that the vector unit compares if there is one.
DType comparable_type(DType dtype) {
  if (bytes_of(dtype) == 1) return DType::Float16;
  return dtype == DType::BFloat16 || dtype == DType::Int16 ? DType::Float32 : dtype;
}

// From a float16 or wider tensor that holds only 0 and 1.
Tensor to_bool(const Tensor& x, const Where& where) {
  return reinterpret(cast_to(x, DType::UInt8, where), DType::Bool, where);
}

Tensor logic_operand(const Tensor& x, const Where& where) {
  if (x.dtype() != DType::Bool) {
    refuse(where, fmt::format("this call takes bool, not {}", name_of(x.dtype())));
  }
  return cast_to(x, DType::Float16, where);
}

}  // namespace

Tensor vcmpsel(const Tensor& a, const TensorOrScalar& b, std::string_view operation,
               const TensorOrScalar& if_true, const TensorOrScalar& if_false, const Where& where) {
  const std::vector<std::string> conditions{"eq", "ne", "lt", "gt", "le", "ge"};
  if (std::find(conditions.begin(), conditions.end(), operation) == conditions.end()) {
    refuse(where,
           fmt::format("unknown comparison '{}'; {}", operation, suggest(operation, conditions)));
  }
  const DType result = common_type(if_true, if_false, a.dtype(), where);
  // The hardware's `ne` is false for NaN.
  if (operation == "ne") return vcmpsel(a, b, "eq", if_false, if_true, where);

  const DType selected = bytes_of(result) == 1 ? DType::Float16 : result;
  DType compared = comparable_type(common_type(a, b, a.dtype(), where));
  // The vector unit does not compare int32, but a difference is 0 just when its float is.
  if (compared == DType::Int32 && bytes_of(selected) < 8) {
    const Tensor right = as_tensor(b, compared, where);
    const Tensor larger = operation == "eq" ? a : vmax(a, right, where);
    const Tensor gap = vsub(larger, operation == "lt" || operation == "ge" ? a : right, where);
    const bool is_strict = operation == "lt" || operation == "gt";
    return vcmpsel(cast_to(gap, DType::Float32, where), 0.0, is_strict ? "ne" : "eq",
                   as_tensor(if_true, result, where), as_tensor(if_false, result, where), where);
  }
  if (compared == DType::Float16 && bytes_of(selected) == 4) compared = DType::Float32;
  // A vector comparison leaves a bit for each lane, so it can only select lanes of its own width.
  if (is_float(compared) && bytes_of(compared) != bytes_of(selected)) {
    const Tensor holds = vcmpsel(as_tensor(a, compared, where), as_tensor(b, compared, where),
                                 operation, 1.0, 0.0, where);
    const DType narrow = bytes_of(selected) == 2 ? DType::Float16 : DType::Int32;
    return vcmpsel(cast_to(holds, narrow, where), 1.0, "eq", as_tensor(if_true, result, where),
                   as_tensor(if_false, result, where), where);
  }
  const Tensor chosen =
      map_node(ir::Op::Select,
               {as_tensor(a, compared, where), as_tensor(b, compared, where),
                as_tensor(if_true, selected, where), as_tensor(if_false, selected, where)},
               selected, where, std::string(operation));
  return result == DType::Bool ? to_bool(chosen, where) : cast_to(chosen, result, where);
}

Tensor vcmp(const Tensor& a, const TensorOrScalar& b, std::string_view operation,
            const Where& where) {
  const DType compared = comparable_type(a.dtype());
  const DType flags = bytes_of(compared) == 4 ? DType::Float32 : DType::Float16;
  return to_bool(vcmpsel(a, b, operation, broadcast(1, {}, flags, where), 0.0, where), where);
}

Tensor vsel(const Tensor& condition, const TensorOrScalar& if_true, const TensorOrScalar& if_false,
            const Where& where) {
  return vcmpsel(logic_operand(condition, where), 0.0, "ne", if_true, if_false, where);
}

Tensor vlogic(const Tensor& a, const std::optional<Tensor>& b, std::string_view operation,
              const Where& where) {
  const Tensor left = logic_operand(a, where);
  if (operation == "logic_not" && !b) {
    return to_bool(vadds(vmuls(left, -1, where), 1, where), where);
  }
  if (operation == "logic_and" && b) {
    return to_bool(vmin(left, logic_operand(*b, where), where), where);
  }
  if (operation == "logic_or" && b) {
    return to_bool(vmax(left, logic_operand(*b, where), where), where);
  }
  refuse(where, "vlogic takes logic_and or logic_or with two tensors, or logic_not with one");
}

}  // namespace aicsim::kernels::dsl
