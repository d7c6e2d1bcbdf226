"""Jobs, and running them."""

import contextlib
import inspect
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Union

from aicsim import _core, _entries, tbe
from aicsim._arrays import pack
from aicsim._bridge import to_json
from aicsim.errors import InputError
from aicsim.declarations import Operator
from aicsim.layers import Layer, registered_layers
from aicsim.results import Result, StrPath
from aicsim.tensors import Tensor, TensorSpec

Target = Union["Job", StrPath, Mapping[str, Any], Operator, Layer, tbe.Built, Callable[..., Any]]
Inputs = Mapping[str, Any] | Sequence[Any]


def operators(chip: StrPath | None = None) -> dict[str, dict[str, Any]]:
    """What `aicsim ops --json` says of each operator, by name."""
    return {op["name"]: op for op in json.loads(_core.describe_operators(None, _encode(chip)))}


def chips() -> dict[str, dict[str, Any]]:
    """What `aicsim chips --json` says of each built-in chip, by name."""
    return {chip["name"]: chip for chip in json.loads(_core.describe_chips())}


def _encode(path: StrPath | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def describe_operation(name: str) -> dict[str, Any]:
    """An operator's or a layer's `name` and `inputs`."""
    for layer in registered_layers().values():
        if layer["name"].lower() == name.lower():
            return layer | {"inputs": [{"name": one.removesuffix("?"), "variadic": False}
                                       for one in layer["inputs"]]}
    return dict(json.loads(_core.describe_operators(name, None))[0])


def input_names(op: str, count: int) -> list[str]:
    """The names of the first `count` inputs of an operator or a layer."""
    declared = describe_operation(op)["inputs"]
    names: list[str] = []
    for spec in declared:
        suffixes = range(max(count - len(declared) + 1, 1)) if spec["variadic"] else [""]
        names += [f"{spec['name']}{suffix}" for suffix in suffixes]
    if count > len(names):
        raise InputError(f"{op} takes {len(names)} input(s), {', '.join(names)}, but got {count}")
    return names[:count]


def _is_array(value: Any) -> bool:
    return isinstance(value, Tensor) or hasattr(value, "__array__")


def _as_tensor(key: str, value: Any) -> Tensor:
    try:
        return value if isinstance(value, Tensor) else Tensor(value)
    except InputError as error:
        raise InputError(error.cause, key=key) from None


class Job:
    """What to run, and on what. It can be run or tuned many times, and pickled.

    `target` is an operator's or a layer's name, the path of a job or a model, a dict with a job's
    keys, an Operator, a Layer, a function in the style of TBE or TIK, or another Job.

    `inputs` go by name, or in the operator's order. Each is an array, a Tensor, a TensorSpec, or
    what a job file would say. `expect` has arrays to compare the outputs with. `settings` has
    dotted keys, as `--set` does, and the other keywords are a job's own: `attrs`, `tiling`, `seed`.
    """

    def __init__(self, target: Target, inputs: Inputs | None = None, *,
                 chip: StrPath | Mapping[str, Any] | None = None,
                 expect: Mapping[str, Any] | None = None,
                 settings: Mapping[str, Any] | None = None, **keys: Any) -> None:
        self._file: str | None = None
        self._stand_in = "job"  # for that file: its paths start beside this
        self._document: dict[str, Any] = {}
        self._settings: list[tuple[str, Any]] = []
        self._arrays: dict[str, Tensor] = {}
        self._expected: dict[str, Tensor] = {}
        self._declared: Operator | Layer | None = None
        self._entry: Callable[..., Any] | tbe.Built | None = None
        self._chip: str | None = None
        self._read_target(target)
        if isinstance(chip, Mapping):
            self._chip = None
            self._settings.append(("chip", chip))
        elif chip is not None:
            self._chip = os.fspath(chip)

        for key, value in keys.items():
            self._set(key, value)
        for name, value in self._by_name(inputs if inputs is not None else {}).items():
            self._set_input(name, value)
        for name, value in (expect or {}).items():
            self._expected[name] = _as_tensor(f"outputs.{name}", value)
        self._settings += (settings or {}).items()

    def _read_target(self, target: Target) -> None:
        if isinstance(target, Job):
            vars(self).update({name: value.copy() if isinstance(value, (dict, list)) else value
                               for name, value in vars(target).items()})
        elif isinstance(target, Mapping):
            for key, value in target.items():
                self._set(key, value)
        elif isinstance(target, (Operator, Layer)):
            self._declared = target
            self._document["op"] = target.name
        elif isinstance(target, str) and "." not in target and os.sep not in target:
            self._document["op"] = target
        elif isinstance(target, (str, os.PathLike)):
            self._file = os.fspath(target)
            if self._file.lower().endswith(".py"):
                self._document["kernel"], self._file = {"source": self._file}, None
            elif self._file.lower().endswith((".onnx", ".pb")):
                self._document["model"], self._file = self._file, None
        elif callable(target) or isinstance(target, tbe.Built):
            self._set("kernel", target)
        else:
            raise TypeError(f"a {type(target).__name__} is not an operator's name, a path, a dict "
                            "or a function")

    def _set(self, key: str, value: Any) -> None:
        """A map merges with what the job has under that key."""
        if key == "kernel" and (callable(value) or isinstance(value, tbe.Built)):
            self._entry = value
            code = getattr(inspect.unwrap(value), "__code__", None) if callable(value) else None
            source = code.co_filename if code and code.co_filename.endswith(".py") else "kernel.py"
            value = {"source": source, "entry": getattr(value, "__name__", "kernel")}
        if key == "inputs" and isinstance(value, Mapping):
            for name, tensor in value.items():
                self._set_input(name, tensor)
        elif isinstance(value, Mapping) and key not in ("graph", "tune"):
            for name, member in value.items():
                self._put(key, name, member.as_dict() if isinstance(member, TensorSpec) else member)
        elif self._file:
            self._settings.append((key, value))
        else:
            self._document[key] = value

    def _put(self, key: str, name: str, value: Any) -> None:
        if self._file:
            self._settings.append((f"{key}.{name}", value))
        else:
            self._document[key] = {**(self._document.get(key) or {}), name: value}

    def _by_name(self, inputs: Inputs) -> Mapping[str, Any]:
        if isinstance(inputs, Mapping):
            return inputs
        values = [inputs] if _is_array(inputs) or isinstance(inputs, TensorSpec) else list(inputs)
        if self._declared:
            self._declared.register()
        if "op" in self._document:
            return dict(zip(input_names(self._document["op"], len(values)), values))
        if callable(self._entry) and len(values) <= len(inspect.signature(self._entry).parameters):
            return dict(zip(inspect.signature(self._entry).parameters, values))
        if isinstance(self._entry, tbe.Built) and len(values) == len(self._entry.inputs):
            return {argument.name: value for argument, value in zip(self._entry.inputs, values)}
        raise InputError("this job's inputs need their names: give a dict")

    def _set_input(self, name: str, value: Any) -> None:
        self._arrays.pop(name, None)
        if isinstance(value, (list, tuple)) and value and all(
                _is_array(member) or isinstance(member, TensorSpec) for member in value):
            for i, member in enumerate(value):
                self._set_input(f"{name}{i}", member)
        elif _is_array(value) or isinstance(value, (list, tuple)):
            self._arrays[name] = _as_tensor(f"inputs.{name}", value)
            if not self._file:  # so that the inputs keep their order
                self._put("inputs", name, {})
        elif value is not None:
            self._put("inputs", name, value.as_dict() if isinstance(value, TensorSpec) else value)

    def _anchored(self) -> "Job":
        """The same job for a process with another working folder."""
        job = Job(self)
        job._file = self._file and os.path.abspath(self._file)
        job._stand_in = os.path.abspath(self._stand_in)
        if self._chip and os.path.isfile(self._chip):
            job._chip = os.path.abspath(self._chip)
        return job

    @contextlib.contextmanager
    def _loaded(self) -> Iterator[_core.Job]:
        """The library's job."""
        if self._declared:
            self._declared.register()
        _entries.forget()
        settings = list(self._settings)
        settings += [(f"inputs.{name}.format", tensor.spec.format)
                     for name, tensor in self._arrays.items() if tensor.spec.format]
        arrays = {name: pack(one.values, one.spec.dtype) for name, one in self._arrays.items()}
        expected = {name: pack(one.values, one.spec.dtype) for name, one in self._expected.items()}
        try:
            with _entries.provided(self._entry):
                yield _core.Job(
                    os.fsencode(self._file or self._stand_in),
                    None if self._file else to_json(self._document), _encode(self._chip),
                    [f"{key}={to_json(value)}" for key, value in settings], arrays, expected)
        except InputError as error:
            if error.file != self._stand_in and not error.file.startswith("--set"):
                raise
            # Places in text that the caller never saw would not help.
            raise InputError(error.cause).with_traceback(error.__traceback__) from error.__cause__

    def compile(self) -> str:
        """The assembly of its kernels."""
        with self._loaded() as job:
            return job.assembly()

    def run(self, *, timing_only: bool = False, reference: bool = True, checkers: bool = True,
            trace: bool = True, trace_cores: Sequence[int] = (), trace_nodes: Sequence[str] = (),
            max_cycles: int | None = None, bank: StrPath | None = None,
            check: bool = True) -> Result:
        """The keywords are the flags of `aicsim run`. With `check`, a wrong kernel raises."""
        if max_cycles is not None and not 1 <= max_cycles < 2**63:
            raise InputError(f"max_cycles is {max_cycles}, but must be at least 1")
        with self._loaded() as job:
            if trace_cores if job.is_network() else trace_nodes:
                raise InputError("trace_cores is for one operator, and trace_nodes for a network")
            options = {
                "timing_only": bool(timing_only), "reference": bool(reference),
                "checkers": bool(checkers), "trace": bool(trace), "bank": _encode(bank),
                "trace_cores": [int(core) for core in trace_cores],
                "trace_nodes": [trace_nodes] if isinstance(trace_nodes, str) else [*trace_nodes],
                "max_cycles": max_cycles and int(max_cycles)}
            done: _core.Run | _core.NetworkRun = (
                _core.NetworkRun(job, options) if job.is_network() else _core.Run(job, options))
        result = Result(done, bool(trace))
        return result.check() if check else result


def run(target: Target, inputs: Inputs | None = None, *, timing_only: bool = False,
        reference: bool = True, checkers: bool = True, trace: bool = True,
        trace_cores: Sequence[int] = (), trace_nodes: Sequence[str] = (),
        max_cycles: int | None = None, bank: StrPath | None = None, check: bool = True,
        **job: Any) -> Result:
    """Makes a Job and runs it: `run("Add", [a, b], tiling={"cores": 8}).output`."""
    return Job(target, inputs, **job).run(
        timing_only=timing_only, reference=reference, checkers=checkers, trace=trace,
        trace_cores=trace_cores, trace_nodes=trace_nodes, max_cycles=max_cycles, bank=bank,
        check=check)
