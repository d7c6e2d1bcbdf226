"""A kernel as a tree of statements, whose operands are what the scalar unit can compute."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Union

from aicsim.tbe.errors import Line, users_line
from aicsim.tbe.target import Target

# A constant, a variable's name, or a scalar instruction's mnemonic with its two operands.
Term = Union[int, str, tuple[str, "Term", "Term"]]

BLOCK_BYTES = 32
REPEAT_BYTES = 256
BLOCK_INDEX = "block"


@dataclass(eq=False)
class Buffer:
    key: str
    name: str
    space: str
    size: int | None  # in bytes; None if only the caller knows
    address: int | None = None
    is_per_block: bool = False  # a workspace with `size` bytes for each block
    initial: list[int] | None = None


class Address(NamedTuple):
    buffer: Buffer
    offset: Term


class Reach(NamedTuple):
    """What an instruction writes: runs of bytes, at each (count, stride) from its `dst`."""

    run: int
    steps: tuple[tuple[int, int], ...]


@dataclass(eq=False)
class Statement:
    """
    | verb                    | name                 | operands
    | call                    | the instruction      | its own
    | tensor                  |                      | tensor
    | scalar, set, mask_lanes |                      | value
    | for                     |                      | count, buffers, blocks
    | if                      |                      | value
    | jump                    | return, break or continue
    | independent
    """

    verb: str
    where: Line
    name: str = ""
    operands: list[tuple[str, Any]] = field(default_factory=list)
    defines: str = ""
    core: str | None = None  # "vector" or "cube", if only one can run it
    reach: Reach | None = None
    body: list["Statement"] = field(default_factory=list)
    otherwise: list["Statement"] = field(default_factory=list)

    def operand(self, name: str) -> Any:
        return dict(self.operands)[name]

    def buffers(self, *, written: bool | None = None) -> set[Buffer]:
        is_store = self.name.startswith("st_")
        return {value.buffer for name, value in self.operands if isinstance(value, Address)
                and written in (None, is_store or name in ("dst", "c", "writes"))}

    def variables(self) -> set[str]:
        return {name for _, value in self.operands
                for name in variables_in(value.offset if isinstance(value, Address) else value)}


def variables_in(term: Term) -> set[str]:
    if isinstance(term, tuple):
        return variables_in(term[1]) | variables_in(term[2])
    return {term} if isinstance(term, str) else set()


def walk(block: list[Statement]) -> Iterator[Statement]:
    for statement in block:
        yield statement
        yield from walk(statement.body)
        yield from walk(statement.otherwise)


class Program:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.body: list[Statement] = []
        self.globals: list[Buffer] = []
        self.blocks = 1
        self.branch_depth = 0
        self._open = [self.body]
        self._serials = itertools.count()

    def new_name(self, hint: str) -> str:
        return f"{hint}{next(self._serials)}"

    @property
    def current_block(self) -> list[Statement]:
        return self._open[-1]

    def add(self, verb: str, defines: str = "", **operands: Any) -> Statement:
        statement = Statement(verb, users_line(), "", list(operands.items()), defines)
        self._open[-1].append(statement)
        return statement

    def call(self, instruction: str, operands: list[tuple[str, Any]], *, core: str | None = None,
             has_result: bool = False) -> Statement:
        statement = self.add("call", self.new_name("value") if has_result else "")
        statement.name, statement.operands = instruction, operands
        spaces = {buffer.space for buffer in statement.buffers()} - {"GM"}
        statement.core = core or ("vector" if "UB" in spaces else "cube" if spaces else None)
        return statement

    @contextlib.contextmanager
    def writing(self, block: list[Statement]) -> Iterator[None]:
        self._open.append(block)
        try:
            yield
        finally:
            self._open.pop()
