"""Runs a kernel that was written for one coupled core on a cube core and its vector cores.

Each core gets the whole control flow and its own instructions. Wherever the cube touches a tensor
in GM that it shares with the vector core, the vector core finishes its work and waits.
"""

from dataclasses import replace
from typing import Any

from aicsim.tbe.errors import Unsupported
from aicsim.tbe.tik.core import PIPES, signal_message
from aicsim.tbe.tik.program import Buffer, Statement, walk

_OTHER_KIND = 2
_READY, _DONE = 0, 1


def _call(at: Statement, instruction: str, **operands: Any) -> Statement:
    return Statement("call", at.where, instruction, list(operands.items()))


def _signal(at: Statement, pipe: str, flag: int) -> Statement:
    return _call(at, "ffts_cross_core_sync", pipe=PIPES[pipe],
                 message=signal_message(_OTHER_KIND, flag))


class SplitKernel:
    def __init__(self, body: list[Statement], chip: str) -> None:
        self._body = body
        self._chip = chip
        self._on_vector = {statement for statement in walk(body) if statement.core == "vector"
                           or statement.name.startswith(("st_dev", "ld_dev"))}
        self._vector_values: set[str] = set()
        while self._spread(body, False):
            pass
        self._shared = self._shared_globals()

    def _spread(self, block: list[Statement], is_inside: bool) -> bool:
        """What follows from a value in UB can run only on the vector core."""
        before = len(self._on_vector), len(self._vector_values)
        for statement in block:
            if is_inside or {*statement.variables(), statement.defines} & self._vector_values:
                if statement.core == "cube" and statement.verb != "tensor":
                    raise Unsupported(f"this runs on a cube core of {self._chip}, but depends on a "
                                      "value from UB, which only a coupled chip can give it",
                                      statement.where)
                self._on_vector.add(statement)
            if statement in self._on_vector and statement.defines:
                self._vector_values.add(statement.defines)
            self._spread(statement.body + statement.otherwise, statement in self._on_vector)
        return before != (len(self._on_vector), len(self._vector_values))

    def _shared_globals(self) -> set[Buffer]:
        def touched(is_cube: bool, written: bool | None) -> set[Buffer]:
            return {buffer for statement in walk(self._body)
                    if (statement.core == "cube" if is_cube else statement in self._on_vector)
                    for buffer in statement.buffers(written=written) if buffer.space == "GM"}

        return ((touched(True, True) & touched(False, None))
                | (touched(True, None) & touched(False, True)))

    def program_for(self, role: str) -> list[Statement]:
        """`role` is "cube", "vector", or "idle" for the vector cores after the first."""
        return self._project(self._body, role)

    def _project(self, block: list[Statement], role: str) -> list[Statement]:
        kept = []
        for statement in block:
            if statement.core != "cube":
                if role == "vector" or statement not in self._on_vector:
                    kept.append(replace(statement, body=self._project(statement.body, role),
                                        otherwise=self._project(statement.otherwise, role)))
            elif not statement.buffers() & self._shared:
                kept += [statement] if role == "cube" else []
            elif role == "cube":
                pipe = ("FIX" if statement.name.startswith("copy_matrix") else
                        "MTE3" if statement.name.endswith("to_gm") else "MTE2")
                kept += [_call(statement, "wait_flag_dev", id=_READY), statement,
                         _signal(statement, pipe, _DONE)]
            else:
                kept += [_call(statement, "pipe_barrier", pipe=PIPES["ALL"]),
                         _signal(statement, "MTE3", _READY),
                         _call(statement, "wait_flag_dev", id=_DONE)]
        return kept
