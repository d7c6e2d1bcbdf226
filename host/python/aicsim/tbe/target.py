"""The chip that an operator is being built for."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any

from aicsim import _core

DEFAULT_CHIP = "ascend910b1"


@dataclass(frozen=True)
class CoreKind:
    count: int
    buffers: dict[str, int]
    instructions: frozenset[str]
    selects_from_stream: bool
    signals: bool


class Target:
    def __init__(self, chip: str | os.PathLike[str]) -> None:
        self.chip = os.fspath(chip)
        facts = _core.chip_facts(self.chip)
        self.name: str = facts["name"]
        self.l2_bytes: int = facts["l2_bytes"]
        self.is_coupled: bool = facts["is_coupled"]
        self.vector, self.cube = (
            CoreKind(**facts[kind] | {"instructions": frozenset(facts[kind]["instructions"])})
            for kind in ("vector", "cube"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Target) and vars(self) == vars(other)

    def runs(self, instruction: str) -> bool:
        return instruction in self.vector.instructions or instruction in self.cube.instructions

    def bytes_in(self, space: str) -> int:
        return self.vector.buffers[space] or self.cube.buffers[space]

    @property
    def soc_version(self) -> str:
        return self.name[:6].capitalize() + self.name[6:].upper()

    @property
    def short_soc_version(self) -> str:
        """Without the letter of a first model, or the digit of a speed grade."""
        return re.sub(r"(?<=\d)A$|(?<=\d[B-Z])\d$", "", self.soc_version)


_current: ContextVar[Target | None] = ContextVar("target", default=None)

# In the globals of a module that asked about the chip while it was being imported.
ASKED_KEY = "__aicsim_target__"


@contextlib.contextmanager
def building_for(target: Target) -> Iterator[None]:
    token = _current.set(target)
    try:
        yield
    finally:
        _current.reset(token)


def current_target() -> Target:
    return _current.get() or Target(DEFAULT_CHIP)


def target_for_query() -> Target:
    """The same, noting the modules whose constants may now depend on it."""
    target = current_target()
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and "aicsim.tbe.entry" != frame.f_globals.get("__name__"):
        names: dict[str, Any] = frame.f_globals
        if frame.f_code.co_name == "<module>":
            names[ASKED_KEY] = target
        frame = frame.f_back
    return target
