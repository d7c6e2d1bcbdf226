// Conversions, as chains of those that the vector unit has.
#include <fmt/format.h>

#include "kernels/dsl/dsl.h"
#include "kernels/dsl/nodes.h"

namespace aicsim::kernels::dsl {
namespace {

Tensor convert_once(const Tensor& x, DType to, std::string mode, const Where& where) {
  return map_node(ir::Op::Convert, {x}, to, where, std::move(mode));
}

Tensor cast_float16(const Tensor& x, DType to, const Where& where) {
  if (!is_float(to) && to != DType::Int64) return convert_once(x, to, "z", where);
  return cast_to(convert_once(x, DType::Float32, "", where), to, where);
}

Tensor cast_float32(const Tensor& x, DType to, const Where& where) {
  if (bytes_of(to) > 1) return convert_once(x, to, is_float(to) ? "r" : "z", where);
  // Rounding to odd cannot carry a value to a whole number, and every chip has it.
  return cast_float16(convert_once(x, DType::Float16, "o", where), to, where);
}

Tensor cast_byte(const Tensor& x, DType to, const Where& where) {
  const Tensor half = convert_once(x, DType::Float16, "", where);
  return bytes_of(to) == 1 ? convert_once(half, to, "wrap", where) : cast_to(half, to, where);
}

Tensor cast_int16(const Tensor& x, DType to, const Where& where) {
  if (to == DType::Float16) return convert_once(x, to, "r", where);
  if (bytes_of(to) > 1) return cast_to(convert_once(x, DType::Float32, "", where), to, where);
  const Tensor low_byte = vand(x, broadcast(0xFF, {}, DType::Int16, where), where);
  return convert_once(convert_once(low_byte, DType::Float16, "r", where), to, "wrap", where);
}

Tensor cast_wide_integer(const Tensor& x, DType to, const Where& where) {
  if (is_float(to)) return cast_to(convert_once(x, DType::Float32, "r", where), to, where);
  if (to == DType::Int64) return convert_once(x, to, "", where);
  const DType narrower = x.dtype() == DType::Int64 ? DType::Int32 : DType::Int16;
  return cast_to(convert_once(x, narrower, "wrap", where), to, where);
}

bool is_castable(DType dtype) {
  return dtype != DType::Float64 && dtype != DType::Int4 &&
         (is_float(dtype) || is_signed_integer(dtype) || bytes_of(dtype) == 1);
}

Tensor round_to_int32(const Tensor& x, std::string mode, const Where& where) {
  require_float(x, where);
  return convert_once(x, DType::Int32, std::move(mode), where);
}

}  // namespace

Tensor cast_to(const Tensor& x, DType dtype, const Where& where) {
  if (x.dtype() == dtype) return x;
  if (!is_castable(x.dtype()) || !is_castable(dtype)) {
    refuse(where,
           fmt::format("an AI Core cannot convert {} to {}", name_of(x.dtype()), name_of(dtype)));
  }
  if (dtype == DType::Bool) {
    // No integer but 0 converts to 0, and only floats compare at full speed.
    const bool is_wide_integer = !is_float(x.dtype()) && bytes_of(x.dtype()) > 2;
    return vcmp(is_wide_integer ? cast_to(x, DType::Float32, where) : x, 0.0, "ne", where);
  }
  switch (x.dtype()) {
    case DType::Bool:
      return cast_to(reinterpret(x, DType::UInt8, where), dtype, where);
    case DType::Int8:
    case DType::UInt8:
      return cast_byte(x, dtype, where);
    case DType::Int16:
      return cast_int16(x, dtype, where);
    case DType::Float16:
      return cast_float16(x, dtype, where);
    case DType::BFloat16:
      return cast_to(convert_once(x, DType::Float32, "", where), dtype, where);
    case DType::Float32:
      return cast_float32(x, dtype, where);
    default:
      return cast_wide_integer(x, dtype, where);
  }
}

Tensor ceil(const Tensor& x, const Where& where) { return round_to_int32(x, "c", where); }
Tensor floor(const Tensor& x, const Where& where) { return round_to_int32(x, "f", where); }
Tensor trunc(const Tensor& x, const Where& where) { return round_to_int32(x, "z", where); }
Tensor round(const Tensor& x, const Where& where) { return round_to_int32(x, "r", where); }
Tensor round_half_up(const Tensor& x, const Where& where) { return round_to_int32(x, "a", where); }

}  // namespace aicsim::kernels::dsl
