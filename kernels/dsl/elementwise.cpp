#include <fmt/format.h>

#include "isa/element.h"
#include "kernels/dsl/dsl.h"
#include "kernels/dsl/nodes.h"

namespace aicsim::kernels::dsl {
namespace {

using ir::Op;

// `x` in the narrowest type that has arithmetic.
Tensor for_arithmetic(const Tensor& x, const Where& where) {
  if (x.dtype() == DType::BFloat16) return cast_to(x, DType::Float32, where);
  if (bytes_of(x.dtype()) == 1) return cast_to(x, DType::Int16, where);
  if (is_float(x.dtype()) || is_signed_integer(x.dtype())) return x;
  refuse(where, fmt::format("an AI Core has no {} arithmetic", name_of(x.dtype())));
}

Tensor binary_arithmetic(Op op, const Tensor& a, const Tensor& b, const Where& where) {
  require_same_type(a, b, where);
  const Tensor left = for_arithmetic(a, where);
  return cast_to(map_node(op, {left, for_arithmetic(b, where)}, left.dtype(), where), a.dtype(),
                 where);
}

Tensor unary_arithmetic(Op op, const Tensor& x, const Where& where,
                        std::optional<double> scalar = {}) {
  const Tensor wide = for_arithmetic(x, where);
  std::optional<uint64_t> literal;
  if (scalar) literal = isa::encode_element(wide.dtype(), *scalar);
  return cast_to(map_node(op, {wide}, wide.dtype(), where, {}, literal), x.dtype(), where);
}

Tensor float_function(Op op, const Tensor& x, const Where& where) {
  require_float(x, where);
  return unary_arithmetic(op, x, where);
}

Tensor bitwise(Op op, std::vector<Tensor> inputs, const Where& where) {
  const DType dtype = inputs.front().dtype();
  require_same_type(inputs.front(), inputs.back(), where);
  if (is_float(dtype) || dtype == DType::Bool) {
    refuse(where, fmt::format("this call takes an integer, not {}", name_of(dtype)));
  }
  const DType wide = bytes_of(dtype) == 1 ? DType::Int16 : dtype;
  for (Tensor& input : inputs) input = cast_to(input, wide, where);
  return cast_to(map_node(op, std::move(inputs), wide, where), dtype, where);
}

}  // namespace

Tensor vadd(const Tensor& a, const Tensor& b, const Where& where) {
  return binary_arithmetic(Op::Add, a, b, where);
}

Tensor vsub(const Tensor& a, const Tensor& b, const Where& where) {
  return binary_arithmetic(Op::Sub, a, b, where);
}

Tensor vmul(const Tensor& a, const Tensor& b, const Where& where) {
  return binary_arithmetic(Op::Mul, a, b, where);
}

Tensor vdiv(const Tensor& a, const Tensor& b, const Where& where) {
  return binary_arithmetic(Op::Div, a, b, where);
}

Tensor vmod(const Tensor& a, const Tensor& b, const Where& where) {
  if (!is_float(a.dtype())) return binary_arithmetic(Op::Mod, a, b, where);
  require_same_type(a, b, where);
  const Tensor x = cast_to(a, DType::Float32, where);
  const Tensor y = cast_to(b, DType::Float32, where);
  const Tensor times = map_node(Op::Convert, {vdiv(x, y, where)}, DType::Float32, where, "f");
  return cast_to(vsub(x, vmul(times, y, where), where), a.dtype(), where);
}

Tensor vmax(const Tensor& a, const Tensor& b, const Where& where) {
  return binary_arithmetic(Op::Max, a, b, where);
}

Tensor vmin(const Tensor& a, const Tensor& b, const Where& where) {
  return binary_arithmetic(Op::Min, a, b, where);
}

Tensor vadds(const Tensor& x, double scalar, const Where& where) {
  return unary_arithmetic(Op::Add, x, where, scalar);
}

Tensor vmuls(const Tensor& x, double scalar, const Where& where) {
  return unary_arithmetic(Op::Mul, x, where, scalar);
}

Tensor vmaxs(const Tensor& x, double scalar, const Where& where) {
  return unary_arithmetic(Op::Max, x, where, scalar);
}

Tensor vmins(const Tensor& x, double scalar, const Where& where) {
  return unary_arithmetic(Op::Min, x, where, scalar);
}

Tensor clip(const Tensor& x, double max_value, double min_value, const Where& where) {
  return vmaxs(vmins(x, max_value, where), min_value, where);
}

Tensor vabs(const Tensor& x, const Where& where) {
  if (is_float(x.dtype())) return unary_arithmetic(Op::Abs, x, where);
  const Tensor wide = for_arithmetic(x, where);
  return cast_to(vmax(wide, vmuls(wide, -1, where), where), x.dtype(), where);
}

Tensor vexp(const Tensor& x, const Where& where) { return float_function(Op::Exp, x, where); }
Tensor vlog(const Tensor& x, const Where& where) { return float_function(Op::Log, x, where); }
Tensor vsqrt(const Tensor& x, const Where& where) { return float_function(Op::Sqrt, x, where); }

Tensor vrec(const Tensor& x, ImplMode mode, const Where& where) {
  if (mode == ImplMode::HighPerformance) return float_function(Op::RecEstimate, x, where);
  require_float(x, where);
  return vdiv(broadcast(1, {}, x.dtype(), where), x, where);
}

Tensor vrsqrt(const Tensor& x, ImplMode mode, const Where& where) {
  if (mode == ImplMode::HighPerformance) return float_function(Op::RsqrtEstimate, x, where);
  require_float(x, where);
  return cast_to(vrec(vsqrt(for_arithmetic(x, where), where), mode, where), x.dtype(), where);
}

Tensor vrelu(const Tensor& x, const Where& where) {
  if (is_float(x.dtype())) return unary_arithmetic(Op::Relu, x, where);
  if (bytes_of(x.dtype()) > 1) return vmaxs(x, 0, where);
  return cast_to(vrelu(cast_to(x, DType::Float16, where), where), x.dtype(), where);
}

Tensor vlrelu(const Tensor& x, double alpha, const Where& where) {
  require_float(x, where);
  return unary_arithmetic(Op::LeakyRelu, x, where, alpha);
}

Tensor vaddrelu(const Tensor& a, const Tensor& b, const Where& where) {
  return vrelu(vadd(a, b, where), where);
}

Tensor vsubrelu(const Tensor& a, const Tensor& b, const Where& where) {
  return vrelu(vsub(a, b, where), where);
}

// The fused instructions take longer than a multiply and an add, and overwrite an operand.
Tensor vaxpy(const Tensor& a, const Tensor& b, double scalar, const Where& where) {
  return vadd(vmuls(a, scalar, where), b, where);
}

Tensor vmla(const Tensor& a, const Tensor& b, const Tensor& c, const Where& where) {
  return vadd(vmul(a, b, where), c, where);
}

Tensor vmadd(const Tensor& a, const Tensor& b, const Tensor& c, const Where& where) {
  return vmla(a, c, b, where);
}

Tensor vmaddrelu(const Tensor& a, const Tensor& b, const Tensor& c, const Where& where) {
  return vrelu(vmadd(a, b, c, where), where);
}

Tensor vand(const Tensor& a, const Tensor& b, const Where& where) {
  return bitwise(Op::And, {a, b}, where);
}

Tensor vor(const Tensor& a, const Tensor& b, const Where& where) {
  return bitwise(Op::Or, {a, b}, where);
}

Tensor vnot(const Tensor& x, const Where& where) { return bitwise(Op::Not, {x}, where); }

}  // namespace aicsim::kernels::dsl
