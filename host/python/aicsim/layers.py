"""Layers written in Python: functions that wire operators and other layers together."""

import inspect
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy.typing as npt

from aicsim import _core, tbe
from aicsim._arrays import pack
from aicsim._bridge import error_in, like_default, to_json
from aicsim.declarations import Function, Operator
from aicsim.errors import InputError
from aicsim.tensors import TensorSpec

_layers: dict[str, "Layer"] = {}  # by lower-case name, as the library has them
_innermost = threading.local()


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of the layer that is being built."""

    id: int
    shape: tuple[int, ...]
    dtype: str
    format: str | None


class Builder:
    """What a layer's function adds its nodes to. Their shapes are inferred at once."""

    def __init__(self) -> None:
        self._values: set[Value] = set()

    def add(self, op: "str | Layer | Operator",
            inputs: Sequence[Value | None] | Mapping[str, Value | None],
            parameters: Mapping[str, Any] | None = None, *, name: str = "",
            engine: str | None = None, **more: Any) -> list[Value]:
        """A node of an operator or a layer, and its outputs. Other keywords are parameters too."""
        self._check_is_open()
        ids = ({key: value and self._id_of(value) for key, value in inputs.items()}
               if isinstance(inputs, Mapping)
               else [None if value is None else self._id_of(value) for value in inputs])
        added = _core.add_layer_node(to_json({
            "op": op if isinstance(op, str) else op.register().name, "inputs": ids, "name": name,
            "engine": engine, "parameters": {**(parameters or {}), **more}}))
        return [self._value(described) for described in json.loads(added)]

    def emit(self, op: "str | Layer | Operator",
             inputs: Sequence[Value | None] | Mapping[str, Value | None],
             parameters: Mapping[str, Any] | None = None, **more: Any) -> Value:
        """The first output of add()."""
        return self.add(op, inputs, parameters, **more)[0]

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        """At no cost. One extent may be -1, for the rest."""
        return self.emit("Reshape", [x], shape=shape)

    def constant(self, values: npt.ArrayLike, dtype: Any = None, name: str = "constant") -> Value:
        self._check_is_open()
        return self._value(json.loads(_core.add_layer_constant(pack(values, dtype), name)))

    def _check_is_open(self) -> None:
        if getattr(_innermost, "builder", None) is not self:
            raise InputError("a builder is of use only within its layer's function")

    def _value(self, described: Mapping[str, Any]) -> Value:
        value = Value(described["id"], tuple(described["shape"]), described["dtype"],
                      described["format"])
        self._values.add(value)
        return value

    def _id_of(self, value: Any) -> int:
        if not isinstance(value, Value) or value not in self._values:
            raise InputError(f"expected an input of this layer or a value made in it, but this is "
                             f"a {type(value).__name__}; constant() makes a value of an array")
        return value.id


class Layer:
    """What @aicsim.layer makes of a function."""

    def __init__(self, function: Callable[..., Any], name: str, outputs: Sequence[str]) -> None:
        self.name = name
        self.outputs = [outputs] if isinstance(outputs, str) else list(outputs)
        self._function = function
        self._shapes: Callable[..., Any] | None = None
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters or any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
                                 for one in parameters):
            raise error_in(function, "a layer's function takes a builder, then its inputs, then * "
                                     "and its parameters, each by a name of its own")
        self._inputs = {one.name: one for one in parameters[1:] if one.kind != one.KEYWORD_ONLY}
        self._parameters = {one.name: one for one in parameters if one.kind == one.KEYWORD_ONLY}

    def infer(self, function: Function) -> Function:
        """A decorator for the shape function, which the nodes' outputs are checked against.

        It names the inputs and parameters that it wants, and returns a TensorSpec for each output.
        """
        self._shapes = function
        self.register()
        return function

    def register(self) -> "Layer":
        """Makes its name mean this layer again."""
        description = to_json({
            "name": self.name, "outputs": self.outputs, "infers": self._shapes is not None,
            "description": (inspect.getdoc(self._function) or "").partition("\n")[0],
            "inputs": [name + ("" if one.default is one.empty else "?")
                       for name, one in self._inputs.items()],
            # Null is the library's word for a required one, so a default of None goes as text.
            "parameters": to_json({
                name: None if one.default is one.empty else "None" if one.default is None
                else one.default for name, one in self._parameters.items()})})
        _core.register_layer(description)
        _layers[self.name.lower()] = self
        return self

    def _typed(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        return {name: None if value == "None" and self._parameters[name].default is None
                else like_default(value, self._parameters.get(name))
                for name, value in parameters.items()}


def layer(name: str | None = None, *,
          outputs: Sequence[str] = ("y",)) -> Callable[[Callable[..., Any]], Layer]:
    """Registers a function `(builder, inputs..., *, parameters...)` that returns the outputs.

    An input with a default is optional. Left out, `name` is the function's.
    """
    if callable(name):
        raise error_in(name, "write @aicsim.layer(), with its brackets")
    return lambda function: Layer(function, name or function.__name__, outputs).register()


def registered_layers() -> dict[str, dict[str, Any]]:
    """The `description`, `inputs`, `outputs` and `parameters` of each layer, by name."""
    return {one["name"]: one for one in json.loads(_core.describe_layers())}


# The rest is called by host/python/layers.cpp.

def _load(file: str) -> None:
    tbe.load_module(file)


def _as_list(returned: Any) -> list[Any]:
    return list(returned) if isinstance(returned, (list, tuple)) else [returned]


def _build(name: str, inputs: dict[str, Any], parameters: dict[str, Any]) -> list[int]:
    declared, builder = _layers[name.lower()], Builder()
    values = [builder._value(inputs[key]) if key in inputs else None for key in declared._inputs]
    outer, _innermost.builder = getattr(_innermost, "builder", None), builder
    try:
        returned = declared._function(builder, *values, **declared._typed(parameters))
    finally:
        _innermost.builder = outer
    try:
        return [builder._id_of(value) for value in _as_list(returned)]
    except InputError as error:
        raise error_in(declared._function, f"in what this returns, {error.cause}") from None


def _infer(name: str, inputs: dict[str, Any], parameters: dict[str, Any]) -> list[dict[str, Any]]:
    declared = _layers[name.lower()]
    assert declared._shapes is not None
    given = dict.fromkeys(declared._inputs) | declared._typed(parameters) | {
        key: TensorSpec(one["shape"], one["dtype"], one["format"]) for key, one in inputs.items()}
    wanted = inspect.signature(declared._shapes).parameters
    if unknown := wanted.keys() - given.keys():
        raise error_in(declared._shapes, f"{name} has no input or parameter '{min(unknown)}'")
    specs = _as_list(declared._shapes(**{key: given[key] for key in wanted}))
    if not all(isinstance(spec, TensorSpec) for spec in specs):
        raise error_in(declared._shapes, f"expected aicsim.TensorSpecs, but got {specs!r}")
    return [spec.as_dict() for spec in specs]
