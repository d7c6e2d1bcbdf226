"""Operators that are declared in Python: a prototype, and any of a reference and kernels."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any, TypeVar

import numpy as np

from aicsim import _core, tbe
from aicsim._arrays import DTYPES, Array, dtype_name
from aicsim._bridge import error_in, to_json
from aicsim.errors import InputError
from aicsim.tensors import TensorSpec

Function = TypeVar("Function", bound=Callable[..., Any])
_SCALAR_TYPES = {bool: "bool", int: "int", float: "float", str: "string"}

# The library knows a declaration by its key. One that is made again replaces the earlier.
_declarations: dict[str, "Operator"] = {}


@dataclass(frozen=True)
class Input:
    """A variadic input `x` stands for x0, x1, ...; `fill` is the range of its random values."""

    dtypes: Sequence[Any] = DTYPES
    _: KW_ONLY
    optional: bool = False
    variadic: bool = False
    fill: tuple[float, float] = (-1, 1)
    description: str = ""


@dataclass(frozen=True)
class Output:
    """Only the last may be variadic."""

    _: KW_ONLY
    variadic: bool = False
    description: str = ""


@dataclass(frozen=True)
class Attr:
    """Without a default it is required, unless it is `optional`.

    The types are bool, int, float, string, dtype, bools, ints, floats, strings and int_lists.
    """

    type: str
    default: Any = None
    _: KW_ONLY
    choices: Sequence[str] = ()
    optional: bool = False
    description: str = ""


def _as_input(given: Input | Sequence[Any]) -> Input:
    if isinstance(given, Input):
        return given
    return Input([given] if isinstance(given, str) else given)


def _as_attr(name: str, given: Any) -> Attr:
    """From a type, which makes it required, or from its default."""
    if isinstance(given, Attr):
        return given
    if isinstance(given, type) and given in _SCALAR_TYPES:
        return Attr(_SCALAR_TYPES[given])
    if type(given) in _SCALAR_TYPES:
        return Attr(_SCALAR_TYPES[type(given)], given)
    kinds = {type(item) for item in given} if isinstance(given, (list, tuple)) else {object}
    kinds = {float} if kinds == {int, float} else kinds or {int}
    if len(kinds) == 1 and (kind := kinds.pop()) in _SCALAR_TYPES:
        return Attr(_SCALAR_TYPES[kind] + "s", given)
    raise InputError(f"the attribute '{name}' needs a type, a default or an aicsim.Attr, "
                     f"but has {given!r}")


class Operator:
    """An operator's prototype. Its methods are decorators that attach the rest.

    Each function but the implementation names the inputs and attributes that it wants. An absent
    one is None, and a variadic input is a list.
    """

    def __init__(self, name: str, *, inputs: Mapping[str, Input | Sequence[Any]],
                 outputs: Mapping[str, Output] | Iterable[str] = ("y",),
                 attrs: Mapping[str, Any] | None = None, formats: Sequence[str] = (),
                 aliases: Sequence[str] = (), description: str = "") -> None:
        self.name = name
        self.inputs = {key: _as_input(given) for key, given in inputs.items()}
        outputs = [outputs] if isinstance(outputs, str) else outputs
        self.outputs = (dict(outputs) if isinstance(outputs, Mapping)
                        else {key: Output() for key in outputs})
        self.attrs = {key: _as_attr(key, given) for key, given in (attrs or {}).items()}
        self.formats = list(formats)
        self.aliases = list(aliases)
        self.description = description
        self.functions: dict[str, Callable[..., Any]] = {}
        caller = sys._getframe(1)
        self._place = caller.f_code.co_filename, caller.f_lineno
        if not name or not self.inputs or not self.outputs:
            raise InputError("an operator needs a name, an input and an output")
        if any(output.variadic for output in list(self.outputs.values())[:-1]):
            raise InputError("only the last output may be variadic")
        if shared := self.inputs.keys() & self.attrs.keys():
            raise InputError(f"'{shared.pop()}' is both an input and an attribute")

    def verify(self, function: Function) -> Function:
        """Gets TensorSpecs, and raises if the call is not valid."""
        return self._attach("verify", function)

    def infer(self, function: Function) -> Function:
        """Gets TensorSpecs, and returns one for each output.

        Without it, the outputs are what the implementation builds, or else like the first input.
        """
        return self._attach("infer", function)

    def reference(self, function: Function) -> Function:
        """Gets float64, int64 or bool arrays, and returns what the outputs should be."""
        return self._attach("reference", function)

    def ai_cpu(self, function: Function) -> Function:
        """Like `reference`, but is the kernel that the AI CPU runs."""
        return self._attach("ai_cpu", function)

    def implementation(self, function: Function) -> Function:
        """A function in the style of TBE or TIK, which is the kernel of the AI Cores."""
        self.functions["implementation"] = function
        return function

    def register(self) -> "Operator":
        """Lets this process's jobs and layers name it, in place of any other of that name."""
        if not self.functions.keys() & {"implementation", "ai_cpu"}:
            raise InputError(f"{self.name} has neither an implementation nor an AI CPU kernel",
                             *self._place)
        _core.register_operator(to_json(self._describe()))
        return self

    def _attach(self, role: str, function: Function) -> Function:
        known = [*self.inputs, *self.attrs]
        for name, parameter in inspect.signature(function).parameters.items():
            is_needed = parameter.default is parameter.empty and name.rstrip("_") not in known
            if is_needed and name not in known and parameter.kind != parameter.VAR_KEYWORD:
                raise error_in(function, f"'{name}' is not an input or an attribute of "
                                         f"{self.name}, which has {', '.join(known)}")
        self.functions[role] = function
        return function

    def _call(self, role: str, inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> Any:
        function = self.functions[role]
        parameters = inspect.signature(function).parameters
        takes_all = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
        given = dict.fromkeys(self.attrs) | dict(attrs) | dict(inputs)
        # A parameter lambda_ stands for lambda, which Python would not allow.
        given |= {name: given[name.rstrip("_")] for name in parameters
                  if name not in given and name.rstrip("_") in given}
        return function(**{name: value for name, value in given.items() if takes_all or (
            name in parameters
            and (value is not None or parameters[name].default is parameters[name].empty))})

    def _results(self, role: str, returned: Any, count: int | None) -> list[Any]:
        """One for each output. Without a `count`, a variadic output may have any number."""
        if isinstance(returned, Mapping):
            returned = [returned[name] for name in self.outputs if name in returned]
        results = list(returned) if isinstance(returned, (list, tuple)) else [returned]
        is_open = count is None and list(self.outputs.values())[-1].variadic
        if is_open and results and isinstance(results[-1], (list, tuple)):
            results[-1:] = results[-1]
        wanted = len(self.outputs) if count is None else count
        given = sum(result is not None for result in results)
        if given < wanted or (len(results) > wanted and not is_open):
            raise error_in(self.functions[role], f"{self.name} has {wanted} output(s), but its "
                                                 f"{role} function returned {given}")
        return results

    def _describe(self) -> dict[str, Any]:
        key = f"{self._place[0]}:{self.name}"
        _declarations[key] = self
        return {
            "key": key, "file": self._place[0], "line": self._place[1], "name": self.name,
            "aliases": self.aliases, "description": self.description, "formats": self.formats,
            "inputs": [vars(one) | {"name": name, "dtypes": [dtype_name(t) for t in one.dtypes]}
                       for name, one in self.inputs.items()],
            "outputs": [asdict(one) | {"name": name} for name, one in self.outputs.items()],
            "attrs": {name: asdict(one) for name, one in self.attrs.items()},
            "roles": dict.fromkeys(self.functions, True)}


def knobs(**ranges: tuple[int, int]) -> Callable[[Function], Function]:
    """Makes tiling knobs of an implementation's integer parameters: `@knobs(tile=(16, 4096))`."""
    def decorate(function: Function) -> Function:
        parameters = inspect.signature(function).parameters
        for name, (least, most) in ranges.items():
            default = parameters[name].default if name in parameters else None
            if not isinstance(default, int) or not least <= default <= most:
                raise error_in(function, f"the knob '{name}' needs a parameter whose default is an "
                                         f"integer from {least} to {most}")
        setattr(function, "aicsim_knobs", ranges)
        return function
    return decorate


# The rest is called by host/python/declared_operator.cpp.

def _load(file: str) -> list[dict[str, Any]]:
    found = {id(one): one for one in vars(tbe.load_module(file)).values()
             if isinstance(one, Operator)}
    return [one._describe() for one in found.values()]


def _each(inputs: Mapping[str, Any], make: Callable[[str, Any], Any]) -> dict[str, Any]:
    return {name: [make(f"{name}{i}", member) for i, member in enumerate(given)]
            if isinstance(given, list) else given and make(name, given)
            for name, given in inputs.items()}


def _infer(key: str, inputs: dict[str, Any], attrs: dict[str, Any]) -> list[dict[str, Any]]:
    op = _declarations[key]
    specs = _each(inputs, lambda _, one: TensorSpec(one["shape"], one["dtype"], one["format"]))
    if "verify" in op.functions and op._call("verify", specs, attrs) is False:
        raise error_in(op.functions["verify"], f"{op.name} does not accept this call")
    if "infer" not in op.functions:
        first = next((spec for spec in specs.values() if spec), TensorSpec((), "float32"))
        return [(first[0] if isinstance(first, list) else first).as_dict()] * len(op.outputs)
    results = op._results("infer", op._call("infer", specs, attrs), None)
    if not all(isinstance(result, TensorSpec) for result in results):
        raise error_in(op.functions["infer"], f"expected aicsim.TensorSpecs, but got {results!r}")
    return [result.as_dict() for result in results]


def _evaluate(key: str, role: str, inputs: dict[str, Any], attrs: dict[str, Any],
              values: dict[str, Array], outputs: list[dict[str, Any]]) -> list[Array]:
    def restore(name: str, tensor: dict[str, Any]) -> Array:
        dtype = tensor["dtype"]
        return values[name].astype(dtype) if dtype in ("bool", "uint64") else values[name]

    op = _declarations[key]
    with np.errstate(all="ignore"):  # infinities and NaNs are values like any other
        returned = op._results(role, op._call(role, _each(inputs, restore), attrs), len(outputs))
    arrays = []
    for result, output in zip(returned, outputs):
        array = np.asarray(result)
        is_single = array.size == np.prod(output["shape"]) == 1
        if array.shape != tuple(output["shape"]) and not is_single:
            raise error_in(op.functions[role], f"this returned the shape {list(array.shape)} for "
                                               f"an output of {output['shape']}")
        arrays.append(array.astype(np.float64 if "float" in output["dtype"] else output["dtype"]))
    return arrays
