"""The DSL's calls that work element by element.

As in the vendor's DSL, a call on a type that the vector unit lacks for it gives a float. The build
converts such a result back if it reaches an output.
"""

import numbers
from collections.abc import Callable
from typing import Any

from aicsim.tbe.dsl.graph import Tensor, apply, require_shape, require_tensor
from aicsim.tbe.dtypes import bits_of, canonical, is_float
from aicsim.tbe.errors import TbeError, unsupported


def _number(value: Any, call: str) -> float:
    if not isinstance(value, numbers.Real):
        raise TbeError(f"{call} takes a number, not {value!r}")
    return float(value)


def _widened(x: Tensor, dtype: str) -> Tensor:
    if x.dtype == dtype:
        return x
    wide = x.astype(dtype)
    wide.narrow_dtype = x.narrow_dtype or x.dtype
    return wide


def _as_float(x: Any, call: str) -> Tensor:
    dtype = require_tensor(x, call).dtype
    if is_float(dtype):
        return _widened(x, dtype)
    return _widened(x, "float16" if bits_of(dtype) == 8 else "float32")


def _computable(x: Any, call: str, *scalars: float) -> Tensor:
    """x in a type that has arithmetic, and that holds the scalars."""
    tensor = require_tensor(x, call)
    if bits_of(tensor.dtype) == 8 or any(scalar % 1 != 0 for scalar in scalars):
        return _as_float(tensor, call)
    return tensor


def _alike(*tensors: Tensor) -> list[Tensor]:
    if len({tensor.dtype for tensor in tensors}) == 1:
        return list(tensors)
    are_integers = not any(is_float(tensor.dtype) for tensor in tensors)
    widest = max((tensor.dtype for tensor in tensors), key=bits_of)
    return [tensor.astype(widest if are_integers else "float32") for tensor in tensors]


def broadcast(var: Any, shape: Any, output_dtype: Any = None) -> Tensor:
    if isinstance(var, Tensor):
        return apply("broadcast", var, require_shape(shape))
    default = "int32" if isinstance(var, numbers.Integral) else "float16"
    dtype = canonical(output_dtype or getattr(var, "dtype", default))
    return apply("constant", _number(var, "broadcast"), require_shape(shape), dtype)


def arithmetic(call: str, lhs: Any, rhs: Any) -> Tensor:
    """vadd, vsub, vmul, vdiv, vmod, vmax or vmin, where one side may be a number."""
    if not isinstance(rhs, Tensor) and call in ("vadd", "vmul", "vmax", "vmin"):
        scalar = _number(rhs, call + "s")
        return apply(call + "s", _computable(lhs, call + "s", scalar), scalar)
    tensor = lhs if isinstance(lhs, Tensor) else rhs
    scalars = [_number(side, call) for side in (lhs, rhs) if not isinstance(side, Tensor)]
    dtype = _computable(tensor, call, *scalars).dtype
    sides = [_computable(side, call, *scalars) if isinstance(side, Tensor)
             else broadcast(side, (), dtype) for side in (lhs, rhs)]
    if call == "vdiv" and dtype != "int64":
        sides = [_as_float(side, call) for side in sides]
    return apply(call, *_alike(*sides))


def _binary(call: str) -> Callable[[Any, Any], Tensor]:
    def binary(lhs: Any, rhs: Any) -> Tensor:
        return arithmetic(call, require_tensor(lhs, call), rhs)

    return binary


def _with_scalar(call: str) -> Callable[[Any, Any], Tensor]:
    def with_scalar(raw_tensor: Any, scalar: Any) -> Tensor:
        # A tensor of one element may stand for the number.
        return arithmetic(call, require_tensor(raw_tensor, call + "s"), scalar)

    return with_scalar


def _function(call: str) -> Callable[..., Tensor]:
    def function(raw_tensor: Any, impl_mode: Any = None, priority_flag: Any = None) -> Tensor:
        return apply(call, _as_float(raw_tensor, call))

    return function


def _rounding(call: str) -> Callable[..., Tensor]:
    def rounding(raw_tensor: Any, dtype: str = "int32") -> Tensor:
        if not is_float(require_tensor(raw_tensor, call).dtype):
            return cast_to(raw_tensor, dtype)
        return cast_to(apply(call, raw_tensor), dtype)

    return rounding


vadd, vsub, vmul, vdiv, vmod, vmax, vmin = map(
    _binary, ("vadd", "vsub", "vmul", "vdiv", "vmod", "vmax", "vmin"))
vadds, vsubs, vmuls, vmaxs, vmins = map(_with_scalar, ("vadd", "vsub", "vmul", "vmax", "vmin"))
vexp, vlog, vsqrt, vrec, vrsqrt, vtanh, verf, vsigmoid = map(
    _function, ("vexp", "vlog", "vsqrt", "vrec", "vrsqrt", "vtanh", "verf", "vsigmoid"))
ceil, floor, trunc, round_half_up = map(_rounding, ("ceil", "floor", "trunc", "round_half_up"))
EXPORTS = {"round": _rounding("round"), "round_d": round_half_up, "cast_to_round": round_half_up}


def cast_to(data: Any, dtype: Any, f1628IntegerFlag: bool = True) -> Tensor:
    return require_tensor(data, "cast_to").astype(dtype)


def vabs(raw_tensor: Any) -> Tensor:
    return apply("vabs", _computable(raw_tensor, "vabs"))


def vrelu(raw_tensor: Any) -> Tensor:
    return apply("vrelu", _computable(raw_tensor, "vrelu"))


def vlrelu(raw_tensor: Any, alpha: Any = 0) -> Tensor:
    return apply("vlrelu", _as_float(raw_tensor, "vlrelu"), _number(alpha, "vlrelu"))


def vpow(lhs: Any, rhs: Any) -> Tensor:
    return apply("vpow", lhs, rhs if isinstance(rhs, Tensor) else broadcast(rhs, (), lhs.dtype))


def clip(data: Any, max_value: Any, min_value: Any) -> Tensor:
    return vmaxs(vmins(data, max_value), min_value)


round_to = clip


def calculate_one_or_zero(input_tensor: Any, shape: Any, dtype: str) -> Tensor:
    return cast_to(vcmpsel(input_tensor, 0, "gt", 1, 0), dtype)


def vaddrelu(lhs: Any, rhs: Any) -> Tensor:
    return vrelu(vadd(lhs, rhs))


def vsubrelu(lhs: Any, rhs: Any) -> Tensor:
    return vrelu(vsub(lhs, rhs))


def vaxpy(lhs: Any, rhs: Any, scalar: Any) -> Tensor:
    return vadd(vmuls(lhs, scalar), rhs)


def vmla(tensor_0: Any, tensor_1: Any, tensor_2: Any) -> Tensor:
    return vadd(vmul(tensor_0, tensor_1), tensor_2)


def vmadd(tensor_0: Any, tensor_1: Any, tensor_2: Any) -> Tensor:
    return vmla(tensor_0, tensor_2, tensor_1)


def vmaddrelu(tensor_0: Any, tensor_1: Any, tensor_2: Any) -> Tensor:
    return vrelu(vmadd(tensor_0, tensor_1, tensor_2))


def vand(lhs: Any, rhs: Any) -> Tensor:
    if require_tensor(lhs, "vand").dtype == "bool":
        return vlogic(lhs, rhs, "logic_and")
    return apply("vand", lhs, rhs)


def vor(lhs: Any, rhs: Any) -> Tensor:
    if require_tensor(lhs, "vor").dtype == "bool":
        return vlogic(lhs, rhs, "logic_or")
    return apply("vor", lhs, rhs)


def vnot(raw_tensor: Any) -> Tensor:
    if require_tensor(raw_tensor, "vnot").dtype == "bool":
        return vlogic(raw_tensor, None, "logic_not")
    return apply("vnot", raw_tensor)


def vlogic(lhs: Any, rhs: Any = None, operation: str = "logic_and") -> Tensor:
    return apply("vlogic", lhs, None if operation == "logic_not" else rhs, operation)


def _operands(call: str, *values: Any) -> list[Any]:
    """Tensors of one type, and numbers."""
    tensors = iter(_alike(*(value for value in values if isinstance(value, Tensor)))
                   if any(isinstance(value, Tensor) for value in values) else [])
    return [next(tensors) if isinstance(value, Tensor) else _number(value, call)
            for value in values]


def vcmp(lhs: Any, rhs: Any, operation: str = "lt", mode: str = "bool") -> Tensor:
    result = apply("vcmp", *_operands("vcmp", require_tensor(lhs, "vcmp"), rhs), operation)
    if mode == "bool":
        return result
    if mode != "bit" or not result.extents or result.extents[-1] % 8 != 0:
        raise TbeError("vcmp's mode is bool, or bit if the last axis is a multiple of 8")
    packed = Tensor("bits", [result], (*result.extents[:-1], result.extents[-1] // 8), "uint8")
    packed.unpacked = result
    return packed


def vsel(condition: Any, lhs: Any, rhs: Any) -> Tensor:
    condition = require_tensor(condition, "vsel").unpacked or condition
    if condition.dtype == "uint8":
        unsupported("vsel with packed bits that are not straight from vcmp")
    if not isinstance(lhs, Tensor) and not isinstance(rhs, Tensor):
        lhs = broadcast(lhs, (), getattr(lhs, "dtype", getattr(rhs, "dtype", "float16")))
    return apply("vsel", condition.astype("bool"), *_operands("vsel", lhs, rhs))


def vcmpsel(lhs: Any, rhs: Any = None, operation: str = "lt", slhs: Any = None,
            srhs: Any = None) -> Tensor:
    if srhs is None:
        srhs = rhs if isinstance(rhs, Tensor) else 0
    compared = _operands("vcmpsel", require_tensor(lhs, "vcmpsel"), 2 if rhs is None else rhs)
    return apply("vcmpsel", *compared, operation,
                 *_operands("vcmpsel", lhs if slhs is None else slhs, srhs))
