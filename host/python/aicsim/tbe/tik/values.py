"""Scalars, expressions and tensors. An expression is evaluated wherever it is used."""

import math
import numbers
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from aicsim.tbe.dtypes import SUFFIXES, bits_of, bytes_of, canonical, encode, is_float
from aicsim.tbe.errors import TbeError, unsupported
from aicsim.tbe.tik.program import Address, Buffer, Program, Term

_COMPARISONS = {"lt": "slt", "le": "sle", "eq": "seq", "ne": "sne"}
_FOLDED: dict[str, Callable[[int, int], int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul}


def _operator(op: str, is_reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if not isinstance(other, (Value, numbers.Real, np.bool_)):
            return NotImplemented
        return combine(op, other, self) if is_reflected else combine(op, self, other)

    return method


class Value:
    """What the kernel computes as it runs. Integers divide as in C, by either operator."""

    dtype: str
    __array_ufunc__ = None  # so that NumPy's numbers defer to it

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __floordiv__, __rfloordiv__ = _operator("div"), _operator("div", True)
    __mod__, __rmod__ = _operator("rem"), _operator("rem", True)
    __and__, __rand__ = _operator("and"), _operator("and", True)
    __or__, __ror__ = _operator("or"), _operator("or", True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", True)
    __lshift__, __rlshift__ = _operator("shl"), _operator("shl", True)
    __rshift__, __rrshift__ = _operator("sra"), _operator("sra", True)
    __lt__, __gt__ = _operator("lt"), _operator("lt", True)
    __le__, __ge__ = _operator("le"), _operator("le", True)
    __hash__ = object.__hash__

    def __eq__(self, other: Any) -> Any:
        return _operator("eq")(self, other)

    def __ne__(self, other: Any) -> Any:
        return _operator("ne")(self, other)

    def __neg__(self) -> "Expr":
        return combine("mul", self, -1)

    def __invert__(self) -> "Expr":
        return combine("xor", self, 1 if self.dtype == "bool" else -1)

    def __bool__(self) -> bool:
        raise TbeError("this has a value only when the kernel runs; use if_scope, with tik.all, "
                       "tik.any and tik.negate for `and`, `or` and `not`")

    def __index__(self) -> int:
        raise TbeError("this has a value only when the kernel runs, but Python needs it now")

    def eval_value(self) -> Any:
        """The number, if it is settled while building."""
        return None

    def astype(self, dtype: str) -> "Expr":
        return Expr(self, dtype)

    def term(self, program: Program) -> Term:
        """The register's contents: an integer, or the bits of a float of its own type."""
        raise NotImplementedError


class Expr(Value):
    """As TIK's own class, a value in a type. `combine` makes the others."""

    def __init__(self, expr_: Any, dtype: str | None = None) -> None:
        self.dtype = canonical(dtype) if dtype else type_of(expr_)
        self.op = "cast"
        self.operands: Sequence[Any] = (expr_,)
        self.operand_dtype = self.dtype

    def eval_value(self) -> Any:
        inner = self.operands[0]
        if self.op != "cast":
            return None
        return inner.eval_value() if isinstance(inner, Value) else inner

    def __bool__(self) -> bool:
        return super().__bool__() if self.eval_value() is None else bool(self.eval_value())

    def term(self, program: Program) -> Term:
        if self.op == "cast":
            return term_as(program, self.operands[0], self.dtype)
        if not is_float(self.operand_dtype):
            left, right = (integer_term(program, operand) for operand in self.operands)
            if self.op in _FOLDED and isinstance(left, int) and isinstance(right, int):
                return encode(_FOLDED[self.op](left, right), "int64")
            is_logical = self.op == "sra" and self.dtype == "uint64"
            return ("shr" if is_logical else _COMPARISONS.get(self.op, self.op), left, right)
        left, right = (
            term_as(program, Expr(operand, self.operand_dtype), "float32")
            for operand in self.operands)
        if self.op == "ne":
            return ("seq", ("feq", left, right), 0)
        if self.op not in ("add", "sub", "mul", "div", "min", "max", "lt", "le", "eq"):
            raise TbeError(f"floats have no operation '{self.op}'")
        result = (f"f{self.op}", left, right)
        if self.op in _COMPARISONS:
            return result
        return convert(program, result, "float32", self.dtype)


def type_of(value: Any) -> str:
    if isinstance(value, Value):
        return value.dtype
    if not isinstance(value, (numbers.Real, np.bool_)):
        raise TbeError(f"expected a number, a Scalar or an expression, but this is {value!r}")
    return "int64" if isinstance(value, (numbers.Integral, np.bool_)) else "float32"


def combine(op: str, left: Any, right: Any) -> Expr:
    """A number takes the other side's type, unless it is a fraction and that is an integer."""
    types = [side.dtype for side in (left, right) if isinstance(side, Value)]
    fractions = ["float32" for side in (left, right) if not isinstance(side, Value) and side % 1]
    floats = [dtype for dtype in types if is_float(dtype)] or fractions
    dtype = max(floats or types or ["int64"], key=bits_of)
    result = Expr(0, "bool" if op in _COMPARISONS else dtype)
    if dtype == "bool" and op in ("add", "sub", "mul", "shl"):
        result.dtype = "int64"
    result.op, result.operands, result.operand_dtype = op, (left, right), dtype
    return result


def scalar_call(program: Program, instruction: str, operand: Term) -> Term:
    return program.call(instruction, [("a", operand)], has_result=True).defines


def wrap(term: Term, dtype: str) -> Term:
    bits = bits_of(dtype)
    if isinstance(term, int):
        return int(term != 0) if dtype == "bool" else encode(term, dtype)
    if dtype == "bool":
        return ("sne", term, 0)
    if bits == 64:
        return term
    if dtype.startswith("int"):
        return ("sra", ("shl", term, 64 - bits), 64 - bits)
    return ("and", term, (1 << bits) - 1)


def convert(program: Program, term: Term, source: str, dtype: str) -> Term:
    if source == dtype:
        return term
    if "float64" in (source, dtype):
        unsupported("float64 in TIK")
    if not is_float(source):
        if not is_float(dtype):
            keeps_value = bits_of(source) < bits_of(dtype) and (
                dtype.startswith("int") or not source.startswith("int"))
            return term if keeps_value else wrap(term, dtype)
        term = scalar_call(program, "cvt_s642f32", term)
    elif source != "float32":
        term = scalar_call(program, f"cvt_{SUFFIXES[source]}2f32", term)
    if not is_float(dtype):
        return wrap(scalar_call(program, "cvt_f322s64", term), dtype)
    return term if dtype == "float32" else scalar_call(program, f"cvt_f322{SUFFIXES[dtype]}", term)


def term_as(program: Program, value: Any, dtype: str) -> Term:
    if isinstance(value, Expr) and value.eval_value() is not None and value.dtype == dtype:
        value = value.eval_value()
    if isinstance(value, Value):
        return convert(program, value.term(program), value.dtype, dtype)
    type_of(value)
    return encode(value, dtype)


def integer_term(program: Program, value: Any) -> Term:
    if isinstance(value, Value) and not is_float(value.dtype):
        return value.term(program)
    return term_as(program, value, "int64")


def known(value: Any) -> int | None:
    """The integer, if it is settled while building."""
    if isinstance(value, Expr):
        value = value.eval_value()
    return int(value) if isinstance(value, (numbers.Real, np.bool_)) else None


def linear_form(value: Any) -> dict[int | None, int]:
    """The factor of each part that is no sum or multiple, by its `id`; under None, the constant."""
    if (number := known(value)) is not None:
        return {None: number}
    if isinstance(value, Expr) and value.op in _FOLDED and not is_float(value.dtype):
        left, right = map(linear_form, value.operands)
        if value.op != "mul":
            sign = 1 if value.op == "add" else -1
            return {key: left.get(key, 0) + sign * right.get(key, 0) for key in {*left, *right}}
        for factor, other in ((left, right), (right, left)):
            if factor.keys() == {None}:
                return {key: factor[None] * each for key, each in other.items()}
    return {id(value): 1}


def simplified(value: Any) -> Any:
    """An integer if the variables cancel, as they do in the length of `[i * 8:(i + 1) * 8]`."""
    form = linear_form(value)
    return value if any(form[key] for key in form if key is not None) else form.get(None, 0)


class Variable(Expr):
    """One that the kernel cannot assign, such as a loop's."""

    def __init__(self, name: str, dtype: str) -> None:
        super().__init__(0, dtype)
        self.op = "variable"
        self.key = name

    def term(self, program: Program) -> Term:
        return self.key


class Scalar(Value):
    def __init__(self, program: Program, dtype: str = "int64", name: str = "reg_buf",
                 init_value: Any = None) -> None:
        self._program = program
        self.dtype = canonical(dtype)
        self.name = name
        self.key = program.new_name("s")
        program.add("scalar", self.key, value=0 if init_value is None else self._taken(init_value))

    def term(self, program: Program) -> Term:
        return self.key

    def _taken(self, value: Any) -> Term:
        if isinstance(value, Tensor) and is_float(value.dtype) != is_float(self.dtype):
            # A register move, as the vendor's is: only the bits cross.
            term = value.term(self._program)
            return term if is_float(self.dtype) else wrap(term, self.dtype)
        term = term_as(self._program, value, self.dtype)
        may_overflow = (isinstance(value, Expr) and value.dtype == self.dtype != "bool"
                        and value.op in ("add", "sub", "mul", "shl", "xor"))
        return wrap(term, self.dtype) if may_overflow and not is_float(self.dtype) else term

    def set_as(self, value: Any, src_offset: Any = None) -> None:
        taken = self._taken(value if src_offset is None else value.advanced(src_offset))
        self._program.add("set", self.key, value=taken)


class Tensor(Value):
    """A strided view of a buffer. As a value, it is its first element."""

    def __init__(self, program: Program, buffer: Buffer, dtype: str, shape: Iterable[Any],
                 strides: Sequence[Any] | None = None, byte_offset: Any = 0) -> None:
        self._program = program
        self.buffer = buffer
        self.dtype = dtype
        self.shape = list(shape)
        self.strides = strides or [math.prod(self.shape[axis + 1:])
                                   for axis in range(len(self.shape))]
        self.byte_offset = byte_offset
        self.name = buffer.name

    __hash__ = object.__hash__

    def __eq__(self, other: Any) -> Any:
        return self is other if isinstance(other, Tensor) else Value.__eq__(self, other)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Any:
        raise TypeError("a tensor is not a sequence")

    def __repr__(self) -> str:
        return f"Tensor({self.dtype}, {self.shape}, {self.buffer.space}, {self.name!r})"

    @property
    def scope(self) -> str:
        return "global" if self.buffer.space == "GM" else f"local.{self.buffer.space}"

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    @property
    def buffer_size(self) -> int | None:
        return self.buffer.size

    @property
    def offset(self) -> Any:
        return self.byte_offset // bytes_of(self.dtype)

    def _view(self, shape: Iterable[Any], strides: Sequence[Any] | None = None, elements: Any = 0,
              dtype: str | None = None) -> "Tensor":
        offset = self.byte_offset
        if known(elements) != 0:
            offset = elements * bytes_of(self.dtype) + offset
        return Tensor(self._program, self.buffer, dtype or self.dtype, shape, strides, offset)

    def advanced(self, elements: Any) -> "Tensor":
        return self._view(self.shape, self.strides, elements)

    def __getitem__(self, index: Any) -> "Tensor":
        """An integer keeps its axis, and a single index counts through all of the elements."""
        indices = list(index) if isinstance(index, (tuple, list)) else [index]
        if len(indices) == 1 and len(self.shape) != 1:
            return self.flatten()[indices[0]]
        if len(indices) != len(self.shape):
            raise TbeError(f"'{self.name}' takes 1 index or {len(self.shape)}, not {len(indices)}")
        shape, strides, first = [], [], 0
        for each, extent, stride in zip(indices, self.shape, self.strides):
            if isinstance(each, slice):
                start = 0 if each.start is None else each.start
                step = 1 if each.step is None else each.step
                length = simplified((extent if each.stop is None else each.stop) - start)
                shape.append(length if known(step) == 1 else (length + step - 1) // step)
                strides.append(stride * step)
            else:
                type_of(each)
                start = each
                shape.append(1)
                strides.append(stride)
            if known(start) != 0:
                first = first + (start if isinstance(start, Value) else int(start)) * stride
        return self._view(shape, strides, first)

    __call__ = __getitem__

    def __setitem__(self, index: Any, value: Any) -> None:
        self[index].set_as(value)

    def reshape(self, new_shape: Sequence[Any]) -> "Tensor":
        shape = list(new_shape)
        if -1 in map(known, shape):
            others = math.prod(extent for extent in shape if known(extent) != -1)
            shape = [self.size // others if known(extent) == -1 else extent for extent in shape]
        sizes = known(self.size), known(math.prod(shape))
        if None not in sizes and sizes[0] != sizes[1]:
            raise TbeError(f"'{self.name}' has the shape {self.shape}, and cannot become {shape}")
        return self._view(shape)

    def flatten(self) -> "Tensor":
        return self._view([self.size])

    def reinterpret_cast_to(self, dtype: str) -> "Tensor":
        dtype = canonical(dtype)

        def recount(elements: Any) -> Any:
            return elements * bytes_of(self.dtype) // bytes_of(dtype)

        return self._view([*self.shape[:-1], recount(self.shape[-1])],
                          [*map(recount, self.strides[:-1]), self.strides[-1]], dtype=dtype)

    def address(self) -> Address:
        return Address(self.buffer, integer_term(self._program, self.byte_offset))

    def _access(self, verb: str) -> str:
        space = self.buffer.space
        if space not in ("UB", "GM"):
            raise TbeError(f"the scalar unit cannot reach '{self.name}', in {space}")
        path = "ub" if space == "UB" else "gm" if verb == "ld" else "dev"
        return f"{verb}_{path}.{'s64' if bits_of(self.dtype) == 64 else SUFFIXES[self.dtype]}"

    def term(self, program: Program) -> Term:
        return program.call(self._access("ld"), [("address", self.address())],
                            has_result=True).defines

    def set_as(self, value: Any, dst_offset: Any = 0, src_offset: Any = None) -> None:
        if src_offset is not None:
            value = value.advanced(src_offset)
        moves_bits = (isinstance(value, (Scalar, Tensor))
                      and is_float(value.dtype) != is_float(self.dtype))
        term = term_as(self._program, value, value.dtype if moves_bits else self.dtype)
        self._program.call(self._access("st"), [("address", self.advanced(dst_offset).address()),
                                                ("value", term)])
