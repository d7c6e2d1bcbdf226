"""`shape_util`: arithmetic on shapes and axes."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

from aicsim.tbe.errors import TbeError

_Shape = Sequence[int]


def shape_to_list(shape: Iterable[Any]) -> list[int]:
    return [int(extent) for extent in shape]


def get_shape_size(shape: _Shape) -> int:
    return math.prod(shape)


def scalar2tensor_one(shape: Any) -> Any:
    return [1] if isinstance(shape, (list, tuple)) and not shape else shape


def squeeze_shape(shape: _Shape) -> list[int]:
    return [extent for extent in shape if extent > 1] or [1]


def unify_broadcast_shapes(shapes: Sequence[_Shape], op_name: str = "") -> tuple[list[int], ...]:
    """Each shape with the same number of axes, and then what they broadcast to."""
    rank = max(map(len, shapes))
    padded = [[1] * (rank - len(shape)) + shape_to_list(shape) for shape in shapes]
    if any(len(set(extents) - {1}) > 1 for extents in zip(*padded)):
        listed = " and ".join(str(shape_to_list(shape)) for shape in shapes)
        raise TbeError(f"the shapes {listed} do not broadcast")
    return (*padded, [min(set(extents) - {1}, default=1) for extents in zip(*padded)])


def broadcast_shapes(shape1: _Shape, shape2: _Shape, op_name: str = "", param_name_input1: str = "",
                     param_name_input2: str = "") -> tuple[list[int], ...]:
    return unify_broadcast_shapes([shape1, shape2])


def produce_shapes(shape1: _Shape, shape2: _Shape) -> tuple[list[int], ...]:
    return unify_broadcast_shapes([shape1, shape2])


def refine_shapes_for_broadcast(shape1: _Shape, shape2: _Shape) -> tuple[list[int], list[int]]:
    """Merges neighbouring axes that broadcast alike."""
    first, second, _ = unify_broadcast_shapes([shape1, shape2])
    pairs = [pair for pair in zip(first, second) if pair != (1, 1)] or [(1, 1)]
    runs = [list(run) for _, run in itertools.groupby(pairs, lambda p: (p[0] == 1, p[1] == 1))]
    return ([math.prod(pair[0] for pair in run) for run in runs],
            [math.prod(pair[1] for pair in run) for run in runs])


def wrap_axes_to_positive(axes: Any, rank: int) -> list[int]:
    listed = list(axes) if isinstance(axes, Iterable) else [axes]
    for axis in listed:
        if not hasattr(axis, "__index__") or not -rank <= axis < rank:
            raise TbeError(f"a tensor of {rank} axes has no axis {axis!r}")
    return [int(axis) % rank for axis in listed]


def axis_check(shape_len: int, axis: Any) -> Any:
    axes = wrap_axes_to_positive(axis, shape_len)
    return sorted(set(axes)) if isinstance(axis, Iterable) else axes[0]


def refine_axis(axis: Any, shape: _Shape) -> list[int]:
    return [each for each in wrap_axes_to_positive(axis, len(shape)) if shape[each] > 1]


def shape_refine(shape: _Shape, reduce_axis: Any = None, keep_dims: bool = True) -> Any:
    """Drops the axes of 1, unless that would lose one that is reduced."""
    if reduce_axis is None:
        return squeeze_shape(shape)
    axes = list(reduce_axis) if isinstance(reduce_axis, Iterable) else [reduce_axis]
    real = sorted(refine_axis(axes, shape))
    if len(real) < len(axes) and (keep_dims or not real):
        return shape, axes
    return squeeze_shape(shape), [sum(extent > 1 for extent in shape[:axis]) for axis in real]


def simplify_axis_shape(shape: _Shape, axis: Any) -> tuple[list[int], list[int]]:
    """Merges neighbouring axes that are both reduced, or both not."""
    reduced = wrap_axes_to_positive(axis, len(shape))
    if not reduced:
        return [1, math.prod(shape)], [0]
    runs = [(is_reduced, math.prod(shape[index] for index in run)) for is_reduced, run in
            itertools.groupby(range(len(shape)), lambda index: index in reduced)]
    return [extent for _, extent in runs], [index for index, run in enumerate(runs) if run[0]]


def refine_shape_axes(shape: _Shape, axes: Any) -> tuple[list[int], list[int]]:
    """The same, without the axes of 1."""
    if len(shape) == 1:
        return list(shape), axes
    real = [sum(extent > 1 for extent in shape[:axis]) for axis in refine_axis(axes, shape)]
    return simplify_axis_shape(squeeze_shape(shape), real) if real else ([math.prod(shape)], [])


def axis_transform_5d(axis: int, data_format: str) -> int:
    """The axis of NC1HWC0 that an axis of the original format became."""
    if data_format not in ("NCHW", "NHWC"):
        return axis
    position = "NCHW".index(data_format[axis])
    return position - 5 if axis < 0 else position


def compare_tensor_dict_key(dict1: Any, dict2: Any, dict_key: str) -> None:
    def value_in(tensor: Any) -> Any:
        if not isinstance(tensor, dict) or dict_key not in tensor:
            raise TbeError(f"{tensor!r} has no key '{dict_key}'")
        value = tensor[dict_key]
        return value.lower() if isinstance(value, str) else (
            list(value) if isinstance(value, tuple) else value)

    if value_in(dict1) != value_in(dict2):
        raise TbeError(f"the tensors must have the same {dict_key}, not {dict1[dict_key]} and "
                       f"{dict2[dict_key]}")


def variable_shape(inputs: Sequence[Any], op_mode: str = "elewise") -> list[list[int]]:
    """Every shape is known when aicsim builds, so nothing in these varies."""
    return [shape_to_list(tensor["shape"]) for tensor in inputs]


def cast(x: Any, dtype: str) -> Any:
    return x.astype(dtype)


EXPORTS = {"axis_transfrom_5d": axis_transform_5d}
