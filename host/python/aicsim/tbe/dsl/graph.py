"""Tensors of the DSL: each records the call that makes it, and the C++ DSL says what that gives."""

import itertools
import numbers
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from aicsim import _core
from aicsim.tbe.dtypes import canonical, is_float
from aicsim.tbe.errors import TbeError, from_library, users_line
from aicsim.tbe.recipe import Recipe


class Constant:
    """A number with a type, as `tvm.const` makes and a tensor's shape holds."""

    dtype: str

    @property
    def value(self) -> Any:
        return self.real  # type: ignore[attr-defined]

    def astype(self, dtype: str) -> Any:
        return const(self.value, dtype)

    def equal(self, other: Any) -> bool:
        return bool(self == other)


class IntImm(Constant, int):
    pass


class FloatImm(Constant, float):
    pass


def const(value: Any, dtype: Any = None) -> Any:
    if not isinstance(value, numbers.Real):
        raise TbeError(f"a constant is a number, not {value!r}")
    default = "int32" if isinstance(value, numbers.Integral) else "float32"
    dtype = canonical(dtype or getattr(value, "dtype", default))
    made = FloatImm(value) if is_float(dtype) else IntImm(value)
    made.dtype = dtype
    return made


def _keeping_type(operation: Callable[..., Any], is_reflected: bool) -> Callable[..., Any]:
    def method(self: FloatImm, *others: Any) -> Any:
        if not all(isinstance(other, numbers.Real) for other in others):
            return NotImplemented
        operands = [float(self), *map(float, others)]
        return const(operation(*(reversed(operands) if is_reflected else operands)), self.dtype)

    return method


for _name in ("add", "sub", "mul", "truediv", "neg"):
    setattr(FloatImm, f"__{_name}__", _keeping_type(getattr(operator, _name), False))
    setattr(FloatImm, f"__r{_name}__", _keeping_type(getattr(operator, _name), True))


@dataclass(frozen=True)
class Move:
    """A box of elements, from `source` to the tensor that has this move."""

    source: "Tensor"
    extents: Sequence[int]
    from_strides: Sequence[int]
    to_strides: Sequence[int]
    from_offset: int = 0
    to_offset: int = 0
    # Indices, how many entries they choose from, an entry's stride, and the indices' strides.
    lookup: "tuple[Tensor, int, int, Sequence[int]] | None" = None


_serials = itertools.count()


class Tensor:
    """`call` is a verb of the recipe, or "reshape" or "movement"."""

    def __init__(self, call: str, arguments: Sequence[Any], shape: Iterable[int], dtype: str,
                 name: str = "") -> None:
        self.call = call
        self.arguments = arguments
        self.extents = tuple(int(extent) for extent in shape)
        self.dtype = dtype
        self.serial = next(_serials)
        self.name = name or f"{call}_{self.serial}"
        self.where = users_line()
        self.narrow_dtype: str | None = None  # its type, had no call needed a wider one
        self.unpacked: Tensor | None = None  # the bool tensor that it holds a bit for each of
        self.op = SimpleNamespace(name=self.name, tag="", attrs={}, input_tensors=[
            argument for argument in arguments if isinstance(argument, Tensor)])

    @property
    def shape(self) -> list[int]:
        return [const(extent) for extent in self.extents]

    @property
    def ndim(self) -> int:
        return len(self.extents)

    def __repr__(self) -> str:
        return f"Tensor(shape={list(self.extents)}, dtype={self.dtype}, name={self.name})"

    def astype(self, dtype: str) -> "Tensor":
        return apply("cast_to", self, canonical(dtype))

    def __call__(self, *indices: Any) -> Any:
        from aicsim.tbe.dsl.compute import element_of
        return element_of(self, indices)

    def __getitem__(self, indices: Any) -> Any:
        return self(*indices) if isinstance(indices, (tuple, list)) else self(indices)

    def __iter__(self) -> Any:
        raise TypeError("a tensor is not a sequence")

    def _combine(self, name: str, left: Any, right: Any) -> "Tensor":
        from aicsim.tbe.dsl.elementwise import arithmetic
        return arithmetic(name, left, right)

    def __add__(self, other: Any) -> "Tensor":
        return self._combine("vadd", self, other)

    def __mul__(self, other: Any) -> "Tensor":
        return self._combine("vmul", self, other)

    def __sub__(self, other: Any) -> "Tensor":
        return self._combine("vsub", self, other)

    def __rsub__(self, other: Any) -> "Tensor":
        return self._combine("vsub", other, self)

    def __truediv__(self, other: Any) -> "Tensor":
        return self._combine("vdiv", self, other)

    def __rtruediv__(self, other: Any) -> "Tensor":
        return self._combine("vdiv", other, self)

    def __neg__(self) -> "Tensor":
        return self * -1

    __radd__ = __add__
    __rmul__ = __mul__


def require_tensor(value: Any, call: str) -> Tensor:
    if not isinstance(value, Tensor):
        raise TbeError(f"{call} takes a tensor, not {value!r}")
    return value


def require_shape(shape: Any) -> list[int]:
    listed = [shape] if isinstance(shape, numbers.Integral) else shape
    if not isinstance(listed, Iterable) or not all(
            isinstance(extent, numbers.Real) and extent % 1 == 0 for extent in listed):
        raise TbeError(f"a shape is a list of integers, not {shape!r}")
    return [int(extent) for extent in listed]


def result_of(call: str, arguments: Sequence[Any]) -> tuple[str, list[int]]:
    """The type and shape that the C++ DSL gives the call. It raises what that refuses."""
    where = users_line()
    recipe = Recipe()
    tensors = [argument for argument in arguments if isinstance(argument, Tensor)]
    for index, tensor in enumerate(tensors):
        recipe.add(where, "placeholder", tensor.extents, tensor.dtype, index)
    recipe.add(where, call, *(f"%{tensors.index(argument)}" if isinstance(argument, Tensor)
                              else argument for argument in arguments))
    with from_library(f"{call}: "):
        return _core.recipe_result(recipe.text())


def apply(call: str, *arguments: Any) -> Tensor:
    dtype, shape = result_of(call, arguments)
    result = Tensor(call, arguments, shape, dtype)
    if call != "cast_to":
        result.narrow_dtype = next((tensor.narrow_dtype for tensor in result.op.input_tensors
                                    if tensor.narrow_dtype and tensor.dtype == dtype), None)
    return result
