"""Finds and calls the function of an operator in TBE's or TIK's style, for built_kernel.cpp."""

import contextlib
import functools
import inspect
import json
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from aicsim import _core, declarations, tbe
from aicsim._bridge import error_in, like_default
from aicsim.errors import InputError
from aicsim.tbe.support.checks import declared_kinds

Entry = Callable[..., Any]
_BYTES = {"bool", "int8", "uint8"}  # the vendor's functions hold a bool in any of these


class _Provided(threading.local):
    entry: "Entry | tbe.Built | None" = None


_provided = _Provided()


@contextlib.contextmanager
def provided(entry: "Entry | tbe.Built | None") -> Iterator[None]:
    """Meanwhile a job's `kernel` is this, which need not be in any file."""
    before, _provided.entry = _provided.entry, entry
    try:
        yield
    finally:
        _provided.entry = before


@functools.lru_cache(maxsize=64)
def _load(file: str, function: str, root: str) -> Entry:
    return tbe.load_entry(file, function or None, root=root or None)


def forget() -> None:
    """Before each job, since a file may have been edited, or a function's globals changed."""
    _load.cache_clear()
    _call.cache_clear()


def _find(entry: dict[str, str]) -> "Entry | tbe.Built":
    if entry["declaration"]:
        return declarations._declarations[entry["declaration"]].functions["implementation"]
    if _provided.entry is not None:
        return _provided.entry
    return _load(entry["file"], entry["function"], entry["root"])


def knobs_of(entry: dict[str, str]) -> list[dict[str, Any]]:
    return [{"name": name, "min": least, "max": most}
            for name, (least, most) in getattr(_find(entry), "aicsim_knobs", {}).items()]


def _members(tensors: dict[str, Any]) -> dict[str, Any]:
    """With each list's members by their own names."""
    members: dict[str, Any] = {}
    for name, given in tensors.items():
        members |= ({f"{name}{i}": member for i, member in enumerate(given)}
                    if isinstance(given, list) else {name: given})
    return members


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


@functools.lru_cache(maxsize=16)
def _call(function: Entry, chip: str, text: str) -> tbe.Built:
    """The library asks for one build several times: to choose an algorithm, and to compile."""
    inputs, outputs, attrs, _ = json.loads(text)
    inputs, outputs = ({name: _without_nulls(tensor) for name, tensor in tensors.items()}
                       for tensors in (inputs, outputs))
    return tbe.build_operator(function, inputs, outputs, attrs, chip=chip)


def _check_output(function: Any, tensor: tbe.Argument, given: dict[str, Any]) -> None:
    is_same_type = tensor.dtype == given["dtype"] or {tensor.dtype, given["dtype"]} <= _BYTES
    # A kernel may round its tensors up to whole blocks.
    if is_same_type and math.prod(tensor.shape) >= math.prod(given["shape"]):
        return
    raise error_in(function, f"this builds '{tensor.name}' as {tensor.dtype} {list(tensor.shape)}, "
                             f"but the output is {given['dtype']} {given['shape']}")


def _outputs_taken(outputs: dict[str, Any], parameters: set[str]) -> dict[str, Any]:
    """Without the last ones, if the function names all the others and has no parameter to spare."""
    first = list(outputs)[:len(parameters)]
    return {name: outputs[name] for name in first} if first and parameters == {*first} else outputs


def build(entry: dict[str, str], inputs: dict[str, Any], outputs: dict[str, Any],
          attrs: dict[str, Any], chip: str, tiling: dict[str, int], defaulted: Sequence[str] = (),
          is_untyped: bool = False, may_omit_outputs: bool = False) -> dict[str, Any]:
    function = _find(entry)
    knobs: dict[str, int] = {}
    if isinstance(function, tbe.Built):
        built = function
    else:
        parameters = inspect.signature(function).parameters
        attrs = {name: like_default(value, parameters.get(name)) if is_untyped else value
                 for name, value in attrs.items() if name in parameters or name not in defaulted}
        if all(name in parameters for name, tensor in inputs.items() if tensor):
            inputs = {name: tensor for name, tensor in inputs.items() if name in parameters}
        knobs = {name: tiling.get(name, attrs.get(name, parameters[name].default))
                 for name in getattr(function, "aicsim_knobs", ())}
        if may_omit_outputs:
            outputs = _outputs_taken(outputs, parameters.keys() - inputs.keys() - attrs.keys()
                                     - knobs.keys() - {"kernel_name", "impl_mode"})
        facts = _core.chip_facts(chip)  # two variants of a chip may share a name
        built = _call(function, chip, json.dumps([inputs, outputs, attrs | knobs, facts]))

    given, asked = _members(inputs), _members(outputs)
    made = {}
    for tensor in built.outputs:
        wanted = asked.get(tensor.name) or given.get(tensor.name)
        if wanted:
            _check_output(function, tensor, wanted)
        made[tensor.name] = {"name": tensor.name, "dtype": tensor.dtype, "format": tensor.format,
                             "shape": tensor.shape} | (wanted or {})
    if may_omit_outputs and not isinstance(function, tbe.Built):
        kinds = declared_kinds(function)
        while (len(asked) > 1 and (last := list(asked)[-1]) not in made
               and kinds.get(last) == "option_output"):
            del asked[last]
    names = []
    for name in asked:
        members = [f"{name}{i}" for i in range(len(made)) if f"{name}{i}" in made]
        if name not in made and not members:
            raise InputError(f"{built.name} does not build '{name}'; it builds {', '.join(made)}",
                             key=f"outputs.{name}")
        names += [name] if name in made else members
    if is_untyped:
        names = list(made)
    return {"name": built.name, "recipe": built.recipe, "knobs": knobs, "files": list(built.files),
            "outputs": [made[name] for name in names],
            "unwanted": [tensor for name, tensor in made.items()
                         if name not in names and name not in given]}
