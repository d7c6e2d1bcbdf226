"""`tvm.compute`: a formula for one element, restated as DSL calls on whole tensors."""

import contextlib
import inspect
import numbers
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from aicsim.tbe.dsl import elementwise, reductions
from aicsim.tbe.dsl.graph import Tensor, apply, require_shape
from aicsim.tbe.dsl.movement import dense_strides, strided_view
from aicsim.tbe.errors import TbeError, unsupported


def _operator(call: str, is_reflected: bool = False) -> Callable[[Any, Any], "_Term"]:
    return lambda self, other: _Term(call, (other, self) if is_reflected else (self, other))


@dataclass(eq=False)
class _Term:
    call: str
    operands: Sequence[Any]

    __add__, __radd__ = _operator("vadd"), _operator("vadd", True)
    __sub__, __rsub__ = _operator("vsub"), _operator("vsub", True)
    __mul__, __rmul__ = _operator("vmul"), _operator("vmul", True)
    __truediv__, __rtruediv__ = _operator("vdiv"), _operator("vdiv", True)
    __floordiv__, __mod__ = _operator("floordiv"), _operator("vmod")
    __lt__, __le__, __gt__, __ge__ = (_operator(name) for name in ("lt", "le", "gt", "ge"))
    __and__, __or__, equal = _operator("vand"), _operator("vor"), _operator("eq")
    __eq__, __ne__ = _operator("eq"), _operator("ne")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> "_Term":
        return _Term("vmul", (self, -1))

    def __bool__(self) -> bool:
        raise TbeError("an element has no value yet; use tvm.select, tvm.all or tvm.any")

    def astype(self, dtype: str) -> "_Term":
        return _Term("cast", (self, dtype))


def element_of(tensor: Tensor, indices: Sequence[Any]) -> Any:
    if len(indices) == 1 and tensor.extents == (1,) and isinstance(indices[0], int):
        return _Term("element", (tensor, 0))
    if len(indices) != tensor.ndim:
        raise TbeError(f"'{tensor.name}' has {tensor.ndim} axes, but {len(indices)} indices")
    return _Term("element", (tensor, *indices))


def reduce_axis(dom: Sequence[int], name: str = "rv") -> _Term:
    return _Term("axis", (int(dom[0]), int(dom[1])))


class _Domain:
    """Every tensor here has an axis for each of `axes`, of 1 where it does not vary."""

    def __init__(self, axes: Sequence[_Term]) -> None:
        self.axes = axes
        self.extents = [axis.operands[1] - axis.operands[0] for axis in axes]

    def _position(self, axis: _Term) -> int:
        for index, known in enumerate(self.axes):
            if known is axis:
                return index
        raise TbeError("a reduce_axis is used outside tvm.sum, tvm.max or tvm.min")

    def _affine(self, index: Any) -> list[int]:
        """Its step along each axis, and then its first value."""
        if isinstance(index, numbers.Integral):
            return [0] * len(self.axes) + [int(index)]
        if index.call == "axis":
            position = self._position(index)
            return [int(each == position) for each in range(len(self.axes))] + [index.operands[0]]
        if index.call in ("vadd", "vsub", "vmul"):
            left, right = map(self._affine, index.operands)
            if index.call != "vmul":
                return [a + b if index.call == "vadd" else a - b for a, b in zip(left, right)]
            for factor, other in ((left, right), (right, left)):
                if not any(factor[:-1]):
                    return [factor[-1] * part for part in other]
        unsupported("an index in tvm.compute that is not a sum of multiples of the axes")

    def _read(self, tensor: Tensor, indices: Sequence[Any]) -> Tensor:
        lines = [self._affine(index) for index in indices]
        for line, extent in zip(lines, tensor.extents):
            last = line[-1] + sum(step * (count - 1) for step, count in zip(line, self.extents))
            if min(line) < 0 or last >= extent:
                unsupported(f"a tvm.compute index that runs backwards or leaves '{tensor.name}'")
        *strides, offset = (sum(line[part] * stride
                                for line, stride in zip(lines, dense_strides(tensor.extents)))
                            for part in range(len(self.axes) + 1))
        return strided_view(tensor, [extent if stride else 1
                                     for extent, stride in zip(self.extents, strides)],
                            strides, offset)

    def evaluate(self, term: Any) -> Any:
        if not isinstance(term, _Term):
            return term
        if term.call == "element":
            return self._read(term.operands[0], term.operands[1:])
        if term.call == "axis":
            return apply("iota", self.extents, self._position(term)) + term.operands[0]
        if term.call.startswith("reduce_"):
            body, axes = term.operands
            inner = _Domain([*self.axes, *axes])
            values = inner.evaluate(body)
            whole = elementwise.broadcast(values, [*values.extents[:len(self.axes)],
                                                   *inner.extents[len(self.axes):]])
            return getattr(reductions, term.call)(whole, range(len(self.axes), whole.ndim))
        return _combine(term.call, [self.evaluate(operand) for operand in term.operands])


_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def _combine(call: str, values: list[Any]) -> Any:
    if call == "cast":
        return values[0].astype(values[1])
    if call == "vsel" and not isinstance(values[0], Tensor):
        return values[1] if values[0] else values[2]
    if call in ("vadd", "vmul", "vmax", "vmin", *_MIRRORED) and not isinstance(values[0], Tensor):
        call, values = _MIRRORED.get(call, call), values[::-1]
    if call in _MIRRORED:
        return elementwise.vcmp(values[0], values[1], call)
    if call == "floordiv":
        multiple = values[0] - elementwise.arithmetic("vmod", *values)
        return (multiple / values[1]).astype(multiple.dtype)
    if call in ("vsub", "vdiv"):
        return elementwise.arithmetic(call, *values)
    if call in ("floor", "ceil", "trunc", "round"):
        return apply(call, values[0]).astype(values[0].dtype)
    return getattr(elementwise, call)(*values)


_tags: list[str] = []


@contextlib.contextmanager
def tag_scope(tag: str) -> Iterator[None]:
    _tags.append(tag)
    try:
        yield
    finally:
        _tags.pop()


def compute(shape: Any, fcompute: Callable[..., Any], name: str = "compute", tag: str = "",
            attrs: Any = None) -> Any:
    extents = require_shape(shape)
    axes = [reduce_axis((0, extent)) for extent in extents]
    parameters = inspect.signature(fcompute).parameters.values()
    if len(parameters) != len(axes) and not any(
            each.kind == each.VAR_POSITIONAL or each.default is not each.empty
            for each in parameters):
        raise TbeError(f"the formula takes {len(parameters)} indices, but the shape is {extents}")
    formula = fcompute(*axes)
    if "elewise_binary_phony" in (tag, *_tags[-1:]):
        formula = formula.operands[0]  # the other is there only to count as used
    results = [elementwise.broadcast(_Domain(axes).evaluate(term), extents)
               for term in (formula if isinstance(formula, (list, tuple)) else [formula])]
    for result in results:
        result.name = result.op.name = name
        result.op.attrs = dict(attrs or {})
    return results if isinstance(formula, (list, tuple)) else results[0]


def _function(call: str) -> Callable[..., _Term]:
    return lambda *operands: _Term(call, operands)


def _chain(call: str) -> Callable[..., Any]:
    def chain(*terms: Any) -> Any:
        return terms[0] if len(terms) == 1 else _Term(call, (terms[0], chain(*terms[1:])))

    return chain


def _reducer(name: str, pairwise: str) -> Callable[..., _Term]:
    def reducer(expr: Any, axis: Any = None, *more: Any) -> _Term:
        axes = axis if isinstance(axis, (list, tuple)) else [axis]
        if all(isinstance(each, _Term) and each.call == "axis" for each in axes):
            return _Term(f"reduce_{name}", (expr, axes))
        return _Term(pairwise, (expr, _chain(pairwise)(axis, *more)))

    return reducer


EXPORTS = {
    **{name: _function(f"v{name}") for name in
       ("exp", "log", "sqrt", "rsqrt", "abs", "relu", "tanh", "erf", "sigmoid", "div")},
    **{name: _function(name) for name in ("floor", "ceil", "trunc", "round", "floordiv")},
    **{name: _function("vsel") for name in ("select", "Select", "if_then_else")},
    "power": _function("vpow"), "all": _chain("vand"), "any": _chain("vor"),
    "sum": _reducer("sum", "vadd"), "max": _reducer("max", "vmax"), "min": _reducer("min", "vmin"),
}
