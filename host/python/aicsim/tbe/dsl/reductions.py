"""The DSL's reductions."""

from collections.abc import Callable, Iterable
from typing import Any

from aicsim.tbe.dsl.graph import Tensor, apply, require_tensor
from aicsim.tbe.support.shapes import wrap_axes_to_positive


def _reduction(call: str) -> Callable[..., Tensor]:
    def reduction(raw_tensor: Any, axis: Any, keepdims: Any = False, impl_mode: Any = None,
                  priority_flag: Any = None) -> Tensor:
        x = require_tensor(raw_tensor, call)
        axes = sorted(set(wrap_axes_to_positive(range(x.ndim) if axis is None else axis, x.ndim)))
        if not axes:
            return x
        if call in ("reduce_all", "reduce_any"):
            return apply(call, x.astype("bool"), axes, bool(keepdims)).astype(x.dtype)
        result = apply(call, x, axes, bool(keepdims))
        # The vendor's tensors have at least one axis.
        return result if result.extents else apply("broadcast", result, [1])

    return reduction


reduce_sum, reduce_prod, reduce_mean, reduce_max, reduce_min, reduce_all, reduce_any = (
    _reduction(f"reduce_{name}") for name in ("sum", "prod", "mean", "max", "min", "all", "any"))


def tuple_sum(input_tensor_list: Iterable[Any], axis: Any, keepdims: Any = False) -> list[Tensor]:
    return [reduce_sum(tensor, axis, keepdims) for tensor in input_tensor_list]


EXPORTS = {"sum": reduce_sum}
