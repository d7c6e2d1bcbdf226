"""The few functions of the toolkit's `impl.util` that operators outside it borrow."""

from collections.abc import Collection
from typing import Any

from aicsim.tbe.dsl import elementwise
from aicsim.tbe.dsl.graph import Tensor
from aicsim.tbe.errors import TbeError
from aicsim.tbe.target import target_for_query


def ceil(value: int, factor: int) -> int:
    return (value + factor - 1) // factor


def align(value: int, factor: int) -> int:
    return ceil(value, factor) * factor


def is_unknown(tensors: Any) -> bool:
    listed = tensors if isinstance(tensors, (list, tuple)) else [tensors]
    return any(extent < 0 for tensor in listed if tensor for extent in tensor["shape"])


is_dynamic_input = is_unknown_rank_input = is_unknown


def check_op_impl_mode(impl_mode: Any, support_list: Collection[str], op_name: str = "") -> None:
    if impl_mode and impl_mode not in support_list:
        raise TbeError(f"{op_name}: impl_mode must be one of {support_list}, not {impl_mode}")


def after_v200() -> bool:
    return not target_for_query().is_coupled


is_v220 = is_support_inf_nan = after_v200


def sign(x: Tensor) -> Tensor:
    return elementwise.vcmpsel(x, 0, "gt", 1, elementwise.vcmpsel(x, 0, "lt", -1, 0))


def check_batchmatmul_fuse(x: Tensor) -> bool:
    """Whether x comes from another operator, which it never does here."""
    return False
