"""Framework plugins: how the nodes of ONNX and TensorFlow models become operators.

Where several mappings match a node, the last that was declared is used. Those of this process come
before those of deployed packages, and those before the built-in ones.
"""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy.typing as npt

from aicsim import _core, tbe
from aicsim._arrays import Array, pack, unpack
from aicsim._bridge import blame, error_in, to_json
from aicsim.errors import InputError
from aicsim.declarations import Function

__all__ = ["Scope", "SourceNode", "Value", "add_node", "constant", "convert", "emit", "expand",
           "fuse_scope", "map_operator", "reshape"]

Opsets = tuple[int, int | None]
_LAST_OPSET = 2**63 - 1


@dataclass(frozen=True)
class Value:
    """A tensor of the graph that is being imported. It is of use only until its plugin returns."""

    id: int
    shape: tuple[int, ...]
    dtype: str
    is_constant: bool  # it depends on none of the model's inputs

    def read(self) -> Array:
        """Its elements as float64 or int64, for an operand that decides a shape or an attribute."""
        return unpack(_core.read_imported(_id_of(self)))


@dataclass
class SourceNode:
    """A node as its file has it. Tensors go by name, and a tensor attribute is an array."""

    type: str
    inputs: list[str] = field(default_factory=list)
    attrs: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    outputs: list[str] = field(default_factory=list)
    domain: str = ""
    opset: int = 1
    # For `expand`: the value of each input, or None for one that is left out.
    operands: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Scope:
    """The nodes whose names start with `name` and a slash, each after those that it reads."""

    name: str
    nodes: list[SourceNode]
    inputs: list[str]  # the tensors that they read from outside
    outputs: list[str]  # theirs that something outside reads

    def count(self, type: str) -> int:
        return sum(node.type == type for node in self.nodes)

    def constant(self, tensor: str) -> list[float] | None:
        """The elements of a tensor that comes from a Const, through any Identity nodes."""
        if _state.subject is not self:
            raise InputError("a scope is of use only until its plugin returns")
        return _core.read_scope_constant(tensor)


class _State:
    def __init__(self) -> None:
        self.functions: dict[str, Callable[..., Any]] = {}  # by the keys that the library has
        self.own: list[str] = []  # the descriptions that no package gave
        self.loading: list[str] | None = None  # those of the package's file that is being read
        self.deployed: dict[tuple[Any, ...], list[str]] = {}  # by file and version
        self.order: list[str] = []  # as last registered
        self.subject: SourceNode | Scope | None = None  # of the plugin that is running
        self.values: dict[int, Value] = {}  # that it has been given


_state = _State()


def _declare(kind: str, function: Callable[..., Any] | None, framework: str, type: str,
             op: str | None = None, domain: str = "", opsets: Opsets = (1, None),
             engine: str = "ai_core") -> None:
    for what, given, known in (("framework", framework.lower(), ("onnx", "tensorflow")),
                               ("engine", engine, ("ai_core", "ai_cpu"))):
        if given not in known:
            raise InputError(f"the {what} is '{given}', but must be {' or '.join(known)}")
    first, last = int(opsets[0]), _LAST_OPSET if opsets[1] is None else int(opsets[1])
    if not 1 <= first <= last <= _LAST_OPSET:
        raise InputError(f"{opsets} is not a range of opsets")
    key = str(id(function))  # which is kept alive
    description = to_json({"key": key, "kind": kind, "framework": framework.lower(), "type": type,
                           "op": "" if kind == "expand" else op or type, "domain": domain,
                           "opsets": [first, last], "engine": engine})
    if function:
        _state.functions[key] = function
    if _state.loading is None:
        _state.own.append(description)
        _core.register_plugin(description)
    else:
        _state.loading.append(description)


def map_operator(framework: str, type: str, *, op: str | None = None, domain: str = "",
                 opsets: Opsets = (1, None), engine: str = "ai_core") -> None:
    """One to one, with the inputs in order and the attributes by name. "*" is any domain."""
    _declare("map", None, framework, type, op, domain, opsets, engine)


def convert(framework: str, type: str, *, op: str | None = None, domain: str = "",
            opsets: Opsets = (1, None), engine: str = "ai_core") -> Callable[[Function], Function]:
    """One to one. The function gets a SourceNode, and returns the operator's attributes."""
    def decorate(function: Function) -> Function:
        _declare("convert", function, framework, type, op, domain, opsets, engine)
        return function
    return decorate


def expand(framework: str, type: str, *, domain: str = "", opsets: Opsets = (1, None),
           engine: str = "ai_core") -> Callable[[Function], Function]:
    """One to many. The function builds on a SourceNode's `operands`, and returns its outputs."""
    def decorate(function: Function) -> Function:
        _declare("expand", function, framework, type, None, domain, opsets, engine)
        return function
    return decorate


def fuse_scope(name: str, framework: str = "tensorflow") -> Callable[[Function], Function]:
    """Many to one. The function gets a Scope, and returns None or the node that replaces it."""
    def decorate(function: Function) -> Function:
        _declare("fuse", function, framework, name)
        return function
    return decorate


def _check_expanding() -> None:
    if not isinstance(_state.subject, SourceNode):
        raise InputError("only a function under @plugins.expand can add to a graph")


def _value(described: Mapping[str, Any]) -> Value:
    return _state.values.setdefault(described["id"], Value(
        described["id"], tuple(described["shape"]), described["dtype"], described["is_constant"]))


def _id_of(value: Any) -> int:
    _check_expanding()
    if not isinstance(value, Value) or _state.values.get(value.id) is not value:
        raise InputError(f"expected an operand of this node, or a value made from one, but this is "
                         f"{value!r}; plugins.constant makes a value of an array")
    return value.id


def add_node(op: str, inputs: Sequence[Value | None], **attrs: Any) -> list[Value]:
    """A node of an operator, and its outputs. `inputs` are in the order of its prototype."""
    _check_expanding()
    ids = [None if value is None else _id_of(value) for value in inputs]
    added = _core.add_imported_node(to_json({"op": op, "inputs": ids, "attrs": attrs}))
    return [_value(described) for described in json.loads(added)]


def emit(op: str, inputs: Sequence[Value | None], **attrs: Any) -> Value:
    """The first output of add_node()."""
    return add_node(op, inputs, **attrs)[0]


def constant(values: npt.ArrayLike, dtype: Any = None) -> Value:
    _check_expanding()
    return _value(json.loads(_core.add_imported_constant(pack(values, dtype))))


def reshape(x: Value, shape: Sequence[int]) -> Value:
    """At no cost. One extent may be -1, for the rest."""
    return _value(json.loads(_core.reshape_imported(_id_of(x), [int(n) for n in shape])))


# The rest is called by host/python/plugins.cpp.

@contextlib.contextmanager
def _looking_at(subject: SourceNode | Scope) -> Iterator[None]:
    before = _state.subject, _state.values
    _state.subject, _state.values = subject, {}
    try:
        yield
    finally:
        _state.subject, _state.values = before


def _convert(key: str, node: dict[str, Any]) -> Mapping[str, Any]:
    attrs = _state.functions[key](SourceNode(**node))
    if not isinstance(attrs, Mapping):
        raise error_in(_state.functions[key], f"expected a dict of attributes, but got {attrs!r}")
    return dict(json.loads(to_json(attrs)))


def _expand(key: str, node: dict[str, Any], operands: list[Any]) -> list[int | None]:
    source = SourceNode(**node)
    with _looking_at(source):
        source.operands = [operand and _value(operand) for operand in operands]
        made = _state.functions[key](source)
        try:
            return ([None if value is None else _id_of(value) for value in made]
                    if isinstance(made, (list, tuple)) else [_id_of(made)])
        except InputError as error:
            raise error_in(_state.functions[key], error.cause) from None


def _fuse(key: str, nodes: list[dict[str, Any]], **rest: Any) -> Any:
    scope = Scope(nodes=[SourceNode(**node) for node in nodes], **rest)
    with _looking_at(scope):
        fused = _state.functions[key](scope)
    if fused is not None and not isinstance(fused, SourceNode):
        raise error_in(_state.functions[key], f"expected a SourceNode or None, but got {fused!r}")
    return fused and json.loads(to_json(vars(fused) | {"operands": []}))


def _read_deployed(file: str) -> list[str]:
    found: list[str] = []
    _state.loading = found
    try:
        tbe.load_module(file)
        return found
    except (Exception, SystemExit) as error:
        print(f"aicsim: warning: the plugin {file} is skipped: {blame(error) or error}",
              file=sys.stderr)
        return []
    finally:
        _state.loading = None


def _load(files: list[str]) -> None:
    """The best package's files come first. Each is read again only once it has changed."""
    order = []
    for file in reversed(files):
        status = os.stat(file)
        version = file, status.st_ino, status.st_mtime_ns, status.st_size
        if version not in _state.deployed:
            _state.deployed[version] = _read_deployed(file)
        order += _state.deployed[version]
    if order != _state.order:
        _state.order = order
        for description in order + _state.own:
            _core.register_plugin(description)
