"""`auto_schedule` and `build`, and what operators written for dynamic shapes put around them."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from aicsim.tbe.arguments import Argument, Kernel, Slot, deliver
from aicsim.tbe.dsl.graph import Tensor, require_tensor
from aicsim.tbe.dsl.lowering import Lowering
from aicsim.tbe.dtypes import bits_of
from aicsim.tbe.errors import Missing, TbeError, unsupported, users_line
from aicsim.tbe.support.registration import get_context
from aicsim.tbe.support.shapes import unify_broadcast_shapes, wrap_axes_to_positive
from aicsim.tbe.target import current_target


class Schedule:
    """Only a token. The schedule is chosen when the chip and the job's tiling are known."""

    def __init__(self, outputs: list[Tensor]) -> None:
        self.cce_special = {"tensor_list": [], "orign_out_tensor": outputs,
                            "real_out_tensor": outputs}

    def __getitem__(self, tensor: Any) -> NoReturn:
        unsupported("scheduling a stage by hand", "set the job's tiling instead")

    def __getattr__(self, name: str) -> Missing:
        return Missing(f"Schedule.{name}")


def auto_schedule(outs: Any, option: Any = None) -> Schedule:
    listed = outs if isinstance(outs, (list, tuple)) else [outs]
    return Schedule([require_tensor(tensor, "auto_schedule") for tensor in listed])


def build(sch: Any, config_map: Mapping[str, Any] | None = None) -> None:
    config = config_map or {}
    listed = list(config.get("tensor_list") or ())
    if listed and isinstance(listed[0], (list, tuple)):
        listed = list(listed[0])  # a list for each case of `classify`, which gives one
    tensors = [require_tensor(tensor, "tensor_list") for tensor in listed if tensor is not None]
    inputs = list(dict.fromkeys(tensor for tensor in tensors if tensor.call == "placeholder"))
    outputs = [tensor for index, tensor in enumerate(tensors)
               if tensor.call != "placeholder" or tensor in tensors[:index]]
    if not outputs:
        raise TbeError("the build's tensor_list must have the placeholders and then the results")
    name = str(config.get("name") or "cce_op")
    where = users_line()

    def write(given_inputs: list[Argument], given_outputs: list[Argument]) -> str:
        names = {tensor: given.name for tensor, given in zip(inputs, given_inputs)}
        results = []
        for tensor, given in zip(outputs, given_outputs):
            if bits_of(given.dtype) != bits_of(tensor.dtype) or given.dtype == tensor.narrow_dtype:
                narrow = tensor.astype(given.dtype)
                narrow.where, tensor = tensor.where, narrow
            results.append((given.name, tensor))
        return Lowering(name, names, where).write(results)

    def slots(chosen: list[Tensor]) -> list[Slot]:
        return [Slot(x.name, x.dtype, x.extents, x.narrow_dtype) for x in chosen]

    deliver(Kernel(name, slots(inputs), slots(outputs), write, False, where), current_target())


cce_build_code = build


def classify(ins: Sequence[Any], mode: str, extra_params: Any = None) -> list[list[Any]]:
    """The one case that static shapes fall into."""
    if mode in ("elewise", "broadcast"):
        *shapes, _ = unify_broadcast_shapes([tensor["shape"] or [1] for tensor in ins])
        return [[{**tensor, "shape": shape, "range": [(extent, extent) for extent in shape]}
                 for tensor, shape in zip(ins, shapes)]]
    if mode != "reduce":
        unsupported(f"classify in the mode {mode!r}")
    rank = len(ins[0]["shape"])
    case = [dict(tensor) for tensor in ins]
    for axes in (tensor for tensor in case if tensor.get("rel_pos_to_reduce") == "axis"):
        value = axes.get("value", axes.get("const_value"))
        if value is None:
            unsupported("a reduction whose axes are known only when it runs")
        axes["value"] = wrap_axes_to_positive(value, rank)
    return [case]


def compute(operator: Any = None) -> contextlib.nullcontext[None]:
    return contextlib.nullcontext()


EXPORTS = {"get_context": get_context, "get_op_context": get_context,
           "add_compile_info": get_context().add_compile_info}
