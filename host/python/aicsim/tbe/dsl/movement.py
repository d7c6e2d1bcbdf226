"""The DSL's calls that rearrange elements. Each is a launch of its own, from GM to GM."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from aicsim.tbe.dsl import elementwise, reductions
from aicsim.tbe.dsl.graph import Move, Tensor, apply, require_shape, require_tensor
from aicsim.tbe.errors import TbeError, unsupported
from aicsim.tbe.support.shapes import wrap_axes_to_positive


def dense_strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1:]) for axis in range(len(shape))]


def reshape(tensor: Any, shape: Any) -> Tensor:
    x, extents = require_tensor(tensor, "reshape"), require_shape(shape)
    if math.prod(extents) != math.prod(x.extents):
        raise TbeError(f"{list(x.extents)} cannot become {extents}")
    if extents == [1] * (len(extents) - x.ndim) + list(x.extents):
        return apply("broadcast", x, extents)
    return Tensor("reshape", [x], extents, x.dtype)


def strided_view(x: Tensor, extents: Sequence[int], strides: Sequence[int], offset: int) -> Tensor:
    dense = dense_strides(extents)
    if math.prod(extents) == math.prod(x.extents) and all(
            extent == 1 or stride == packed
            for extent, stride, packed in zip(extents, strides, dense)):
        return reshape(x, extents)
    return Tensor("movement", [Move(x, extents, strides, dense, offset)], extents, x.dtype)


def transpose(tensor: Any, axes: Any) -> Tensor:
    x = require_tensor(tensor, "transpose")
    order = wrap_axes_to_positive(axes, x.ndim)
    if sorted(order) != list(range(x.ndim)):
        raise TbeError(f"{list(axes)} is not an order of {x.ndim} axes")
    strides = dense_strides(x.extents)
    return strided_view(x, [x.extents[axis] for axis in order],
                        [strides[axis] for axis in order], 0)


def _slice(tensor: Any, begin: Any, end: Any, stride: Any = None) -> Tensor:
    x = require_tensor(tensor, "slice")
    spans = [range(first, last, step) for first, last, step in
             zip(require_shape(begin), require_shape(end), stride or [1] * x.ndim)]
    if len(spans) != x.ndim or not all(span and 0 <= span[0] <= span[-1] < extent
                                       for span, extent in zip(spans, x.extents)):
        raise TbeError(f"{list(x.extents)} has no slice from {list(begin)} to {list(end)}")
    strides = dense_strides(x.extents)
    return strided_view(x, [len(span) for span in spans],
                        [span.step * step for span, step in zip(spans, strides)],
                        sum(span.start * step for span, step in zip(spans, strides)))


def _part(x: Tensor, axis: int, first: int, end: int) -> Tensor:
    return _slice(x, [first if each == axis else 0 for each in range(x.ndim)],
                  [end if each == axis else x.extents[each] for each in range(x.ndim)])


def split(data: Any, split_dim: int, size_splits: Sequence[int]) -> list[Tensor]:
    x = require_tensor(data, "split")
    [axis] = wrap_axes_to_positive(split_dim, x.ndim)
    edges = [0, *itertools.accumulate(size_splits)]
    return [_part(x, axis, first, end) for first, end in itertools.pairwise(edges)]


def concat(raw_tensors: Sequence[Any], axis: int) -> Tensor:
    tensors = [require_tensor(tensor, "concat") for tensor in raw_tensors]
    [axis] = wrap_axes_to_positive(axis, tensors[0].ndim)
    if len({(x.dtype, x.extents[:axis], x.extents[axis + 1:]) for x in tensors}) > 1:
        raise TbeError(f"concat needs tensors that differ only along axis {axis}: {tensors}")
    edges = [0, *itertools.accumulate(x.extents[axis] for x in tensors)]
    shape = [*tensors[0].extents[:axis], edges[-1], *tensors[0].extents[axis + 1:]]
    strides = dense_strides(shape)
    return Tensor("movement", [Move(x, x.extents, dense_strides(x.extents), strides, 0,
                                    first * strides[axis]) for x, first in zip(tensors, edges)],
                  shape, tensors[0].dtype)


def gather(params: Any, indices: Any, axis: int | None = None, batch_dims: int = 0,
           **options: Any) -> Tensor:
    x, chosen = require_tensor(params, "gather"), require_tensor(indices, "gather")
    if batch_dims:
        unsupported("gather with batch_dims")
    [axis] = wrap_axes_to_positive(axis or 0, x.ndim)
    outer, inner = math.prod(x.extents[:axis]), math.prod(x.extents[axis + 1:])
    box = [outer, math.prod(chosen.extents), inner]
    move = Move(x, box, [x.extents[axis] * inner, 0, 1], dense_strides(box),
                lookup=(chosen, x.extents[axis], inner, [0, 1, 0]))
    return Tensor("movement", [move], (*x.extents[:axis], *chosen.extents, *x.extents[axis + 1:]),
                  x.dtype)


def _inplace(combine: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    def inplace(lhs: Tensor, inplace_ids: Any, rhs: Tensor) -> Tensor:
        if isinstance(inplace_ids, int):
            inplace_ids, rhs = [inplace_ids], reshape(rhs, [1, *lhs.extents[1:]])
        rows: dict[int, Tensor] = {}
        for index, row in enumerate(inplace_ids):
            rows[row] = combine(rows.get(row) or _part(lhs, 0, row, row + 1),
                                _part(rhs, 0, index, index + 1))
        edges = sorted({0, lhs.extents[0], *rows, *(row + 1 for row in rows)})
        return concat([rows[first].astype(lhs.dtype) if first in rows else _part(lhs, 0, first, end)
                       for first, end in itertools.pairwise(edges)], 0)

    return inplace


inplace_add, inplace_sub = _inplace(elementwise.vadd), _inplace(elementwise.vsub)
inplace_update = _inplace(lambda old, new: new)


def _segments(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def segments(tensor: Tensor, segment_ids: Sequence[int], num_segments: int,
                 init_value: float = 0) -> Tensor:
        rows = []
        for segment in range(num_segments):
            members = [_part(tensor, 0, row, row + 1) for row, owner in enumerate(segment_ids)
                       if owner == segment]
            rows.append(reduce(concat(members, 0), 0, True) if members else
                        elementwise.broadcast(init_value, [1, *tensor.extents[1:]], tensor.dtype))
        return concat(rows, 0)

    return segments


EXPORTS = {"slice": _slice,
           **{f"unsorted_segment_{name}": _segments(getattr(reductions, f"reduce_{name}"))
              for name in ("sum", "mean", "prod", "max", "min")}}
