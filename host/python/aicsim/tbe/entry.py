"""Calls an operator's entry function as the vendor's compiler does."""

import inspect
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aicsim.tbe.arguments import FLOWTABLE, Argument, Built, Given, collecting_kernels, finish
from aicsim.tbe.dtypes import canonical
from aicsim.tbe.errors import Line, TbeError
from aicsim.tbe.importing import modules_of
from aicsim.tbe.support.checks import declared_kinds
from aicsim.tbe.target import DEFAULT_CHIP, Target, building_for

Entry = Callable[..., Any]
Chip = str | os.PathLike[str]
_SETTINGS = ("kernel_name", "impl_mode")


def call_entry(entry: Entry, args: Sequence[Any], kwargs: Mapping[str, Any] | None = None, *,
               chip: Chip = DEFAULT_CHIP) -> Built:
    """Builds `entry(*args, **kwargs)`. The tensors are named after its parameters."""
    kinds = declared_kinds(entry)
    names = [parameter.name for parameter in _parameters(entry)]
    names += [f"arg{index}" for index in range(len(names), len(args))]
    values = {**dict(zip(names, args)), **(kwargs or {})}
    given = [Given(argument, _role(kinds.get(name, "")))
             for name in names for argument in _arguments_in(name, values.get(name))]
    return _build(entry, args, kwargs or {}, given, chip)


def build_operator(entry: Entry, inputs: Mapping[str, Any],
                   outputs: Mapping[str, Any] | None = None,
                   attrs: Mapping[str, Any] | None = None, *, chip: Chip = DEFAULT_CHIP,
                   kernel_name: str | None = None) -> Built:
    """Builds it for tensors that are each a dict, a list of dicts, or None if absent.

    Names that are parameters of `entry` go to those, and the rest fill the others in order. An
    output that is not described is given the first input's dict.
    """
    call = _Call(entry)
    call.place_attributes_by_name(attrs or {})
    if not call.takes_dicts(inputs):
        unpassed = [(inputs, "input"), (outputs or {}, "output")]
    else:
        table = {name: inputs[name] for name in inputs.keys() & {FLOWTABLE} - set(call.names)}
        unpassed = [(table, "input")]
        call.place_tensors({name: inputs[name] for name in inputs if name not in table},
                           outputs or {})
    call.place_other_attributes()
    if kernel_name is not None and "kernel_name" in call.names:
        call.values["kernel_name"] = kernel_name
    args, kwargs = call.arguments()
    given = [Given(argument, role) for tensors, role in unpassed for name in tensors
             for argument in _arguments_in(name, tensors[name])]
    return _build(entry, args, kwargs, call.given() + given, chip)


def _build(entry: Entry, args: Sequence[Any], kwargs: Mapping[str, Any], given: list[Given],
           chip: Chip) -> Built:
    target = Target(chip)
    with building_for(target), modules_of(entry, target), collecting_kernels() as kernels:
        entry(*args, **kwargs)
    if not kernels:
        raise TbeError(f"{_name_of(entry)} returned without calling build, cce_build_code or "
                       "BuildCCE", _definition_of(entry))
    return finish(kernels[-1], given, target)


def _name_of(entry: Entry) -> str:
    return str(getattr(entry, "__name__", "the entry function"))


def _definition_of(entry: Entry) -> Line:
    code = getattr(inspect.unwrap(entry), "__code__", None)
    return Line(code.co_filename, code.co_firstlineno) if code else Line("", 0)


def _parameters(entry: Entry) -> list[inspect.Parameter]:
    return [parameter for parameter in inspect.signature(entry).parameters.values()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)]


def _role(kind: str) -> str | None:
    return next((role for role in ("input", "output") if kind.endswith(role)), None)


def _arguments_in(name: str, value: Any) -> list[Argument]:
    if isinstance(value, (list, tuple)):
        return [argument for index, item in enumerate(value)
                for argument in _arguments_in(f"{name}{index}", item)]
    if not isinstance(value, Mapping):
        return []
    # It is for the function to refuse a bad dict, in its own words.
    try:
        shape = tuple(int(extent) for extent in value.get("shape", value.get("ori_shape")))
        return [Argument(name, canonical(value.get("dtype")), shape, value.get("format"))]
    except (TypeError, ValueError, TbeError):
        return []


def _original(shape: tuple[int, ...], layout: str) -> tuple[tuple[int, ...], str]:
    """The logical shape and format of a blocked one, taken to have no padding."""
    if layout == "NC1HWC0" and len(shape) == 5:
        return (shape[0], shape[1] * shape[4], shape[2], shape[3]), "NCHW"
    if layout == "NDC1HWC0" and len(shape) == 6:
        return (shape[0], shape[2] * shape[5], shape[1], shape[3], shape[4]), "NCDHW"
    if layout == "FRACTAL_NZ" and len(shape) >= 4:
        return (*shape[:-4], shape[-3] * shape[-2], shape[-4] * shape[-1]), "ND"
    return shape, layout


def _complete(described: Any) -> Any:
    """With every key that the vendor's compiler supplies."""
    if isinstance(described, (list, tuple)):
        return [_complete(item) for item in described]
    if described is None:
        return None
    known = {key: value for key, value in described.items() if value is not None}
    shape = tuple(int(extent) for extent in known["shape"])
    layout = known.get("format", "ND")
    ori_shape, ori_format = _original(shape, layout)
    return {"format": layout, "ori_format": ori_format,
            "range": tuple((extent, extent) for extent in shape), **known, "shape": shape,
            "ori_shape": tuple(known.get("ori_shape", ori_shape)),
            "dtype": canonical(known["dtype"])}


class _Call:
    """Works out which parameter each tensor and attribute is for."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.parameters = {parameter.name: parameter for parameter in _parameters(entry)}
        self.names = list(self.parameters)
        self.kinds = declared_kinds(entry)
        self.values: dict[str, Any] = {}
        self._given: dict[str, list[Given]] = {}
        self._unplaced: dict[str, Any] = {}

    def place_attributes_by_name(self, attrs: Mapping[str, Any]) -> None:
        for name, value in attrs.items():
            (self.values if name in self.parameters else self._unplaced)[name] = value

    def takes_dicts(self, inputs: Mapping[str, Any]) -> bool:
        """Older operators take shapes and types as attributes, and some take nothing."""
        return bool(self.kinds) or any(
            name in inputs or self.parameters[name].default is inspect.Parameter.empty
            for name in self._free())

    def place_tensors(self, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> None:
        inputs, outputs = self._grouped(inputs, "input"), self._grouped(outputs, "output")
        first = next((item for value in inputs.values() if value
                      for item in (value if isinstance(value, (list, tuple)) else [value])),
                     {"shape": (1,), "dtype": "float16"})
        reserved = outputs.keys() - inputs.keys()
        for name in inputs.keys() & self.parameters.keys():
            self._place(name, name, inputs[name], "input")
        for name in (name for name in inputs if name not in self.parameters):
            self._place(self._next_free(name, "input", reserved), name, inputs[name], "input")

        for name in sorted(outputs, key=lambda name: name not in reserved & set(self.names)):
            is_named = name in self.parameters and name not in self.values
            parameter = name if is_named else self._next_free(name, "output", set())
            is_guess = not isinstance(outputs[name], (list, tuple)) and not (
                {"shape", "dtype"} <= (outputs[name] or {}).keys())
            value = {**first, **(outputs[name] or {})} if is_guess else outputs[name]
            self._place(parameter, name, value, "output", is_guess)
        self._guess_the_rest(first)

    def place_other_attributes(self) -> None:
        last = max(map(self.names.index, self._given), default=-1)
        free = [name for name in self._free() if self.names.index(name) > last
                and _role(self.kinds.get(name, "")) is None]
        if len(self._unplaced) > len(free):
            self._refuse(f"has no parameter for the attribute '{list(self._unplaced)[-1]}'")
        self.values.update(zip(free, self._unplaced.values()))

    def arguments(self) -> tuple[list[Any], dict[str, Any]]:
        """By position as far as can be, since decorators often check only those."""
        args: list[Any] = []
        kwargs = {}
        for index, (name, parameter) in enumerate(self.parameters.items()):
            if name == "kernel_name" and parameter.default is parameter.empty:
                self.values.setdefault(name, _name_of(self.entry))
            if name not in self.values:
                if parameter.default is parameter.empty:
                    self._refuse(f"needs '{name}', which is not among the inputs or attributes")
            elif index == len(args) and parameter.kind != parameter.KEYWORD_ONLY:
                args.append(self.values[name])
            else:
                kwargs[name] = self.values[name]
        return args, kwargs

    def given(self) -> list[Given]:
        return [item for name in self.names for item in self._given.get(name, [])]

    def _refuse(self, cause: str) -> None:
        raise TbeError(f"{_name_of(self.entry)}({', '.join(self.names)}) {cause}",
                       _definition_of(self.entry))

    def _free(self) -> list[str]:
        return [name for name in self.names if name not in self.values and name not in _SETTINGS]

    def _grouped(self, tensors: Mapping[str, Any], role: str) -> dict[str, Any]:
        """x0, x1, ... become the list x, if the function takes one."""
        takes_list = f"dynamic_{role}" in self.kinds.values()
        grouped: dict[str, Any] = {}
        for name, value in tensors.items():
            stem = re.sub(r"\d+$", "", name)
            is_member = (name != stem and name not in self.parameters and f"{stem}0" in tensors
                         and (stem in self.parameters or takes_list))
            if is_member:
                members = sorted((other for other in tensors
                                  if re.fullmatch(re.escape(stem) + r"\d+", other)),
                                 key=lambda other: int(other[len(stem):]))
                grouped[stem] = [tensors[member] for member in members]
            else:
                grouped[name] = value
        return grouped

    def _next_free(self, tensor: str, role: str, reserved: set[str]) -> str:
        # Some files declare an output as an input, so the declarations only give the preference.
        free = [name for name in self._free() if name not in reserved
                and (not self.kinds or _role(self.kinds.get(name, "")))]
        if not free:
            self._refuse(f"has no parameter left for the {role} '{tensor}'")
        return min(free, key=lambda name: _role(self.kinds.get(name, "")) != role)

    def _place(self, parameter: str, name: str, value: Any, role: str,
               is_guess: bool = False) -> None:
        self.values[parameter] = _complete(value)
        self._given[parameter] = [Given(argument, role, is_guess)
                                  for argument in _arguments_in(name, value)]

    def _guess_the_rest(self, first: Mapping[str, Any]) -> None:
        """Absent inputs are None, and undescribed outputs are like the first input."""
        def positions(role: str) -> list[int]:
            return [self.names.index(name) for name, items in self._given.items()
                    if any(item.role == role for item in items)]

        attributes = [self.names.index(name) for name in self.values if name not in self._given]
        has_outputs = bool(positions("output"))
        inputs_end = min(positions("output")) if has_outputs else max(positions("input"), default=0)
        candidates = self._free()
        if not self.kinds and self._unplaced:
            candidates = candidates[:len(candidates) - len(self._unplaced)] or candidates[:1]
        for name in candidates:
            index = self.names.index(name)
            default = self.parameters[name].default
            kind = self.kinds.get(name, "")
            if self.kinds:
                role = _role(kind)
            elif index < inputs_end:
                role = "input"
            elif index > min(attributes, default=len(self.names)) or has_outputs:
                role = None
            else:
                is_first = not positions("output") and default is None
                role = "output" if default is inspect.Parameter.empty or is_first else None
            if role == "input" and kind != "required_input":
                self.values[name] = None
            elif role == "output":
                self._place(name, name, [first] if kind == "dynamic_output" else first, role, True)
